import { join } from 'node:path';
import * as vscode from 'vscode';
import type { ApplyOptions, Change } from '../../core/worktrees/index.ts';
import { applyWorktree, pendingChanges, undoApply } from '../../core/worktrees/index.ts';
import { plainLabel } from '../runs/labels.ts';
import type { Services } from '../services.ts';
import { editorDocuments, openDocument } from '../setup/documents.ts';
import { GuidedError, showWithSteps, withoutLinks } from '../setup/next-step.ts';
import { type Resolution, resolveConflicts } from './conflicts.ts';
import { mentionUnversioned } from './review.ts';
import { someOf, step, type Target, targetOf, working } from './target.ts';

export async function applyAll(services: Services, runId: string | undefined): Promise<void> {
  await apply(await targetOf(services, runId, 'review'), {});
}

export async function applyChosen(services: Services, runId: string | undefined): Promise<void> {
  const target = await targetOf(services, runId, 'review');
  const items = (await pendingChanges(target.site, target.record)).map((change) => ({
    label: plainLabel(change.path),
    description: describe(change),
    path: change.path,
    picked: true,
  }));
  if (items.length === 0) return showWithSteps('info', vscode.l10n.t('There is nothing left to apply.'), []);
  const placeHolder = vscode.l10n.t('Choose the files to apply');
  const chosen = await vscode.window.showQuickPick(items, { canPickMany: true, placeHolder });
  if (chosen?.length) await apply(target, { only: chosen.map(({ path }) => path) });
}

function describe({ kind, before }: Change): string {
  return {
    added: vscode.l10n.t('Added'),
    deleted: vscode.l10n.t('Deleted'),
    modified: vscode.l10n.t('Modified'),
    renamed: vscode.l10n.t('Renamed from {0}', plainLabel(before.path)),
  }[kind];
}

async function apply(target: Target, options: ApplyOptions): Promise<void> {
  const { services, site, record, agent } = target;
  if (record.discarded) {
    const recover = step(vscode.l10n.t('Recover'), 'deputy.recoverChanges', target);
    throw new GuidedError(vscode.l10n.t('These changes were discarded. To apply them, recover them first.'), recover);
  }
  const result = await working(vscode.l10n.t('Applying changes'), () =>
    applyWorktree(site, record.ownerId, { ...options, documents: editorDocuments }),
  );
  if (result.kind !== 'done') {
    // Not awaited: the user may take a long time over the conflicts.
    const mending =
      result.kind === 'conflict' ? resolveConflicts(target, result.conflicts) : offerToSave(target, result.files);
    mending.then((more) => more && apply(target, extended(options, more))).catch((error) => services.showError(error));
    return;
  }
  const message =
    result.files.length > 0
      ? vscode.l10n.t('Applied the changes by {0}: {1}.', agent, someOf(result.files))
      : vscode.l10n.t('There is nothing left to apply.');
  showWithSteps('info', message, [
    step(vscode.l10n.t('Undo Apply'), 'deputy.undoApply', target),
    step(vscode.l10n.t('Discard Worktree'), 'deputy.discardChanges', target),
  ]);
  await mentionUnversioned(target);
}

function extended({ only, resolved = [], drafted = [] }: ApplyOptions, more: Resolution): ApplyOptions {
  return { only, resolved: resolved.concat(more.resolved ?? []), drafted: drafted.concat(more.drafted ?? []) };
}

async function offerToSave({ record }: Target, files: readonly string[]): Promise<Resolution | undefined> {
  const message = vscode.l10n.t('Nothing was applied, because of unsaved edits in {0}.', someOf(files));
  if (!(await vscode.window.showWarningMessage(withoutLinks(message), vscode.l10n.t('Save and Apply'))))
    return undefined;
  for (const file of files) await openDocument(join(record.repository, file))?.save();
  return {};
}

export async function undo(services: Services, runId: string | undefined): Promise<void> {
  const { site, record, agent } = await targetOf(services, runId, 'undo');
  const result = await working(vscode.l10n.t('Undoing Apply'), () => undoApply(site, record.ownerId, editorDocuments));
  if (result.kind === 'done') return showWithSteps('info', vscode.l10n.t('Took back the changes by {0}.', agent), []);
  const files = result.kind === 'conflict' ? result.conflicts.map(({ path }) => path) : result.files;
  const message = vscode.l10n.t('Nothing was undone, because that would lose your later edits in {0}.', someOf(files));
  showWithSteps('warning', message, []);
}
