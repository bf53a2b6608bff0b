import { join } from 'node:path';
import { conversationOf } from '../../protocol/summary.ts';
import { UserError } from '../system/errors.ts';
import type { Workspace } from '../system/workspace.ts';

export const CONVERSATION_ID = /^[a-z0-9]{10}$/;

export function conversationDir(workspace: Workspace, runId: string): string {
  const id = conversationOf(runId);
  if (!CONVERSATION_ID.test(id)) throw unknownRun(runId);
  return join(workspace.projectStore, id);
}

export function journalPath(workspace: Workspace, runId: string): string {
  const dir = conversationDir(workspace, runId);
  return runId === conversationOf(runId) ? join(dir, 'main.jsonl') : join(dir, 'subagents', `agent-${runId}.jsonl`);
}

export function blobDir(workspace: Workspace, runId: string): string {
  return join(conversationDir(workspace, runId), 'blobs');
}

export function outputDir(workspace: Workspace, runId: string): string {
  return join(conversationDir(workspace, runId), 'output');
}

export function unknownRun(runId: string): UserError {
  return new UserError(`This project has no run "${runId}". \`deputy runs\` lists its runs.`);
}
