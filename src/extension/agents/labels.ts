import * as vscode from 'vscode';
import type { AgentSource } from '../../core/config/index.ts';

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
