import * as vscode from 'vscode';
import { GuidedError } from './next-step.ts';

/** For whatever starts a model or a program, git included: a repository's own configuration can run code. */
export function requireTrust(): void {
  if (vscode.workspace.isTrusted) return;
  throw new GuidedError(vscode.l10n.t('Agents do not run in Restricted Mode. Trust this folder to run them.'), {
    title: vscode.l10n.t('Manage Workspace Trust'),
    command: 'workbench.trust.manage',
  });
}
