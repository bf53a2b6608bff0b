import * as vscode from 'vscode';
import { shownPath } from '../../core/system/paths.ts';
import type { Edit, Obstacle } from '../../core/worktrees/index.ts';
import { listEdits, revertEdits } from '../../core/worktrees/index.ts';
import { chooseRun } from '../runs/choose.ts';
import { hasEdits, plainLabel } from '../runs/labels.ts';
import type { Services } from '../services.ts';
import { editorDocuments } from '../setup/documents.ts';
import { showWithSteps } from '../setup/next-step.ts';
import { requireTrust } from '../setup/trust.ts';
import { someOf } from './target.ts';

interface Item extends vscode.QuickPickItem {
  readonly path?: string;
  readonly isUnnamed?: boolean;
}

export async function revert(services: Services, given: string | undefined): Promise<void> {
  requireTrust();
  const engine = await services.engine();
  const { workspace } = engine;
  const { id } = await chooseRun(engine, given, hasEdits);
  const nameOf = (path: string): string => shownPath(workspace.root, path);
  const edits = listEdits(workspace, id);
  const itemsOf = (isUnnamed: boolean): Item[] =>
    edits.flatMap(({ path, steps }) => {
      const first = steps.find(({ unnamed = false }) => unnamed === isUnnamed);
      return first
        ? { label: plainLabel(nameOf(path)), description: describe(first), path, isUnnamed, picked: !isUnnamed }
        : [];
    });
  const label = vscode.l10n.t('Changed while a command ran, perhaps by you');
  const items: Item[] = [...itemsOf(false), { label, kind: vscode.QuickPickItemKind.Separator }, ...itemsOf(true)];
  const placeHolder = vscode.l10n.t('Choose the files to revert');
  const chosen = edits.length > 0 ? await vscode.window.showQuickPick(items, { canPickMany: true, placeHolder }) : [];
  if (!chosen) return;

  const pathsOf = (isUnnamed: boolean): string[] =>
    chosen.flatMap((item) => (item.isUnnamed === isUnnamed && item.path) || []);
  const { reverted, left } = revertEdits(workspace, id, {
    only: pathsOf(false),
    unnamed: pathsOf(true),
    documents: editorDocuments,
  });
  const done =
    reverted.length > 0
      ? vscode.l10n.t('Reverted {0}.', someOf(reverted.map(nameOf)))
      : vscode.l10n.t('Nothing was reverted.');
  const remarks = [...new Set(left.map(({ why }) => why))].map((obstacle) =>
    obstacleText(
      obstacle,
      left.flatMap(({ path, why }) => (why === obstacle ? nameOf(path) : [])),
    ),
  );
  showWithSteps(remarks.length > 0 ? 'warning' : 'info', [done, ...remarks].join(' '), []);
}

function describe({ before, after }: Edit['steps'][number]): string | undefined {
  if (!before) return vscode.l10n.t('Will be deleted');
  return after ? undefined : vscode.l10n.t('Will be restored');
}

export function obstacleText(obstacle: Obstacle, names: readonly string[]): string {
  const files = someOf(names);
  return {
    edited: vscode.l10n.t("Somebody else changed the same lines, so the run's changes are still in {0}.", files),
    unsaved: vscode.l10n.t('Save or close {0}, and revert again.', files),
    unnamed: vscode.l10n.t('What changed while a command ran is still in {0}.', files),
    unrecorded: vscode.l10n.t('Too large to record, so any changes by commands are not covered in {0}.', files),
  }[obstacle];
}
