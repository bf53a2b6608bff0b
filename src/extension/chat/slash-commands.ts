import * as vscode from 'vscode';
import type { Workspace } from '../../core/workspace.ts';

interface SlashCommand {
  readonly name: string;
  readonly description: string;
  run(argumentText: string): Thenable<unknown>;
}

export async function slashCommands(_workspace: Workspace): Promise<SlashCommand[]> {
  const builtIn = (name: string, description: string, command: string): SlashCommand => ({
    name,
    description,
    run: () => vscode.commands.executeCommand(command),
  });
  return [
    builtIn('agents', vscode.l10n.t('Show the agents'), 'deputy.agents.focus'),
    builtIn('new', vscode.l10n.t('Start a new chat'), 'deputy.newChat'),
    builtIn('history', vscode.l10n.t('Open an earlier chat'), 'deputy.chatHistory'),
  ];
}

/** Gives false when the text names no command: a message may well begin with a path. */
export async function runSlashCommand(workspace: Workspace, text: string): Promise<boolean> {
  const [, name, rest = ''] = /^\/(\S+)([\s\S]*)/.exec(text) ?? [];
  const command = name && (await slashCommands(workspace)).find((candidate) => candidate.name === name);
  if (command) void command.run(rest.trim());
  return Boolean(command);
}
