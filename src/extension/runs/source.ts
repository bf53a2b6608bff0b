// One way to read and follow any run: this window's, another process's, or Claude Code's.

import type { Engine } from '../../core/engine.ts';
import { isForeign } from '../../core/journal/index.ts';
import { messageOf, UserError } from '../../core/system/errors.ts';
import type { Update } from '../../protocol/commands.ts';
import type { RunEvent } from '../../protocol/events.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import { type RunTree, runsOf } from '../../protocol/tree.ts';
import type { Services } from '../services.ts';
import { repeat } from './timing.ts';

const POLL_MS = 1000;

export interface WatchedRun {
  readonly tree: RunTree;
  /** The run's own events so far. */
  readonly events: readonly RunEvent[];
  dispose(): void;
}

type Listener = (update: Update) => void;

/**
 * The listener gets `event` updates for the run and its descendants, and `deleted`. The run's own events come once
 * each and in order, except that the last one is repeated when only the summary changes, as when its process dies.
 */
export async function watchRun(services: Services, runId: string, listener: Listener): Promise<WatchedRun> {
  if (isForeign(runId)) return watchForeign(services, runId, listener);
  return watchJournals(await services.engine(), services, runId, listener);
}

function watchJournals(engine: Engine, { log }: Services, runId: string, listener: Listener): WatchedRun {
  const tree = engine.tree(runId);
  const events = engine.events(runId);
  const stamps = new Map(runsOf(tree).map((run) => [run.id, stampOf(run)]));
  let count = events.length;

  const pass = (update: Extract<Update, { type: 'event' }>): void => {
    stamps.set(update.summary.id, stampOf(update.summary));
    if (update.summary.id === runId) count = update.index + 1;
    listener(update);
  };
  const catchUp = (summary: RunSummary, end?: number): void => {
    const all = engine.events(summary.id).slice(0, end);
    const first = Math.min(summary.id === runId ? count : all.length, all.length - 1);
    for (const [offset, event] of all.slice(first).entries()) {
      pass({ type: 'event', index: first + offset, event, summary });
    }
  };

  const unsubscribe = engine.subscribe((update) => {
    if (update.type === 'deleted' && runId.startsWith(update.runId)) listener(update);
    if (update.type !== 'event') return;
    const { id, parentId = '' } = update.summary;
    // Another process may have added events just before this one took over.
    if (id === runId && update.index > count) catchUp(update.summary, update.index);
    if (stamps.has(id) || stamps.has(parentId)) pass(update);
  });
  const stop = repeat(POLL_MS, () => {
    try {
      for (const { children: _children, total: _total, ...run } of runsOf(engine.tree(runId))) {
        if (stamps.get(run.id) !== stampOf(run)) catchUp(run);
      }
    } catch (error) {
      log.warn(messageOf(error));
      dispose();
      if (error instanceof UserError) listener({ type: 'deleted', runId });
    }
  });
  const dispose = (): void => {
    unsubscribe();
    stop();
  };
  return { tree, events: [...events], dispose };
}

function stampOf({ updatedAt, status, requests, toolCalls }: RunSummary): string {
  return `${updatedAt} ${status} ${requests} ${toolCalls}`;
}

async function watchForeign(services: Services, runId: string, listener: Listener): Promise<WatchedRun> {
  const { followForeignRun } = await import('../../core/journal/claude-transcripts/sessions.ts');
  const look = followForeignRun(await services.workspace(), runId);
  const first = await look();
  if (!first.tree) throw new UserError('Claude Code no longer has this transcript.');
  const counts = new Map([...first.events].map(([id, events]) => [id, events.length]));

  const dispose = repeat(POLL_MS, async (signal) => {
    const progress = await look().catch((error) => services.log.warn(messageOf(error)));
    if (!progress?.tree || signal.aborted) return;
    for (const { children: _children, total: _total, ...summary } of runsOf(progress.tree)) {
      for (const event of progress.events.get(summary.id) ?? []) {
        const index = counts.get(summary.id) ?? 0;
        counts.set(summary.id, index + 1);
        listener({ type: 'event', index, event, summary });
      }
    }
  });
  return { tree: first.tree, events: first.events.get(runId) ?? [], dispose };
}
