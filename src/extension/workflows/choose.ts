import * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import { UserError } from '../../core/system/errors.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import type { WorkflowEntry } from '../../core/workflows/index.ts';
import { discoverWorkflows } from '../../core/workflows/index.ts';
import { headline } from '../../protocol/format.ts';
import { sourceLabel } from '../agents/labels.ts';
import { plainLabel } from '../runs/labels.ts';
import { answered } from '../setup/answered.ts';
import type { Target } from './target.ts';

/** The workflow as it is now. With no target the user picks one of those that `fits`. */
export async function chooseWorkflow(
  workspace: Workspace,
  target: Target | undefined,
  fits: (entry: WorkflowEntry) => unknown = () => true,
): Promise<WorkflowEntry> {
  const entries = discoverWorkflows(readConfig(workspace));
  if (target !== undefined) {
    const name = typeof target === 'string' ? target : target.name;
    const entry = entries.find((each) => each.name === name);
    if (entry) return entry;
    throw new UserError(vscode.l10n.t('There is no workflow named "{0}".', name));
  }
  const items = entries.filter(fits).map((entry) => ({
    label: plainLabel(entry.name),
    description: sourceLabel(entry.source),
    detail: plainLabel(headline(entry.description, 200)),
    entry,
  }));
  const options = { placeHolder: vscode.l10n.t('Choose a workflow'), matchOnDetail: true };
  return answered(await vscode.window.showQuickPick(items, options)).entry;
}
