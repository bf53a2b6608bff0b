import { isDeepStrictEqual } from 'node:util';
import { exhaustedBudgets } from '../../../protocol/budget.ts';
import type { MessageOptions, Update } from '../../../protocol/commands.ts';
import type { Configuration, Outcome } from '../../../protocol/events.ts';
import type { OrchestratedKind } from '../../../protocol/launch.ts';
import type { RunSummary } from '../../../protocol/summary.ts';
import { hasEnded, isOrchestrated } from '../../../protocol/summary.ts';
import type { Content, InputBlock } from '../../../protocol/wire.ts';
import { toBlocks } from '../../../protocol/wire.ts';
import { LiveConfig } from '../../config/config.ts';
import type { Host } from '../../context/host.ts';
import type { RunContext } from '../../context/run-context.ts';
import { fireHooks } from '../../hooks/fire.ts';
import { type Model, ModelError } from '../../model/provider.ts';
import { attempt, messageOf, UserError } from '../../system/errors.ts';
import { ProcessScope } from '../../system/process.ts';
import type { Workspace } from '../../system/workspace.ts';
import type { RunServices } from '../state/context.ts';
import { createContext } from '../state/context.ts';
import { Halt, STOPPED } from '../state/halt.ts';
import { ConversationLog } from '../state/log.ts';
import type { Connection } from '../state/model-client.ts';
import { ModelClient } from '../state/model-client.ts';
import type { PendingPrompts } from '../state/prompts.ts';
import { Run } from '../state/run.ts';
import { Slots } from '../state/slots.ts';
import type { Delegation } from '../tree/children.ts';
import { runHookAgent } from '../tree/hook-agent.ts';
import type { AttemptSpawn, Identity, Spawn } from '../tree/identity.ts';
import { assertResumable, childIdentity, modelNameOnResume, renewedModel, taskOf } from '../tree/identity.ts';
import { deliverReports } from '../tree/reports.ts';
import { moveIntoWorktree } from '../tree/worktree.ts';
import { runLoop } from '../turn/loop.ts';
import { modeNote } from '../turn/prepare.ts';
import { closeOpenCalls } from '../turn/tool-call.ts';
import type { Orchestrator } from './orchestration.ts';
import { orchestrate } from './orchestration.ts';
import type { Resources } from './resources.ts';
import { announceSetup } from './setup-notices.ts';
import { type ChatServices, chatMessage } from './user-message.ts';

const MAX_RUNS = 1000;
const SESSION_END_MS = 5000;

export interface Limits {
  /** For a new conversation, children included. */
  readonly budgetUsd: number;
  /** Subagents of one conversation that work at the same time. */
  readonly concurrency: number;
  /** Levels of subagents below the main conversation. */
  readonly depth: number;
  /** Further tries of a request before its run pauses. */
  readonly retries: number;
}

export interface ConversationOptions extends ChatServices {
  readonly id: string;
  readonly workspace: Workspace;
  readonly host: Host;
  readonly limits: Limits;
  readonly prompts: PendingPrompts;
  readonly resources: Resources;
  readonly orchestrators: Readonly<Record<OrchestratedKind, () => Promise<Orchestrator>>>;
  /** Gives the changes and rules to a reviewer that has only a task. */
  readonly briefReviewer: (context: RunContext, model: Model) => Promise<void>;
  readonly emit: (update: Update) => void;
  /** Called when its last live run has ended or paused. */
  readonly onIdle: () => void;
}

/** A conversation while this process has it locked. It starts, steers and stops its runs, and owns what they share. */
export class Conversation implements Delegation {
  readonly log: ConversationLog;
  readonly config: LiveConfig;
  readonly maxDepth: number;
  readonly #options: ConversationOptions;
  readonly #services: RunServices;
  readonly #live = new Map<string, Run>();
  #connection: Connection | undefined;
  #lastNumber: number;

  constructor(options: ConversationOptions) {
    const { id, workspace, host, limits, prompts, emit } = options;
    const config = new LiveConfig(workspace);
    const log = new ConversationLog(workspace, id, emit, (text) => this.#connection?.provider.redact?.(text) ?? text);
    const client = new ModelClient(log, () => this.#connected(), limits.retries);
    this.log = log;
    this.config = config;
    this.maxDepth = limits.depth;
    this.#options = options;
    this.#services = {
      host,
      config,
      log,
      client,
      prompts,
      slots: new Slots(limits.concurrency),
      ...options.resources,
      runHookAgent: (runId, task) => runHookAgent(this.#live.get(runId), this, task),
    };
    this.#lastNumber = Math.max(0, ...log.all().map((summary) => Number(summary.id.split('-')[1] ?? 0)));
  }

  get isIdle(): boolean {
    return this.#live.size === 0;
  }

  /** Sets where its requests go. The journal records a change, and later commands keep to it. */
  connect(connection: Connection): void {
    this.#connection = connection;
    if (this.log.size > 0) for (const id of new Set([this.log.id, ...this.#live.keys()])) this.#recordProvider(id);
  }

  /** Starts the first run. `content` is an agent's task, or a chat's first message. */
  begin(identity: Identity, content: readonly InputBlock[]): void {
    if (identity.started.kind === 'chat') this.#create(identity, [], chatMessage(this, this.#options, content));
    else this.#create(identity, content);
  }

  spawn(parent: Run, spawn: Spawn | AttemptSpawn): string {
    parent.signal.throwIfAborted();
    if (this.log.size > MAX_RUNS) {
      throw new UserError(`A conversation can start ${MAX_RUNS} agents, and this one has. Begin a new conversation.`);
    }
    const id = `${this.log.id}-${this.#lastNumber + 1}`;
    const identity = childIdentity(this.config.current, this.#connected().provider, id, spawn, parent.summary);
    this.#lastNumber++;
    this.begin(identity, taskOf(spawn));
    return id;
  }

  async message(
    runId: string,
    from: 'user' | 'parent',
    content: Content,
    { maxTurns, to }: MessageOptions = {},
  ): Promise<void> {
    const blocks = toBlocks(content);
    if (blocks.length === 0) throw new UserError('The message is empty.');
    const summary = this.log.run(runId);
    if (isOrchestrated(summary))
      throw new UserError(`A ${summary.kind} takes no messages. Write to one of its agents.`);
    const stranger = to?.find((id) => this.log.run(id).parentId !== runId);
    if (stranger) throw new UserError(`${stranger} is not one of the agents of ${runId}.`);
    const give =
      summary.kind === 'chat'
        ? chatMessage(this, this.#options, blocks, to)
        : (run: Run) => run.addMessage(from, blocks);
    const isClosing = (): boolean => (this.#live.get(runId)?.phase ?? 'open') !== 'open';
    while (isClosing()) await this.log.until(() => !isClosing());

    const live = this.#live.get(runId);
    if (live) give(live);
    else this.#restart(runId, maxTurns, give);
  }

  resume(runId: string, maxTurns?: number): void {
    const summary = this.log.run(runId);
    if (this.#live.has(runId)) return;
    if (summary.status === 'completed' && !isOrchestrated(summary)) {
      throw new UserError(`${runId} has completed. To go on with it, give a message.`);
    }
    this.#restart(runId, maxTurns, (run) => {
      if (!hasEnded(summary.status) || isOrchestrated(summary)) return;
      // If the user mentioned agents that did not complete, those go on, and the main model is not asked.
      const unfinished = run.children.filter(
        (child) => child.direct && run.history.reporters.includes(child.id) && child.status !== 'completed',
      );
      for (const child of unfinished) this.resume(child.id, maxTurns);
      if (unfinished.length === 0) run.addMessage('note', 'Go on from where you stopped.');
    });
  }

  stop(runId: string): void {
    if (runId === this.log.id) void this.#services.jobs.close('The user stopped the chat.');
    for (const { id, status } of this.log.family(runId)) {
      this.#live.get(id)?.halt(STOPPED);
      if (status === 'paused') this.#recordEnd(id, STOPPED);
    }
  }

  /** Halts every live run, and waits until their processes have ended. */
  async haltAll(outcome: Outcome): Promise<void> {
    for (const run of this.#live.values()) run.halt(outcome);
    await this.log.until(() => this.isIdle);
  }

  configure(runId: string, change: Configuration): void {
    const { client, prompts } = this.#services;
    const { parentId, mode, kind, requests } = this.log.run(runId);
    if (change.background && parentId === undefined) throw new UserError('Only a subagent can go to the background.');
    if (change.background && !this.config.current.settings().allowsBackground) {
      throw new UserError('CLAUDE_CODE_DISABLE_BACKGROUND_TASKS turns background runs off. Unset it to use them.');
    }
    if (change.budgetUsd !== undefined && !(change.budgetUsd > 0 && Number.isFinite(change.budgetUsd))) {
      throw new UserError('A budget is a number of dollars above 0.');
    }
    const model = change.model && { model: client.model(change.model).id, modelName: change.model };
    this.log.record(runId, { type: 'configured', ...change, ...model });
    if (change.mode && change.mode !== mode && requests > 0) {
      const content = toBlocks(modeNote(change.mode, kind));
      this.log.record(runId, { type: 'message', from: 'note', content, quiet: true });
    }
    prompts.reconsider();
  }

  /** Raises each budget that has paused the run or a descendant, and resumes. */
  extendBudget(runId: string, addUsd: number): void {
    const { log } = this;
    for (const { id, budgetUsd } of exhaustedBudgets(log.all(), runId)) {
      this.configure(id, { budgetUsd: budgetUsd + addUsd });
    }
    for (const { id } of log.all()) if (log.run(id).cause === 'budget') this.resume(id);
  }

  /** Fires the SessionEnd hooks. */
  async endSession(): Promise<void> {
    const signal = AbortSignal.timeout(SESSION_END_MS);
    const lifetime = { id: this.log.id, signal, processes: new ProcessScope(), hasEnded: () => false, onEnd() {} };
    await fireHooks(createContext(lifetime, this.#services), 'SessionEnd', { reason: 'other' });
  }

  #connected(): Connection {
    if (!this.#connection) throw new UserError('No model is set up.');
    return this.#connection;
  }

  #create({ started, replaces }: Identity, task: readonly InputBlock[], giveInput?: (run: Run) => void): void {
    const from = started.parentId === undefined || started.direct ? 'user' : 'parent';
    const text = `${replaces} is retired, so this runs on ${started.model}.`;
    this.log.recordTogether(started.id, [
      started,
      ...(task.length > 0 ? [{ type: 'message', from, content: task } as const] : []),
      ...(replaces ? [{ type: 'notice', level: 'warning', text } as const] : []),
    ]);
    this.#start(new Run(started.id, this.#services), giveInput);
  }

  /** Starts a run that has ended or paused. Throws, and changes nothing, when its agent is gone or broken. */
  #restart(runId: string, maxTurns: number | undefined, giveInput: (run: Run) => void): void {
    assertResumable(this.config.current, this.log.run(runId));
    this.#reopen(runId, maxTurns, giveInput);
  }

  /** A tree pauses as a whole, so the paused runs around this one go on with it. */
  #reopen(runId: string, maxTurns?: number, giveInput?: (run: Run) => void): void {
    const { log } = this;
    const summary = log.run(runId);
    const run = new Run(runId, this.#services, maxTurns);
    if (hasEnded(summary.status)) {
      closeOpenCalls(run, 'the run ended first.');
      // Its own last report is about to be replaced, and a crash may have kept its children's from it.
      deliverReports(log, [summary, ...run.children]);
    }
    this.#renewModel(summary);
    run.record({ type: 'status', status: 'queued' });
    const isPaused = (id: string | undefined): id is string => id !== undefined && log.run(id).status === 'paused';
    this.#start(run, () => {
      for (const { id } of run.children) if (isPaused(id)) this.#reopen(id);
      if (summary.status === 'paused' && isPaused(summary.parentId)) this.#reopen(summary.parentId);
      // The result of a mention is the chat's, so the chat ends anew with it.
      const chat = summary.direct && !this.#live.has(summary.parentId ?? '') ? summary.parentId : undefined;
      if (chat && log.history(chat).reporters.includes(runId)) this.#reopen(chat);
      giveInput?.(run);
    });
  }

  #recordProvider(runId: string): void {
    const provider = this.#connected().provider.record;
    if (!isDeepStrictEqual(this.log.run(runId).provider, provider))
      this.log.record(runId, { type: 'configured', provider });
  }

  /** Looks up the run's model again, since the user may have corrected its name. */
  #renewModel(summary: RunSummary): void {
    const { id, modelSource } = summary;
    const { provider } = this.#connected();
    this.#recordProvider(id);
    // If the agent or its model is gone, the run says so when it gets there.
    const modelName = attempt(() => modelNameOnResume(this.config.current, this.log, summary));
    const model = modelName && attempt(() => renewedModel(provider, summary, modelName));
    if (model && model !== summary.model) this.log.record(id, { type: 'configured', model, modelName, modelSource });
  }

  /** The run gets its input before it takes its first step. */
  #start(run: Run, giveInput?: (run: Run) => void): void {
    this.#live.set(run.id, run);
    run.context.onEnd(this.#services.client.holdBatched(run.id));
    try {
      giveInput?.(run);
    } finally {
      void this.#execute(run);
    }
  }

  /** Takes a run from the queue to its outcome. It never throws. */
  async #execute(run: Run): Promise<void> {
    const { signal } = run;
    const outcome = await this.#work(run).catch((error: unknown) =>
      outcomeOfError(signal.aborted ? signal.reason : error),
    );
    try {
      await run.end(outcome);
      if (outcome.status !== 'paused') closeOpenCalls(run, 'the run ended first.');
    } catch {
      // The journal cannot be written. Open calls are closed when the run resumes.
    }
    this.#recordEnd(run.id, outcome);
  }

  async #work(run: Run): Promise<Outcome> {
    const { client } = this.#services;
    await run.acquireSlot('last');
    run.record({ type: 'status', status: 'running' });
    const { kind } = run.summary;
    if (run.id === this.log.id) announceSetup(run.context);
    if (kind !== 'chat' && kind !== 'agent')
      return orchestrate(run, await this.#options.orchestrators[kind](), this, client);
    await moveIntoWorktree(run);
    const { report, model } = run.summary;
    if (report?.kind === 'findings' && !report.hasCode && !run.history.prepared) {
      await this.#options.briefReviewer(run.context, await client.inspect(model, run.signal));
    }
    return runLoop(run, { client, delegation: this });
  }

  #recordEnd(runId: string, outcome: Outcome): void {
    const { log } = this;
    this.#live.delete(runId);
    log.record(runId, { type: 'outcome', ...outcome });
    // A run that is still at its task collects its children's reports itself.
    const hasEndedParent = ({ parentId }: RunSummary): boolean =>
      parentId !== undefined && hasEnded(log.run(parentId).status);
    // If the parent's journal cannot be written now, it gets them when it resumes.
    attempt(() => deliverReports(log, [log.run(runId), ...log.children(runId)].filter(hasEndedParent)));
    if (this.isIdle) this.#options.onIdle();
  }
}

function outcomeOfError(error: unknown): Outcome {
  if (error instanceof Halt) return error.outcome;
  const isSetup = error instanceof ModelError && error.kind === 'setup';
  return { status: 'failed', reason: messageOf(error), cause: isSetup ? 'setup' : undefined };
}
