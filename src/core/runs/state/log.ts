import type { Update } from '../../../protocol/commands.ts';
import type { NewEvent, RunEvent } from '../../../protocol/events.ts';
import { firstSummary, isLive, nextSummary, type RunSummary } from '../../../protocol/summary.ts';
import type { Part } from '../../../protocol/views.ts';
import { JournalWriter } from '../../journal/file.ts';
import { History } from '../../journal/history.ts';
import { conversationDir, journalPath, unknownRun } from '../../journal/paths.ts';
import { eventsOfCrash, readSummaries, readWholeEvents } from '../../journal/store.ts';
import { messageOf } from '../../system/errors.ts';
import { lockFolder } from '../../system/lock.ts';
import { rememberProject } from '../../system/project.ts';
import type { Workspace } from '../../system/workspace.ts';
import { Halt } from './halt.ts';

/** The events after which something that a run waits for may have come true. */
const WAKING = new Set<NewEvent['type']>(['outcome', 'message', 'configured']);

/** The journals of a conversation that this process has locked, with their summaries. Only `record` changes them. */
export class ConversationLog {
  readonly id: string;
  readonly workspace: Workspace;
  /** Hides the API key. */
  readonly redact: (text: string) => string;
  readonly #emit: (update: Update) => void;
  readonly #unlock: () => void;
  readonly #runs = new Map<string, RunSummary>();
  readonly #children = new Map<string | undefined, string[]>();
  readonly #treeCharges = new Map<string, number>();
  readonly #open = new Map<string, { readonly history: History; readonly writer: JournalWriter }>();
  readonly #waiters = new Set<() => void>();

  constructor(workspace: Workspace, id: string, emit: (update: Update) => void, redact: (text: string) => string) {
    this.redact = redact;
    this.id = id;
    this.workspace = workspace;
    this.#emit = emit;
    rememberProject(workspace);
    this.#unlock = lockFolder(conversationDir(workspace, id));
    try {
      for (const summary of readSummaries(workspace, id)) this.#put(summary);
      for (const summary of this.all().filter(({ status }) => isLive(status))) {
        this.recordTogether(summary.id, eventsOfCrash(summary), summary.updatedAt);
      }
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
    const summary = this.#runs.get(id);
    if (!summary) throw unknownRun(id);
    return summary;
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
    const summary = this.run(id);
    return summary.parentId === undefined ? [summary] : [summary, ...this.lineage(summary.parentId)];
  }

  /** What the run and its descendants have taken from the budget. */
  treeCharge(id: string): number {
    return this.#treeCharges.get(id) ?? 0;
  }

  /** The run's history, which follows each new event until the run ends or pauses. */
  history(id: string): History {
    const open = this.#open.get(id);
    if (open) return open.history;
    const history = new History(this.#runs.has(id) ? readWholeEvents(this.workspace, id) : []);
    this.#open.set(id, { history, writer: new JournalWriter(journalPath(this.workspace, id)) });
    return history;
  }

  record(id: string, newEvent: NewEvent, at = Date.now()): void {
    this.recordTogether(id, [newEvent], at);
  }

  /** Records events in one write, so that a crash does not fall between them. */
  recordTogether(id: string, newEvents: readonly NewEvent[], at = Date.now()): void {
    const lines = newEvents.map((event) => this.redact(JSON.stringify({ ...event, at })));
    try {
      this.history(id);
      this.#open.get(id)?.writer.append(lines.join('\n'));
    } catch (error) {
      // The outcome could not be written. On disk the run reads as paused, so it is safe to show the outcome anyway.
      const reason = `Cannot write the run's journal (${messageOf(error)}). Free some disk space, then resume.`;
      if (newEvents[0]?.type !== 'outcome') throw new Halt({ status: 'paused', reason });
    }
    // Parsed back from the written line, so that memory and the journal cannot differ.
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

  /** Shows a part of a reply or of a tool's output while it arrives. It is not journalled. */
  stream(part: Part): void {
    this.#emit({ ...part, text: this.redact(part.text) });
  }

  /** Waits, with no polling, until a condition on the conversation holds. */
  async until(holds: () => boolean, signal?: AbortSignal): Promise<void> {
    while (!signal?.aborted && !holds()) await new Promise<void>((resolve) => this.#waiters.add(resolve));
    signal?.throwIfAborted();
  }

  /** Makes `until` test its conditions again, after a change that is not in a journal. */
  wake(): void {
    for (const waiter of this.#waiters) waiter();
    this.#waiters.clear();
  }

  close(): void {
    for (const id of this.#open.keys()) this.#shut(id);
    this.#unlock();
  }

  #put(summary: RunSummary): void {
    const before = this.#runs.get(summary.id);
    this.#runs.set(summary.id, summary);
    if (!before) this.#children.set(summary.parentId, [...(this.#children.get(summary.parentId) ?? []), summary.id]);
    const charge = summary.chargedUsd - (before?.chargedUsd ?? 0);
    if (charge > 0)
      for (const { id } of this.lineage(summary.id)) this.#treeCharges.set(id, this.treeCharge(id) + charge);
  }

  #shut(id: string): void {
    this.#open.get(id)?.writer.close();
    this.#open.delete(id);
  }
}
