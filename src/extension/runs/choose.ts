import * as vscode from 'vscode';
import type { Engine } from '../../core/engine.ts';
import { UserError } from '../../core/system/errors.ts';
import { type RunTree, runsOf } from '../../protocol/tree.ts';
import { answered } from '../setup/answered.ts';
import { plainLabel, statusLabel } from './labels.ts';

/** The run that was named, or else the one that the user picks among those that suit. */
export async function chooseRun(
  engine: Engine,
  runId: string | undefined,
  suits: (run: RunTree) => boolean,
): Promise<RunTree> {
  if (runId) return engine.tree(runId);
  const items = engine
    .conversations()
    .flatMap(runsOf)
    .filter(suits)
    .map((run) => ({
      label: plainLabel(run.title),
      description: `${plainLabel(run.agent)} · ${statusLabel(run.status)}`,
      run,
    }));
  if (items.length === 0) throw new UserError(vscode.l10n.t('There is no run that this applies to.'));
  const item = await vscode.window.showQuickPick(items, {
    placeHolder: vscode.l10n.t('Choose a run'),
    matchOnDescription: true,
  });
  return answered(item).run;
}
