// The variables that a chat's SessionStart hooks set through CLAUDE_ENV_FILE, for its commands and other hooks.

import { join } from 'node:path';
import { conversationDir } from '../journal/paths.ts';
import { writeAtomically } from '../system/files.ts';
import { readJsonFile } from '../system/json.ts';
import type { Environment, Workspace } from '../system/workspace.ts';

/** The script that the hooks append to. */
export function environmentScript(workspace: Workspace, chatId: string): string {
  return join(conversationDir(workspace, chatId), `environment-${chatId}.sh`);
}

/** Adds to the changes that are kept. A variable that the script unset is null. */
export function saveEnvironment(workspace: Workspace, chatId: string, changes: Record<string, string | null>): void {
  const path = `${environmentScript(workspace, chatId)}.json`;
  writeAtomically(path, JSON.stringify({ ...readJsonFile(path)?.data, ...changes }), 0o600);
}

export function savedEnvironment(workspace: Workspace, chatId: string): Environment {
  const changes = readJsonFile(`${environmentScript(workspace, chatId)}.json`)?.data ?? {};
  return Object.fromEntries(
    Object.entries(changes).map(([name, value]) => [name, typeof value === 'string' ? value : undefined]),
  );
}
