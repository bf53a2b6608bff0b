import * as vscode from 'vscode';
import type { BuiltInName, CommandEntry } from '../../core/commands/index.ts';
import { listCommands, resolveCommand } from '../../core/commands/index.ts';
import { readConfig } from '../../core/config/index.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import type { StartCommand } from '../../protocol/commands.ts';

const EDITOR_COMMANDS: Record<BuiltInName, string> = {
  agents: 'deputy.agents.focus',
  new: 'deputy.newChat',
  history: 'deputy.chatHistory',
};

/** What the user can type, with the chat's own commands first. */
export function slashCommands(workspace: Workspace): CommandEntry[] {
  const descriptions: Record<string, string> = {
    agents: vscode.l10n.t('Show the agents'),
    new: vscode.l10n.t('Start a new chat'),
    history: vscode.l10n.t('Open an earlier chat'),
  };
  const entries = listCommands(readConfig(workspace)).filter(
    ({ status }) => status === 'active' || status === 'broken',
  );
  return [
    ...entries.flatMap((entry) =>
      entry.kind === 'built-in' ? { ...entry, description: descriptions[entry.name] ?? '' } : [],
    ),
    ...entries.filter(({ kind }) => kind !== 'built-in'),
  ];
}

/** An editor command's id, or the start of a workflow. Anything else is a message, which the engine resolves. */
export function readSlashCommand(
  workspace: Workspace,
  text: string,
): string | Extract<StartCommand, { type: 'orchestrate' }> | undefined {
  const resolved = text.trimStart().startsWith('/') ? resolveCommand(readConfig(workspace), text) : undefined;
  if (resolved?.kind === 'built-in') return EDITOR_COMMANDS[resolved.name];
  return resolved?.kind === 'workflow' ? resolved.start : undefined;
}
