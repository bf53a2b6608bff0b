import { setMaxListeners } from 'node:events';
import type { Effort } from '../../../protocol/choices.ts';
import type { EventOf, NewEvent, Outcome, WorktreeState } from '../../../protocol/events.ts';
import type { RunSummary } from '../../../protocol/summary.ts';
import { isLive } from '../../../protocol/summary.ts';
import type { Content } from '../../../protocol/wire.ts';
import { toBlocks } from '../../../protocol/wire.ts';
import { ErrorWatch } from '../../context/language.ts';
import type { RunContext } from '../../context/run-context.ts';
import type { History } from '../../journal/history.ts';
import { messageOf } from '../../system/errors.ts';
import { ProcessScope } from '../../system/process.ts';
import type { RunServices } from './context.ts';
import { createContext } from './context.ts';
import { Halt } from './halt.ts';
import { Inbox } from './inbox.ts';
import type { ConversationLog } from './log.ts';
import type { Slots } from './slots.ts';

/** `open` takes messages. `closing` has its outcome and is cleaning up, so a message must wait and then resume it. */
export type Phase = 'open' | 'closing' | 'ended';

/** A run from the moment it starts or resumes until it ends or pauses. All that must outlast that is in its journal. */
export class Run {
  readonly id: string;
  readonly log: ConversationLog;
  readonly history: History;
  readonly signal: AbortSignal;
  readonly inbox: Inbox;
  readonly errors: ErrorWatch;
  readonly servers: RunServices['servers'];
  /** The limit that the user set, which replaces the agent's own. */
  readonly maxTurns: number | undefined;
  #phase: Phase = 'open';
  #context: RunContext;
  readonly #slots: Slots;
  readonly #abort = new AbortController();
  readonly #cleanUps: (() => void | Promise<void>)[] = [];
  readonly #steps = new Map<string, Promise<unknown>>();

  constructor(id: string, services: RunServices, maxTurns?: number) {
    this.id = id;
    this.log = services.log;
    this.history = this.log.history(id);
    this.signal = this.#abort.signal;
    setMaxListeners(0, this.signal);
    this.maxTurns = maxTurns ?? this.summary.maxTurns;
    this.#slots = services.slots;
    this.errors = new ErrorWatch(services.host.language);
    this.servers = services.servers;
    this.inbox = new Inbox(
      (text) => this.record({ type: 'notice', level: 'warning', text }),
      () => this.log.wake(),
    );
    const hasEnded = (): boolean => this.#phase === 'ended';
    const onEnd: RunContext['onEnd'] = (cleanUp) => void (hasEnded() ? cleanUp() : this.#cleanUps.push(cleanUp));
    this.#context = createContext(
      { id, signal: this.signal, processes: new ProcessScope(), hasEnded, onEnd },
      services,
    );
  }

  get phase(): Phase {
    return this.#phase;
  }

  get context(): RunContext {
    return this.#context;
  }

  get summary(): RunSummary {
    return this.log.run(this.id);
  }

  /** The model and effort of the next request. A command or skill can set them until the user's next message. */
  get model(): string {
    const { skills, model, modelName } = this.summary;
    const own = modelName === 'opusplan' && this.#context.mode() === 'plan' ? 'opus' : model;
    return skills?.findLast((skill) => skill.model)?.model ?? own;
  }

  get effort(): Effort | undefined {
    return this.summary.skills?.findLast(({ effort }) => effort)?.effort ?? this.summary.effort;
  }

  get children(): RunSummary[] {
    return this.log.children(this.id);
  }

  get hasLiveChildren(): boolean {
    return this.children.some((child) => isLive(child.status));
  }

  /** Whether no message and no child's report is still to come. */
  get isIdle(): boolean {
    return this.inbox.isEmpty && !this.hasLiveChildren;
  }

  record(event: NewEvent): void {
    this.log.record(this.id, event);
  }

  /** Adds input for the model. A quiet message waits for the next request and does not cause one. */
  addMessage(from: EventOf<'message'>['from'], content: Content, options: { quiet?: boolean } = {}): void {
    const blocks = toBlocks(content);
    if (blocks.length > 0) this.record({ type: 'message', from, content: blocks, ...options });
  }

  workIn(cwd: string, worktree: WorktreeState, checkingOut?: Promise<unknown>): void {
    this.#context = { ...this.#context, cwd, worktree, checkingOut };
    this.record({ type: 'worktree', ...worktree });
    this.log.wake();
  }

  halt(outcome: Outcome): void {
    this.#abort.abort(new Halt(outcome));
    this.log.wake();
  }

  /** Waits until the limit on concurrent subagents lets it work. The first run of a conversation never waits. */
  async acquireSlot(position: 'first' | 'last'): Promise<void> {
    if (this.summary.parentId !== undefined) await this.#slots.acquire(this.id, this.signal, position);
    this.signal.throwIfAborted();
  }

  releaseSlot(): void {
    this.#slots.release(this.id);
  }

  /** Waits for a condition on the conversation. Its slot is free meanwhile, so that its children can work. */
  async waitUntil(condition: () => boolean): Promise<void> {
    if (!condition()) this.#slots.release(this.id);
    await this.log.until(condition, this.signal);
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

  /** Stops taking messages, unless there is more to do. The test and the change are one step, so no message is missed. */
  tryClose(): boolean {
    if (this.history.isDue || !this.isIdle) return false;
    this.#phase = 'closing';
    return true;
  }

  /** Ends all that the run began. It throws only when the journal cannot be written. */
  async end(outcome: Outcome): Promise<void> {
    this.#phase = 'closing';
    // After a success nothing is pending but asynchronous hooks, which may finish.
    if (outcome.status !== 'completed') this.halt(outcome);
    await this.inbox.drain();
    const problems: unknown[] = [];
    // In reverse order. Processes go first, since a worktree is committed only once nothing writes to it.
    this.#context.jobs.endRun(this.id);
    this.#cleanUps.push(() => this.#context.processes.close());
    for (let cleanUp = this.#cleanUps.pop(); cleanUp; cleanUp = this.#cleanUps.pop()) {
      try {
        await cleanUp();
      } catch (error) {
        if (!(error instanceof Halt)) problems.push(error);
      }
    }
    this.#phase = 'ended';
    this.#slots.release(this.id);
    for (const error of problems) this.record({ type: 'notice', level: 'warning', text: messageOf(error) });
  }
}
