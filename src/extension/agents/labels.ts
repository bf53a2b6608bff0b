import * as vscode from 'vscode';
import type { AgentEntry, AgentSource } from '../../core/config/index.ts';
import { shownPath, slashed } from '../../core/system/paths.ts';
import type { Workspace } from '../../core/system/workspace.ts';

export function sourceLabel(source: AgentSource): string {
  const labels = {
    managed: vscode.l10n.t('Managed'),
    cli: vscode.l10n.t('Command Line'),
    project: vscode.l10n.t('Project'),
    user: vscode.l10n.t('User'),
    plugin: vscode.l10n.t('Plugins'),
    'built-in': vscode.l10n.t('Built-in'),
  };
  return labels[source];
}

/** An agent's file, without the folders that its source implies. */
export function placeOf({ claudeHome }: Workspace, { file }: AgentEntry): string | undefined {
  return file && slashed(shownPath(claudeHome, file)).replace(/^(.*\/\.claude\/)?(.*\bagents\/)?/, '');
}
