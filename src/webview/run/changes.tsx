// The files that a run changed, as they stand now, and what can be done with them.
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import type { RunSummary } from '../../protocol/summary.ts';
import { Button, IconButton } from '../base/controls.tsx';
import { act, changeStates } from './store.ts';

export function WorktreeChanges({ run }: { run: RunSummary }): JSX.Element | null {
  const label = worktreeLabel(run);
  if (!label) return null;
  return (
    <div class="buttons">
      <span class="lead">{label}</span>
      <span class="buttons">
        <WorktreeButtons run={run} />
        {changeStates.value[run.id]?.worktree?.status !== 'discarded' && (
          <span class="card-head">
            <IconButton
              icon="git-commit"
              label={l10n.t('Commit to New Branch')}
              onClick={() => act('commitToBranch', run)}
            />
            <IconButton icon="empty-window" label={l10n.t('Open Worktree')} onClick={() => act('openWorktree', run)} />
            <IconButton icon="trash" label={l10n.t('Discard Changes')} onClick={() => act('discardChanges', run)} />
          </span>
        )}
      </span>
    </div>
  );
}

export function worktreeLabel({ id }: RunSummary): string | undefined {
  const state = changeStates.value[id]?.worktree;
  if (!state) return undefined;
  const { status, pending } = state;
  if (status === 'discarded') return l10n.t('Discarded');
  if (status === 'applied') return pending > 0 ? l10n.t('Partly applied') : l10n.t('Applied');
  return pending === 1 ? l10n.t('1 file changed in a worktree') : l10n.t('{0} files changed in a worktree', pending);
}

export function WorktreeButtons({ run, primary }: { run: RunSummary; primary?: boolean }): JSX.Element | null {
  const state = changeStates.value[run.id]?.worktree;
  if (!state) return null;
  if (state.status === 'discarded')
    return <Button onClick={() => act('recoverChanges', run)}>{l10n.t('Recover')}</Button>;
  return (
    <>
      <Button onClick={() => act('reviewChanges', run)}>{l10n.t('Review')}</Button>
      {state.pending > 0 && (
        <Button primary={primary} onClick={() => act('applyChanges', run)}>
          {l10n.t('Apply')}
        </Button>
      )}
      {state.status === 'applied' && <Button onClick={() => act('undoApply', run)}>{l10n.t('Undo Apply')}</Button>}
    </>
  );
}

export function Edits({ run }: { run: RunSummary }): JSX.Element | null {
  const state = changeStates.value[run.id]?.edits;
  if (!state) return null;
  const left = state.files - state.reverted;
  const changed = left === 1 ? l10n.t('1 file changed') : l10n.t('{0} files changed', left);
  return (
    <div class="buttons">
      <span class="lead">{left === 0 ? l10n.t('Reverted') : changed}</span>
      <Button onClick={() => act('reviewChanges', run)}>{l10n.t('Review')}</Button>
      {left > 0 && <Button onClick={() => act('revertEdits', run)}>{l10n.t('Revert')}</Button>}
    </div>
  );
}
