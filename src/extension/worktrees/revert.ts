import * as vscode from 'vscode';
import { shownPath } from '../../core/system/paths.ts';
import type { Edit } from '../../core/worktrees/index.ts';
import { listEdits, revertEdits } from '../../core/worktrees/index.ts';
import { chooseRun } from '../runs/choose.ts';
import { hasEdits, plainLabel } from '../runs/labels.ts';
import type { Services } from '../services.ts';
import { editorDocuments } from '../setup/documents.ts';
import { showWithSteps } from '../setup/next-step.ts';
import { requireTrust } from '../setup/trust.ts';
import { someOf } from './target.ts';

export async function revert(services: Services, given: string | undefined): Promise<void> {
  requireTrust();
  const engine = await services.engine();
  const { workspace } = engine;
  const { id } = await chooseRun(engine, given, hasEdits);
  const nameOf = ({ path }: Edit): string => shownPath(workspace.root, path);
  const items = listEdits(workspace, id).map((edit) => ({
    label: plainLabel(nameOf(edit)),
    description: describe(edit),
    path: edit.path,
    picked: true,
  }));
  const placeHolder = vscode.l10n.t('Choose the files to revert');
  const chosen = items.length > 0 ? await vscode.window.showQuickPick(items, { canPickMany: true, placeHolder }) : [];
  if (!chosen) return;

  const only = chosen.map(({ path }) => path);
  const { reverted, edited } = revertEdits(workspace, id, { only, documents: editorDocuments });
  const done =
    reverted.length > 0
      ? vscode.l10n.t('Reverted {0}.', someOf(reverted.map(nameOf)))
      : vscode.l10n.t('Nothing was reverted.');
  if (edited.length === 0) return showWithSteps('info', done, []);
  const left = vscode.l10n.t('Changed since the run, and left alone: {0}.', someOf(edited.map(nameOf)));
  showWithSteps('warning', `${done} ${left}`, []);
}

function describe({ before, interleaved }: Edit): string | undefined {
  if (before === null) return vscode.l10n.t('Will be deleted');
  return interleaved ? vscode.l10n.t('Back to your last edit') : undefined;
}
