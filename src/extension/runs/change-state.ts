// What has become of runs' changes. It is read from the disk, since the command line and git change it too.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { attempt, messageOf } from '../../core/system/errors.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { isReverted, listEdits, pendingChanges, readRecord, statusOf } from '../../core/worktrees/index.ts';
import { isLive } from '../../protocol/summary.ts';
import { type RunTree, runsOf } from '../../protocol/tree.ts';
import type { ChangeState } from '../../protocol/views.ts';
import type { Services } from '../services.ts';
import { siteOf } from '../worktrees/target.ts';
import { hasEdits } from './labels.ts';
import { repeat } from './timing.ts';

const POLL_MS = 1000;
const answers = new Map<string, { readonly stamp: string; readonly value: unknown }>();

/** Reports the states of a tree's runs whenever they change. `look` checks at once. */
export function watchChangeStates(
  services: Services,
  tree: () => RunTree | undefined,
  report: (states: Record<string, ChangeState>) => void,
): { look(): void; dispose(): void } {
  let reported = {};
  let isDisposed = false;
  const look = async (): Promise<void> => {
    const workspace = await services.workspace();
    const root = tree();
    const states: Record<string, ChangeState> = {};
    for (const run of root ? runsOf(root) : []) {
      if (isLive(run.status) || run.foreign) continue;
      const state = { worktree: await worktreeState(services, run), edits: editState(workspace, run) };
      if (state.worktree ?? state.edits) states[run.id] = state;
    }
    if (isDisposed || isDeepStrictEqual(states, reported)) return;
    reported = states;
    report(states);
  };
  const tryLook = (): Promise<void> => look().catch((error) => services.log.debug(messageOf(error)));
  const stop = repeat(POLL_MS, tryLook, 0);
  return {
    look: () => void tryLook(),
    dispose() {
      isDisposed = true;
      stop();
    },
  };
}

export function editState(workspace: Workspace, run: RunTree): ChangeState['edits'] {
  if (!hasEdits(run)) return undefined;
  const counts = runsOf(run).map(({ edits }) => edits);
  const edits = remembered(`edits ${run.id}`, counts, () => attempt(() => listEdits(workspace, run.id)) ?? []);
  if (edits.length === 0) return undefined;
  const stamps = edits.map(({ path }) => stampOf(path));
  const reverted = remembered(`reverted ${run.id}`, [counts, stamps], () =>
    edits.filter((edit) => attempt(() => isReverted(workspace, run.id, edit))),
  );
  return { files: edits.length, reverted: reverted.length };
}

async function worktreeState(services: Services, { worktree, updatedAt }: RunTree): Promise<ChangeState['worktree']> {
  const files = worktree?.changedFiles;
  if (!files?.length) return undefined;
  const workspace = await services.workspace();
  const record = attempt(() => readRecord(workspace, worktree?.ownerId ?? ''));
  const status = record && statusOf(workspace, record);
  if (!record || status === 'in use') return undefined;
  if (status === 'discarded') return { status, pending: 0 };
  if (status !== 'applied') return { status: 'kept', pending: files.length };
  const stamps = files.map((file) => stampOf(join(record.repository, file)));
  const pending = await remembered(`pending ${record.ownerId} ${updatedAt}`, [record, stamps], () =>
    siteOf(services)
      .then(async (site) => (await pendingChanges(site, record)).length)
      // Apply stays on offer, and says what is wrong.
      .catch(() => files.length),
  );
  return { status, pending };
}

/** Works a value out again only when what it depends on has changed. */
function remembered<Value>(key: string, inputs: unknown, work: () => Value): Value {
  const stamp = JSON.stringify(inputs);
  if (answers.get(key)?.stamp !== stamp) answers.set(key, { stamp, value: work() });
  return answers.get(key)?.value as Value;
}

function stampOf(path: string): number | undefined {
  return attempt(() => statSync(path).ctimeMs);
}
