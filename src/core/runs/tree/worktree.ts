// Which worktree a run works in. Children and later workflow steps share the worktree of the run that owns it.

import { unlessAborted } from '../../system/async.ts';
import { messageOf } from '../../system/errors.ts';
import type { ComingWorktree, EnteredWorktree } from '../../worktrees/enter.ts';
import type { Run } from '../state/run.ts';

/** Enters a run's worktree. A new one starts from the files that the owner's parent works on. */
export async function enterWorktreeOf({ context, log }: Run, ownerId: string): Promise<EnteredWorktree> {
  const { enterWorktree } = await import('../../worktrees/enter.ts');
  const { workspace, signal } = context;
  const [git, settings] = [await context.host.git(), context.config().settings()];
  const enter = (id: string, from: string): Promise<EnteredWorktree> =>
    enterWorktree({ workspace, git, settings, ownerId: id, from, signal });
  const outerId = log.lineage(ownerId)[1]?.worktreeOf;
  const outer = outerId === undefined ? undefined : await enter(outerId, workspace.root);
  try {
    return await enter(ownerId, outer?.cwd ?? workspace.root);
  } finally {
    await outer?.leave();
  }
}

/** Moves an isolated run into its worktree until it ends. A new one is checked out while the model is first asked. */
export async function moveIntoWorktree(run: Run): Promise<void> {
  const { worktreeOf } = run.summary;
  if (worktreeOf === undefined) return;
  const coming = await beginOwnWorktree(run);
  const entering = coming?.entered ?? enterWorktreeOf(run, worktreeOf);
  const { cwd, state } = coming ?? (await entering);
  const entered = entering.catch((error: unknown) => {
    run.halt({ status: 'failed', reason: messageOf(error) });
    return undefined;
  });
  run.context.onEnd(async () => {
    const left = (await (await entered)?.leave()) ?? { ...state, changedFiles: [] };
    // Only the last run to leave learns which files changed. That may be a child that outlived the worktree's owner.
    for (const id of new Set([run.id, ...(left.changedFiles ? [worktreeOf] : [])])) {
      run.log.record(id, { type: 'worktree', ...left });
    }
  });
  const checkingOut = coming && unlessAborted(entered, run.signal);
  // The run may end before anything waits for it.
  checkingOut?.catch(() => undefined);
  run.workIn(cwd, state, checkingOut);
}

async function beginOwnWorktree({ id, summary, context, log }: Run): Promise<ComingWorktree | undefined> {
  if (summary.worktreeOf !== id || log.lineage(id)[1]?.worktreeOf !== undefined) return undefined;
  const { beginWorktree } = await import('../../worktrees/enter.ts');
  const { workspace, signal } = context;
  const [git, settings] = [await context.host.git(), context.config().settings()];
  return beginWorktree({ workspace, git, settings, ownerId: id, from: workspace.root, signal });
}
