// Reads a project's stored runs, whichever process wrote them.
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type EventOf, JOURNAL_VERSION, type NewEvent, type RunEvent } from '../../protocol/events.ts';
import {
  conversationOf,
  firstSummary,
  hasEnded,
  isLive,
  nextSummary,
  type RunSummary,
  summarize,
} from '../../protocol/summary.ts';
import { type RunTree, treeOf } from '../../protocol/tree.ts';
import { ifPresent, messageOf } from '../system/errors.ts';
import { isLocked } from '../system/lock.ts';
import type { Workspace } from '../system/workspace.ts';
import { readJournal } from './file.ts';
import { CONVERSATION_ID, conversationDir, journalPath, unknownRun } from './paths.ts';

export const INTERRUPTED = {
  type: 'outcome',
  status: 'paused',
  cause: 'restart',
  reason: 'Deputy was closed while this ran. Resume to go on.',
} as const satisfies NewEvent;

/** What the journal of a run lacks, if its process died while it was live. */
export function eventsOfCrash({ status, reserved }: RunSummary): NewEvent[] {
  if (!isLive(status)) return [];
  const purpose = 'The most that the interrupted request can have cost';
  return [...(reserved ? [{ type: 'spent', purpose, ...reserved } as const] : []), INTERRUPTED];
}

/** A run's events, to show them. */
export function readEvents(workspace: Workspace, runId: string): RunEvent[] {
  return nonEmpty(runId, () => salvageJournal(workspace, runId));
}

/** A run's events, to go on from them. Throws when one is lost, since the model would get a false history. */
export function readWholeEvents(workspace: Workspace, runId: string): RunEvent[] {
  return nonEmpty(runId, () => readJournal(journalPath(workspace, runId)));
}

function nonEmpty(runId: string, read: () => RunEvent[]): RunEvent[] {
  const events = ifPresent(read);
  if (!events?.length) throw unknownRun(runId);
  return events;
}

/** Damage in a subagent's journal costs that run alone. Its other lines still count, and it fails unless it had ended. */
function salvageJournal(workspace: Workspace, runId: string): RunEvent[] {
  const [path, parentId] = [journalPath(workspace, runId), conversationOf(runId)];
  if (runId === parentId) return readJournal(path);
  let reason: string | undefined;
  const events = readJournal(path, (text, before) => {
    reason ??= text;
    if (before) return { type: 'notice', level: 'warning', text, at: before.at };
    return { ...unknownStart(runId, statSync(path).mtimeMs), kind: 'agent', agent: 'unknown', parentId };
  });
  const summary = reason === undefined ? undefined : summarize(events);
  if (!summary || hasEnded(summary.status)) return events;
  return [...events, { type: 'outcome', status: 'failed', reason, at: summary.updatedAt }];
}

export function readTree(workspace: Workspace, runId: string): RunTree {
  const tree = findTree(workspace, runId);
  if (!tree) throw unknownRun(runId);
  return tree;
}

/** Newest first. One that cannot be read is listed as failed, with the reason. */
export function listConversations(workspace: Workspace, inMemory?: (id: string) => RunTree | undefined): RunTree[] {
  const ids = (ifPresent(() => readdirSync(workspace.projectStore)) ?? []).filter((id) => CONVERSATION_ID.test(id));
  const trees = ids.flatMap((id) => {
    try {
      return inMemory?.(id) ?? findTree(workspace, id) ?? [];
    } catch (error) {
      return treeOf(id, [unreadable(workspace, id, error)]) ?? [];
    }
  });
  return trees.sort((a, b) => b.startedAt - a.startedAt);
}

function findTree(workspace: Workspace, runId: string): RunTree | undefined {
  const read = (): RunSummary[] => readSummaries(workspace, conversationOf(runId));
  const runs = read();
  if (!runs.some((summary) => isLive(summary.status)) || isLocked(conversationDir(workspace, runId)))
    return treeOf(runId, runs);
  // Read again: the writer may have finished properly between the first read and the look at its lock.
  const left = read().map((summary) =>
    eventsOfCrash(summary).reduce((folded, event) => nextSummary(folded, { ...event, at: summary.updatedAt }), summary),
  );
  return treeOf(runId, left);
}

/** Summaries by run, each with the stamp of the journal that it was folded from. It is only a cache. */
interface Index {
  readonly format: number;
  readonly runs: Record<string, { readonly stamp: string; readonly summary: RunSummary }>;
}

/** Raise it whenever RunSummary or its fold changes. */
const INDEX_FORMAT = 5;

/** A conversation's runs in the order they started, as their journals stand. */
export function readSummaries(workspace: Workspace, conversationId: string): RunSummary[] {
  const dir = conversationDir(workspace, conversationId);
  const children = (ifPresent(() => readdirSync(join(dir, 'subagents'))) ?? [])
    .flatMap((name) => /^agent-[a-z0-9]+-(\d+)\.jsonl$/.exec(name)?.[1] ?? [])
    .sort((a, b) => Number(a) - Number(b));
  const known = readIndex(join(dir, 'index.json'));
  const runs: Index['runs'] = {};
  let stale = false;
  for (const id of [conversationId, ...children.map((number) => `${conversationId}-${number}`)]) {
    const path = journalPath(workspace, id);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) continue;
    const stamp = `${stats.size} ${stats.mtimeMs}`;
    const fresh = known[id]?.stamp === stamp;
    const summary = fresh ? known[id]?.summary : summarize(salvageJournal(workspace, id));
    if (summary) runs[id] = { stamp, summary };
    stale ||= !fresh && summary !== undefined;
  }
  if (stale) writeIndex(join(dir, 'index.json'), { format: INDEX_FORMAT, runs });
  return Object.values(runs).map((entry) => entry.summary);
}

function readIndex(path: string): Index['runs'] {
  try {
    const index = JSON.parse(readFileSync(path, 'utf8')) as Index;
    return index.format === INDEX_FORMAT ? index.runs : {};
  } catch {
    return {};
  }
}

function writeIndex(path: string, index: Index): void {
  try {
    writeFileSync(path, JSON.stringify(index), { mode: 0o600 });
  } catch {
    // Runs stay readable on a full or read-only disk, only more slowly.
  }
}

function unreadable(workspace: Workspace, id: string, error: unknown): RunSummary {
  const at = statSync(conversationDir(workspace, id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return { ...firstSummary(unknownStart(id, at)), status: 'failed', reason: messageOf(error), costUsd: null };
}

function unknownStart(id: string, at: number): EventOf<'started'> {
  const identity = { id, kind: 'chat', agent: 'main', model: '', modelSource: 'default', background: false } as const;
  return { type: 'started', version: JOURNAL_VERSION, at, title: 'Unreadable run', ...identity };
}
