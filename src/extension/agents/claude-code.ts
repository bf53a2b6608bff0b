// Hands an agent to the user's own Claude Code, which can use a subscription where Deputy cannot.
import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import * as vscode from 'vscode';
import type { AgentEntry } from '../../core/config/index.ts';
import { UserError } from '../../core/system/errors.ts';
import { isMarkdown } from '../../core/system/files.ts';
import { isInside } from '../../core/system/paths.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import type { Services } from '../services.ts';
import { saveBeforeRun } from '../setup/documents.ts';
import { requireTrust } from '../setup/trust.ts';
import { entryOf, type Target } from './target.ts';

/** On Windows, npm's `claude.cmd` passes its arguments through the shell. */
const PLAIN_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_ .:/-]*$/u;

export async function openInClaudeCode(services: Services, target?: Target): Promise<void> {
  requireTrust();
  const workspace = await services.workspace();
  const program = findClaude(workspace);
  const entry = await entryOf(workspace, target, (each) => each.status === 'active' && isInFile(each));
  const { name, file = '' } = entry;
  if (!isInFile(entry)) {
    throw new UserError(
      vscode.l10n.t('Claude Code loads only agent files. Copy or convert "{0}" to a file first.', name),
    );
  }
  if (!PLAIN_NAME.test(name)) {
    throw new UserError(
      vscode.l10n.t('"{0}" cannot be passed to Claude Code. Rename it with letters, digits and hyphens.', name),
    );
  }
  await saveBeforeRun(file);
  const cwd = workspace.folders.find((folder) => isInside(folder, file)) ?? workspace.root;
  vscode.window
    .createTerminal({ name: `Claude Code: ${name}`, cwd, shellPath: program, shellArgs: ['--agent', name] })
    .show();
}

function isInFile({ file }: AgentEntry): boolean {
  return file !== undefined && isMarkdown(file);
}

/** Its installers also use two folders that need not be on the editor's PATH. */
function findClaude({ env, home, claudeHome }: Workspace): string {
  const folders = [
    ...(env.PATH ?? env.Path ?? '').split(delimiter),
    join(home, '.local/bin'),
    join(claudeHome, 'local'),
  ];
  const names = process.platform === 'win32' ? ['claude.exe', 'claude.cmd'] : ['claude'];
  const found = folders
    .filter(isAbsolute)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find(existsSync);
  if (found) return found;
  throw new UserError(
    vscode.l10n.t('Claude Code was not found. Install it, so that "claude" is on the PATH, and try again.'),
  );
}
