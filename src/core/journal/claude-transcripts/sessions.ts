// Claude Code's sessions as run trees. Its files are only ever read.
import type { RunEvent } from '../../../protocol/events.ts';
import { conversationOf, type RunSummary } from '../../../protocol/summary.ts';
import { type RunTree, treeOf } from '../../../protocol/tree.ts';
import { UserError } from '../../system/errors.ts';
import type { Workspace } from '../../system/workspace.ts';
import { findSessions, findSubagents, type TranscriptFile } from './files.ts';
import { TranscriptReader } from './reader.ts';

const MAX_SESSIONS = 50;

export interface Progress {
  readonly tree: RunTree | undefined;
  /** By run, the events since the last look. */
  readonly events: ReadonlyMap<string, readonly RunEvent[]>;
}

/** Gives a function that looks at a run and its descendants again. Call it one call at a time. */
export function followForeignRun(workspace: Workspace, runId: string): () => Promise<Progress> {
  const session = findSessions(workspace).find(({ id }) => id === conversationOf(runId));
  if (!session) throw new UserError('Claude Code no longer has this transcript.');
  return follow(workspace, session, runId);
}

/** Gives a function that lists the latest sessions with subagents, newest first. Call it one call at a time. */
export function followSessions(workspace: Workspace): () => Promise<RunTree[]> {
  const followed = new Map<string, () => Promise<Progress>>();
  return async () => {
    const trees: RunTree[] = [];
    for (const session of findSessions(workspace).slice(0, MAX_SESSIONS)) {
      const look = followed.get(session.id) ?? follow(workspace, session, session.id);
      followed.set(session.id, look);
      const { tree } = await look();
      if (tree) trees.push(tree);
    }
    return trees.sort((a, b) => b.startedAt - a.startedAt);
  };
}

function follow(workspace: Workspace, session: TranscriptFile, runId: string): () => Promise<Progress> {
  const readers = new Map<string, TranscriptReader>();
  return async () => {
    const events = new Map<string, RunEvent[]>();
    const runs: RunSummary[] = [];
    for (const file of [session, ...findSubagents(session)]) {
      const reader = readers.get(file.id) ?? new TranscriptReader(workspace);
      readers.set(file.id, reader);
      events.set(file.id, await reader.advance(file));
      if (reader.summary) runs.push(reader.summary);
    }
    runs.sort((a, b) => a.startedAt - b.startedAt);
    return { tree: treeOf(runId, runs), events };
  };
}
