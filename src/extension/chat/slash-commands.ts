import * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { discoverWorkflows, findWorkflow, inputsFromText, workflowCommand } from '../../core/workflows/index.ts';

interface SlashCommand {
  readonly name: string;
  readonly description: string;
  /** The editor command that it stands for. Any other is a workflow. */
  readonly id?: string;
}

export function slashCommands(workspace: Workspace): SlashCommand[] {
  return [
    { name: 'agents', description: vscode.l10n.t('Show the agents'), id: 'deputy.agents.focus' },
    { name: 'new', description: vscode.l10n.t('Start a new chat'), id: 'deputy.newChat' },
    { name: 'history', description: vscode.l10n.t('Open an earlier chat'), id: 'deputy.chatHistory' },
    ...discoverWorkflows(readConfig(workspace)),
  ];
}

/** An editor command's id, or the start of a workflow. Text that names neither may just begin with a path. */
export function readSlashCommand(
  workspace: Workspace,
  text: string,
): string | ReturnType<typeof workflowCommand> | undefined {
  const [, name, rest = ''] = /^\/(\S+)([\s\S]*)/.exec(text) ?? [];
  const command = name && slashCommands(workspace).find((candidate) => candidate.name === name);
  if (!command) return undefined;
  // A message such as "/new is a route" must not vanish into a command.
  if (command.id) return rest.trim() ? undefined : command.id;
  const { workflow } = findWorkflow(readConfig(workspace), command.name);
  return workflowCommand(command.name, workflow, inputsFromText(workflow, rest));
}
