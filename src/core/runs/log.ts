import type { Update } from '../../protocol/commands.ts';
import type { NewEvent, RunEvent } from '../../protocol/events.ts';
import { firstSummary, isLive, nextSummary, type RunSummary } from '../../protocol/summary.ts';
import { messageOf } from '../errors.ts';
import { JournalWriter } from '../journal/file.ts';
import { History } from '../journal/history.ts';
import { conversationDir, journalPath, unknownRun } from '../journal/paths.ts';
import { INTERRUPTED, readEvents, readSummaries } from '../journal/store.ts';
import { lockFolder } from '../lock.ts';
import type { Workspace } from '../workspace.ts';
import { Halt } from './halt.ts';

/** The events after which something that a run waits for may have come true. */
const WAKING = new Set<NewEvent['type']>(['outcome', 'message', 'configured']);

/** The state of a conversation that this process holds. All of it changes through `record`, and nothing else. */
export class ConversationLog {
  readonly id: string;
  readonly #workspace: Workspace;
  readonly #emit: (update: Update) => void;
  readonly #conceal: (text: string) => string;
  readonly #unlock: () => void;
  readonly #runs = new Map<string, RunSummary>();
  readonly #children = new Map<string | undefined, string[]>();
  readonly #treeCharges = new Map<string, number>();
  readonly #open = new Map<string, { readonly history: History; readonly writer: JournalWriter }>();
  readonly #waiters = new Set<() => void>();

  constructor(workspace: Workspace, id: string, emit: (update: Update) => void, conceal: (text: string) => string) {
    this.#conceal = conceal;
    this.id = id;
    this.#workspace = workspace;
    this.#emit = emit;
    this.#unlock = lockFolder(conversationDir(workspace, id));
    try {
      for (const run of readSummaries(workspace, id)) this.#put(run);
      for (const run of this.all()) if (isLive(run.status)) this.record(run.id, INTERRUPTED, run.updatedAt);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  all(): RunSummary[] {
    return [...this.#runs.values()];
  }

  get size(): number {
    return this.#runs.size;
  }

  run(id: string): RunSummary {
    const run = this.#runs.get(id);
    if (!run) throw unknownRun(id);
    return run;
  }

  children(id: string): RunSummary[] {
    return (this.#children.get(id) ?? []).map((child) => this.run(child));
  }

  /** The run and its descendants, parents first. */
  family(id: string): RunSummary[] {
    return [this.run(id), ...this.children(id).flatMap((child) => this.family(child.id))];
  }

  /** The run, its parent, and so on up. */
  lineage(id: string): RunSummary[] {
    const run = this.run(id);
    return run.parentId === undefined ? [run] : [run, ...this.lineage(run.parentId)];
  }

  /** What the run and its descendants have taken from the budget. */
  treeCharge(id: string): number {
    return this.#treeCharges.get(id) ?? 0;
  }

  /** The run's history, which follows each new event until the run ends or pauses. */
  history(id: string): History {
    const open = this.#open.get(id);
    if (open) return open.history;
    const history = new History(this.#runs.has(id) ? readEvents(this.#workspace, id) : []);
    this.#open.set(id, { history, writer: new JournalWriter(journalPath(this.#workspace, id)) });
    return history;
  }

  record(id: string, newEvent: NewEvent, at = Date.now()): void {
    this.recordTogether(id, [newEvent], at);
  }

  /** Records events in one write, so that a crash does not fall between them. */
  recordTogether(id: string, newEvents: readonly NewEvent[], at = Date.now()): void {
    const lines = newEvents.map((event) => this.#conceal(JSON.stringify({ ...event, at })));
    try {
      this.history(id);
      this.#open.get(id)?.writer.append(lines.join('\n'));
    } catch (error) {
      // With no outcome on disk the run reads as paused, so it is safe to show this one all the same.
      const reason = `Cannot write the run's journal (${messageOf(error)}). Free some disk space, then resume.`;
      if (newEvents[0]?.type !== 'outcome') throw new Halt({ status: 'paused', reason });
    }
    // All else sees an event as a later reader of the journal will.
    for (const line of lines) this.#apply(id, JSON.parse(line) as RunEvent);
  }

  #apply(id: string, event: RunEvent): void {
    this.#open.get(id)?.history.apply(event);
    const summary = event.type === 'started' ? firstSummary(event) : nextSummary(this.run(id), event);
    this.#put(summary);
    if (event.type === 'outcome') this.#shut(id);
    this.#emit({ type: 'event', index: summary.eventCount - 1, event, summary });
    if (WAKING.has(event.type)) this.wake();
  }

  /** Waits, with no polling, until a condition on the conversation holds. */
  async until(holds: () => boolean, signal?: AbortSignal): Promise<void> {
    while (!signal?.aborted && !holds()) await new Promise<void>((resolve) => this.#waiters.add(resolve));
    signal?.throwIfAborted();
  }

  /** Has the waiters look again, after a change that is no event. */
  wake(): void {
    for (const waiter of this.#waiters) waiter();
    this.#waiters.clear();
  }

  close(): void {
    for (const id of this.#open.keys()) this.#shut(id);
    this.#unlock();
  }

  #put(run: RunSummary): void {
    const before = this.#runs.get(run.id);
    this.#runs.set(run.id, run);
    if (!before) this.#children.set(run.parentId, [...(this.#children.get(run.parentId) ?? []), run.id]);
    const charge = run.chargedUsd - (before?.chargedUsd ?? 0);
    if (charge > 0) for (const { id } of this.lineage(run.id)) this.#treeCharges.set(id, this.treeCharge(id) + charge);
  }

  #shut(id: string): void {
    this.#open.get(id)?.writer.close();
    this.#open.delete(id);
  }
}
