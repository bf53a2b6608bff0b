import type { StartCommand } from '../../protocol/commands.ts';
import type { Configuration, Outcome } from '../../protocol/events.ts';
import { hasEnded, isLive, type RunSummary } from '../../protocol/summary.ts';
import { type Content, toBlocks } from '../../protocol/wire.ts';
import { UserError } from '../errors.ts';
import { allowsBackground } from '../settings/background.ts';
import { agentOf, isConducted } from './agents.ts';
import { closeCalls } from './calls.ts';
import { modeNote, submit } from './chat.ts';
import { childOfCall } from './children.ts';
import { drive } from './drive.ts';
import { STOPPED } from './halt.ts';
import { type Identity, type Spawn, subagentIdentity } from './identity.ts';
import { leadingMentions, type Mentions } from './mentions.ts';
import { deliver } from './report.ts';
import { type Crew, Run } from './run.ts';
import type { Shared } from './shared.ts';

const MOST_RUNS = 1000;

/** A conversation while this process holds it: starts, steers, resumes and stops its runs. */
export class Conversation implements Crew {
  readonly shared: Shared;
  readonly #live = new Map<string, Run>();
  readonly #onIdle: () => void;
  #lastNumber: number;

  constructor(shared: Shared, onIdle: () => void) {
    this.shared = shared;
    this.#onIdle = onIdle;
    this.#lastNumber = Math.max(0, ...shared.log.all().map((run) => Number(run.id.split('-')[1] ?? 0)));
  }

  get isIdle(): boolean {
    return this.#live.size === 0;
  }

  /** Begins the conversation. A chat's first message follows through `message`. */
  begin(identity: Identity, command: StartCommand): void {
    this.#create(identity, command.type === 'launch' ? command.task : []);
  }

  spawn(parent: Run, spawn: Spawn): string {
    parent.signal.throwIfAborted();
    if (this.shared.log.size > MOST_RUNS) {
      throw new UserError(`A conversation can start ${MOST_RUNS} agents, and this one has. Begin a new conversation.`);
    }
    const id = `${this.shared.log.id}-${this.#lastNumber + 1}`;
    const identity = subagentIdentity(this.shared, id, spawn, parent.summary);
    this.#lastNumber++;
    this.#create(identity, spawn.task);
    return id;
  }

  async message(runId: string, from: 'user' | 'parent', content: Content, maxTurns?: number): Promise<void> {
    const { log, workspace } = this.shared;
    const blocks = toBlocks(content);
    if (blocks.length === 0) throw new UserError('The message is empty.');
    const summary = log.run(runId);
    if (isConducted(summary)) throw new UserError(`A ${summary.kind} takes no messages. Write to one of its agents.`);
    const mentions: Mentions | undefined = summary.kind === 'chat' ? leadingMentions(workspace, blocks) : undefined;
    while (this.#live.get(runId)?.closing) await log.until(() => !this.#live.get(runId)?.closing);

    const run = this.#live.get(runId) ?? this.#revive(runId, maxTurns);
    if (mentions) submit(run, blocks, mentions);
    else run.say(from, blocks);
  }

  resume(runId: string, maxTurns?: number): void {
    const summary = this.shared.log.run(runId);
    if (this.#live.has(runId)) return;
    if (summary.status === 'completed' && !isConducted(summary)) {
      throw new UserError(`${runId} has completed. To go on with it, give a message.`);
    }
    const run = this.#revive(runId, maxTurns);
    if (!hasEnded(summary.status) || isConducted(summary)) return;
    // What a chat's mentions left unfinished is theirs to finish.
    const unfinished = run.children.filter(
      (child) => child.direct && run.history.reporters.includes(child.id) && child.status !== 'completed',
    );
    for (const child of unfinished) this.resume(child.id, maxTurns);
    if (unfinished.length === 0) run.say('note', 'Go on from where you stopped.');
  }

  stop(runId: string): void {
    for (const { id, status } of this.shared.log.family(runId)) {
      this.#live.get(id)?.halt(STOPPED);
      if (status === 'paused') this.#end(id, STOPPED);
    }
  }

  /** Halts every live run, and waits until their processes have ended. */
  async haltAll(outcome: Outcome): Promise<void> {
    for (const run of this.#live.values()) run.halt(outcome);
    await this.shared.log.until(() => this.isIdle);
  }

  configure(runId: string, change: Configuration): void {
    const { log, workspace, provider, desk } = this.shared;
    const run = log.run(runId);
    if (change.background && run.parentId === undefined)
      throw new UserError('Only a subagent can go to the background.');
    if (change.background && !allowsBackground(workspace)) {
      throw new UserError('CLAUDE_CODE_DISABLE_BACKGROUND_TASKS turns background runs off. Unset it to use them.');
    }
    if (change.budgetUsd !== undefined && !(change.budgetUsd > 0 && Number.isFinite(change.budgetUsd))) {
      throw new UserError('A budget is a number of dollars above 0.');
    }
    log.record(runId, {
      type: 'configured',
      ...change,
      ...(change.model && { model: provider.model(change.model).id }),
    });
    if (change.mode && change.mode !== run.mode && run.requests > 0) {
      log.record(runId, {
        type: 'message',
        from: 'note',
        content: toBlocks(modeNote(change.mode, run.kind)),
        quiet: true,
      });
    }
    desk.reconsider();
  }

  /** Raises each budget that has paused the run or a descendant, and resumes. */
  extendBudget(runId: string, addUsd: number): void {
    const { log, budget } = this.shared;
    const isShort = (run: RunSummary): boolean => run.cause === 'budget';
    // A parent that waits for such a child has paused for the child's reason, and not for its own.
    const paused = log.family(runId).filter((run) => isShort(run) && !log.children(run.id).some(isShort));
    for (const id of new Set(
      (paused.length > 0 ? paused : [log.run(runId)]).map((run) => budget.tightest(run.id).id),
    )) {
      this.configure(id, { budgetUsd: (log.run(id).budgetUsd ?? 0) + addUsd });
    }
    for (const { id } of log.all()) if (isShort(log.run(id))) this.resume(id);
  }

  #create({ started, replaces }: Identity, task: Content): void {
    const from = started.parentId === undefined || started.direct ? 'user' : 'parent';
    const content = toBlocks(task);
    const message = { type: 'message', from, content } as const;
    this.shared.log.recordTogether(started.id, content.length > 0 ? [started, message] : [started]);
    const run = this.#start(started.id);
    const text = `${replaces} is retired, so this runs on ${started.model}.`;
    if (replaces) run.record({ type: 'notice', level: 'warning', text });
  }

  /** Refuses, and changes nothing, when the run's agent is gone or broken. */
  #revive(runId: string, maxTurns?: number): Run {
    agentOf(this.shared.workspace, this.shared.log.run(runId));
    return this.#start(runId, maxTurns);
  }

  /** A tree pauses as a whole, so the paused runs around this one go on with it. */
  #start(runId: string, maxTurns?: number): Run {
    const { log } = this.shared;
    const { status, parentId } = log.run(runId);
    const run = new Run(runId, this.shared, this);
    run.maxTurns = maxTurns ?? run.maxTurns;
    if (hasEnded(status)) closeCalls(run, 'the run ended first.');
    for (const call of run.history.openCalls) run.joined.add(childOfCall(run, call.id)?.id ?? '');
    for (const child of run.children) if (!run.joined.has(child.id)) deliver(this.shared, child);
    if (!isLive(status)) run.record({ type: 'status', status: 'queued' });
    this.#live.set(runId, run);
    // The driving begins after this tick, by when the caller has given the run its message.
    void Promise.resolve(run)
      .then(drive)
      .then((outcome) => this.#end(runId, outcome));
    for (const { id } of run.children) if (log.run(id).status === 'paused') this.#start(id);
    if (status === 'paused' && parentId !== undefined && log.run(parentId).status === 'paused') this.#start(parentId);
    return run;
  }

  #end(runId: string, outcome: Outcome): void {
    const { log } = this.shared;
    this.#live.delete(runId);
    log.record(runId, { type: 'outcome', ...outcome });
    const child = log.run(runId);
    try {
      if (!this.#live.get(child.parentId ?? '')?.joined.has(runId)) deliver(this.shared, child);
    } catch {
      // The parent's journal cannot be written now. It collects the report when it resumes.
    }
    if (this.isIdle) this.#onIdle();
  }
}
