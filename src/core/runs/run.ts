import { setMaxListeners } from 'node:events';
import type { EventOf, NewEvent, Outcome } from '../../protocol/events.ts';
import { isLive, type RunSummary } from '../../protocol/summary.ts';
import { type Content, toBlocks } from '../../protocol/wire.ts';
import { messageOf } from '../errors.ts';
import type { History } from '../journal/history.ts';
import type { RunScope } from '../scope.ts';
import { Halt } from './halt.ts';
import type { Spawn } from './identity.ts';
import { type CleanUp, scopeOf } from './scope.ts';
import type { Shared } from './shared.ts';

/** What a run can do to the other runs of its conversation. */
export interface Crew {
  /** Starts a child, and gives its id. */
  spawn(parent: Run, spawn: Spawn): string;
  /** Steers a live run, or resumes any other with the message. */
  message(runId: string, from: 'user' | 'parent', content: Content): Promise<void>;
  resume(runId: string): void;
  stop(runId: string): void;
}

/** A run from the moment it starts or resumes until it ends or pauses. All that must outlast that is in its journal. */
export class Run {
  readonly id: string;
  readonly shared: Shared;
  readonly crew: Crew;
  readonly history: History;
  readonly signal: AbortSignal;
  scope: RunScope;
  maxTurns: number | undefined;
  /** Children whose report goes into a tool result, and so not into a message. */
  readonly joined = new Set<string>();
  /** The user's messages that hooks are still looking at. */
  submitting = 0;
  submitted = Promise.resolve();
  /** Why the user's last message was not taken. */
  rejection: string | undefined;
  /** It takes no more input: a message now has to wait, and resume it. */
  closing = false;
  readonly #abort = new AbortController();
  readonly #cleanUps: CleanUp[] = [];
  readonly #steps = new Map<string, Promise<unknown>>();

  constructor(id: string, shared: Shared, crew: Crew) {
    this.id = id;
    this.shared = shared;
    this.crew = crew;
    this.history = shared.log.history(id);
    this.signal = this.#abort.signal;
    setMaxListeners(0, this.signal);
    this.scope = scopeOf(this, this.#cleanUps);
    this.maxTurns = this.summary.maxTurns;
  }

  get summary(): RunSummary {
    return this.shared.log.run(this.id);
  }

  get children(): RunSummary[] {
    return this.shared.log.children(this.id);
  }

  get hasLiveChildren(): boolean {
    return this.children.some((child) => isLive(child.status));
  }

  record(event: NewEvent): void {
    this.shared.log.record(this.id, event);
  }

  say(from: EventOf<'message'>['from'], content: Content, options: { quiet?: boolean } = {}): void {
    const blocks = toBlocks(content);
    if (blocks.length > 0) this.record({ type: 'message', from, content: blocks, ...options });
  }

  halt(outcome: Outcome): void {
    this.#abort.abort(new Halt(outcome));
    this.shared.log.wake();
  }

  /** Waits for a turn to work. The first run of a conversation needs none. */
  async takeSlot(place: 'first' | 'last'): Promise<void> {
    if (this.summary.parentId !== undefined) await this.shared.slots.take(this.id, this.signal, place);
    this.signal.throwIfAborted();
  }

  /** Waits for children, leaving its slot to them. */
  async rest(until: () => boolean): Promise<void> {
    if (!until()) this.shared.slots.give(this.id);
    await this.shared.log.until(until, this.signal);
  }

  /** Does work once in the run's whole life, and keeps its JSON result in the journal. */
  once<Value>(key: string, work: () => Promise<Value>, isKept?: (value: Value) => boolean): Promise<Value> {
    const doAndKeep = async (): Promise<unknown> => {
      if (this.history.steps.has(key)) return this.history.steps.get(key);
      const value = await work();
      this.signal.throwIfAborted();
      if (isKept?.(value) ?? true) this.record({ type: 'step', key, value });
      return value;
    };
    if (!this.#steps.has(key)) this.#steps.set(key, doAndKeep());
    return this.#steps.get(key) as Promise<Value>;
  }

  /** Ends whatever the run began, the last first. */
  async cleanUp(): Promise<void> {
    for (let cleanUp = this.#cleanUps.pop(); cleanUp; cleanUp = this.#cleanUps.pop()) {
      try {
        await cleanUp();
      } catch (error) {
        if (!(error instanceof Halt)) this.record({ type: 'notice', level: 'warning', text: messageOf(error) });
      }
    }
  }
}
