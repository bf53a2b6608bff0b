// What a front end calls to run anything: it sends commands, and gets updates back.

import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import type { Command, RunCommand, StartCommand, Update } from '../protocol/commands.ts';
import type { Overrides, RunEvent } from '../protocol/events.ts';
import type { Prompt } from '../protocol/prompts.ts';
import { conversationOf, isLive, summarize } from '../protocol/summary.ts';
import type { RunTree } from '../protocol/tree.ts';
import { runsOf, treeOf } from '../protocol/tree.ts';
import type { Content, InputBlock } from '../protocol/wire.ts';
import { toBlocks } from '../protocol/wire.ts';
import { checkCommand, isLikeCommand, skillCallIn } from './commands/route.ts';
import type { Config } from './config/config.ts';
import { readConfig } from './config/config.ts';
import type { EarlierProvider, Host } from './context/host.ts';
import { History } from './journal/history.ts';
import { conversationDir, unknownRun } from './journal/paths.ts';
import { INTERRUPTED, listConversations, readEvents, readTree } from './journal/store.ts';
import { cleanRequest } from './model/clean.ts';
import { destinationOf } from './model/router.ts';
import { Scheduler } from './model/scheduler.ts';
import { driverOf } from './model/server-provider.ts';
import type { Limits } from './runs/conversation/conversation.ts';
import { Conversation } from './runs/conversation/conversation.ts';
import { leadingMentions } from './runs/conversation/mentions.ts';
import { revisePlan } from './runs/conversation/orchestration.ts';
import { ResourceKeeper } from './runs/conversation/resources.ts';
import { agentOfRun } from './runs/state/context.ts';
import { STOPPED } from './runs/state/halt.ts';
import type { ConversationLog } from './runs/state/log.ts';
import type { Connection } from './runs/state/model-client.ts';
import { PendingPrompts } from './runs/state/prompts.ts';
import type { Identity } from './runs/tree/identity.ts';
import { firstIdentity } from './runs/tree/identity.ts';
import { oneAtATime } from './system/async.ts';
import { UserError } from './system/errors.ts';
import { lockFolder } from './system/lock.ts';
import type { Workspace } from './system/workspace.ts';

export type { Documents, EarlierProvider, Host, OAuthHost } from './context/host.ts';
export type { CodeFact, CodeQuestion, LanguageServices } from './context/language.ts';
export type { Limits };

const DEFAULT_LIMITS: Limits = { budgetUsd: 10, concurrency: 16, depth: 2, retries: 10 };

const ORCHESTRATORS = {
  eval: async () => (await import('./evals/orchestrator.ts')).orchestrateSuite,
  review: async () => (await import('./review/orchestrator.ts')).orchestrateReview,
  workflow: async () => (await import('./workflows/orchestrator.ts')).orchestrateWorkflow,
};

/** Routes commands to a workspace's conversations, and keeps each one locked only while something happens in it. */
export class Engine {
  readonly workspace: Workspace;
  readonly #host: Host;
  readonly #limits: () => Partial<Limits>;
  readonly #listeners = new Set<(update: Update) => void>();
  readonly #prompts = new PendingPrompts((update) => this.#emit(update));
  readonly #open = new Map<string, { readonly conversation: Conversation; commands: number }>();
  /** One for each server, since each has its own rate limits and cache. */
  readonly #schedulers = new Map<string, Scheduler>();
  readonly #resources = new ResourceKeeper();
  readonly #sessions = new Set<string>();

  /** `limits` is read whenever a conversation begins or resumes. */
  constructor(workspace: Workspace, host: Host, limits: () => Partial<Limits> = () => ({})) {
    this.workspace = workspace;
    this.#host = host;
    this.#limits = limits;
  }

  /**
   * Gives the id of the run concerned as soon as the command is taken, or throws a UserError. A conversation takes its
   * commands in the order they were sent, so a Stop never overtakes the message before it.
   */
  async send(command: Command): Promise<string> {
    if (!('runId' in command)) return this.#begin(command);
    if (command.type === 'answer') {
      this.#prompts.answer(command.promptId, command.answer);
      return command.runId;
    }
    return oneAtATime(conversationDir(this.workspace, command.runId), async () => {
      const workflow = command.type === 'message' && (await this.#workflowInChat(command.runId, command.content));
      if (workflow) return this.#begin(workflow);
      await this.#carryOut(command);
      return command.runId;
    });
  }

  /** Gives a function that ends the subscription. */
  subscribe(listener: (update: Update) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Waits until the run and its descendants have ended or paused. */
  async settled(runId: string): Promise<RunTree> {
    const log = this.#logOf(runId);
    if (!log) return this.tree(runId);
    await log.until(() => !isLive(log.run(runId).status) && !log.family(runId).some(({ status }) => isLive(status)));
    return treeIn(log, runId);
  }

  /** The project's conversations, newest first, those of other processes included. */
  conversations(): RunTree[] {
    return listConversations(this.workspace, (id) => (this.#open.has(id) ? this.tree(id) : undefined));
  }

  tree(runId: string): RunTree {
    const log = this.#logOf(runId);
    return log ? treeIn(log, runId) : readTree(this.workspace, runId);
  }

  events(runId: string): RunEvent[] {
    return readEvents(this.workspace, runId);
  }

  /** The body of the request that the `request` event at this index of the journal stands for. */
  async request(runId: string, index: number): Promise<unknown> {
    const events = this.events(runId).slice(0, index + 1);
    const settings = events[index];
    if (settings?.type !== 'request') throw new UserError('That event is no request.');
    const { prepared, messages } = new History(events);
    const request = { ...settings, system: prepared?.system ?? [], tools: prepared?.tools ?? [], messages };
    const { id, api, model } = destinationOf(summarize(events)?.provider ?? { id: '', aliases: {} }, settings.model);
    return (await driverOf(api)).body(cleanRequest({ ...request, model }, {}), id);
  }

  prompts(): Prompt[] {
    return this.#prompts.list();
  }

  /** Pauses what is live and ends its processes, as the window closes. */
  async close(): Promise<void> {
    const { type: _type, ...paused } = INTERRUPTED;
    await Promise.all([...this.#open.values()].map(({ conversation }) => conversation.haltAll(paused)));
    const sessions = [...this.#sessions];
    this.#sessions.clear();
    await Promise.allSettled(sessions.map((id) => this.#use(id, (conversation) => conversation.endSession())));
    await this.#resources.endAll();
  }

  /** A command that is refused leaves no conversation behind. */
  async #begin(command: StartCommand): Promise<string> {
    const config = readConfig(this.workspace);
    config.settings();
    if (command.type === 'chat') {
      const workflow = await checkCommand(config, this.#host, command.content);
      const { model, mode, maxTurns, isolation } = command;
      if (workflow) return this.#begin({ ...workflow, model, mode, maxTurns, isolation });
    }
    const connection = await this.#connect();
    const id = randomBytes(5).toString('hex');
    const identity = firstIdentity(config, connection.provider, id, command, this.#currentLimits().budgetUsd);
    const content = command.type === 'orchestrate' ? [] : firstMessage(config, identity, command);
    const begin = (conversation: Conversation): void => {
      conversation.connect(connection);
      conversation.begin(identity, content);
    };
    await this.#use(id, begin, this.workspace.overrides);
    return id;
  }

  /** A workflow that is named in a chat is a conversation of its own, in the chat's mode. */
  async #workflowInChat(runId: string, content: Content): Promise<StartCommand | undefined> {
    if (!isLikeCommand(content)) return undefined;
    const { kind, mode, modelSource, modelName, overrides, worktreeOf } = this.tree(runId);
    if (kind !== 'chat') return undefined;
    const config = readConfig({ ...this.workspace, overrides: resumedOverrides(this.workspace.overrides, overrides) });
    const workflow = await checkCommand(config, this.#host, content);
    const isolation = worktreeOf ? 'worktree' : undefined;
    return workflow && { ...workflow, mode, isolation, model: modelSource === 'user' ? modelName : undefined };
  }

  async #carryOut(command: Exclude<RunCommand, { type: 'answer' }>): Promise<void> {
    const id = conversationOf(command.runId);
    if (command.type === 'delete') return this.#delete(id);
    const needsModel = command.type === 'configure' ? Boolean(command.model) : command.type !== 'stop';
    const connection = needsModel ? await this.#connect(this.#earlierProvider(command.runId)) : undefined;
    await this.#use(id, (conversation) => {
      conversation.config.refresh();
      if (connection) {
        conversation.config.current.settings();
        conversation.connect(connection);
      }
      return dispatch(conversation, command);
    });
  }

  async #connect(earlier?: EarlierProvider): Promise<Connection> {
    const provider = await this.#host.provider(earlier);
    const schedulerOf = (server: string): Scheduler => {
      const scheduler = this.#schedulers.get(server) ?? new Scheduler();
      this.#schedulers.set(server, scheduler);
      return scheduler;
    };
    return { provider, schedulerOf };
  }

  /** Undefined for a conversation of Deputy 0.1, which did not record its provider. */
  #earlierProvider(runId: string): EarlierProvider | undefined {
    const root = this.tree(conversationOf(runId));
    const runs = runsOf(root);
    const models = new Set([...runs.flatMap(({ model, modelName = model }) => [modelName, model]), 'fast']);
    const failed = runs.some(({ cause }) => cause === 'setup' || cause === 'api');
    return root.provider && { ...root.provider, models: [...models].filter(Boolean), failed };
  }

  async #delete(id: string): Promise<void> {
    await this.#open.get(id)?.conversation.haltAll(STOPPED);
    const dir = conversationDir(this.workspace, id);
    // This throws if another process is running the conversation.
    lockFolder(dir)();
    await this.#resources.end(id);
    rmSync(dir, { recursive: true, force: true });
    this.#sessions.delete(id);
    this.#emit({ type: 'deleted', runId: id });
  }

  /** Opens a conversation for as long as some work, and any run that it starts, goes on. */
  async #use(id: string, work: (conversation: Conversation) => unknown, overrides?: Overrides): Promise<void> {
    const entry = this.#open.get(id) ?? { conversation: this.#load(id, overrides), commands: 0 };
    this.#open.set(id, entry);
    this.#resources.hold(id);
    entry.commands++;
    try {
      await work(entry.conversation);
    } finally {
      entry.commands--;
      this.#closeIfIdle(id);
    }
  }

  #load(id: string, overrides = resumedOverrides(this.workspace.overrides, this.tree(id).overrides)): Conversation {
    return new Conversation({
      id,
      workspace: { ...this.workspace, overrides },
      host: this.#host,
      limits: this.#currentLimits(),
      prompts: this.#prompts,
      resources: this.#resources.of(id),
      orchestrators: ORCHESTRATORS,
      skillCallIn,
      briefReviewer: async (context, model) => (await import('./review/brief.ts')).briefReviewer(context, model),
      sessions: this.#sessions,
      emit: (update) => this.#emit(update),
      onIdle: () => this.#closeIfIdle(id),
    });
  }

  #closeIfIdle(id: string): void {
    const entry = this.#open.get(id);
    if (!entry || entry.commands > 0 || !entry.conversation.isIdle) return;
    this.#open.delete(id);
    const { log } = entry.conversation;
    this.#resources.release(id, log.size > 0 && log.run(id).kind === 'chat');
    log.close();
  }

  #logOf(runId: string): ConversationLog | undefined {
    return this.#open.get(conversationOf(runId))?.conversation.log;
  }

  #currentLimits(): Limits {
    const given = Object.entries(this.#limits()).filter(([, value]) => value !== undefined);
    return { ...DEFAULT_LIMITS, ...Object.fromEntries(given) };
  }

  #emit(update: Update): void {
    for (const listener of this.#listeners) {
      try {
        listener(update);
      } catch (error) {
        // A view's fault must not break a run.
        console.error(error);
      }
    }
  }
}

function firstMessage(
  config: Config,
  { started }: Identity,
  command: Exclude<StartCommand, { type: 'orchestrate' }>,
): InputBlock[] {
  if (command.type === 'launch') return toBlocks(command.task);
  const [initial, typed] = [toBlocks(agentOfRun(config, started).initialPrompt ?? ''), toBlocks(command.content)];
  // Only a message's first block can name a command.
  const content = isLikeCommand(typed) ? [...typed, ...initial] : [...initial, ...typed];
  if (content.length === 0) throw new UserError('The message is empty.');
  // This throws for a mention of an agent that cannot run.
  leadingMentions(config, content);
  return content;
}

async function dispatch(
  conversation: Conversation,
  command: Exclude<RunCommand, { type: 'answer' | 'delete' }>,
): Promise<void> {
  const { runId } = command;
  switch (command.type) {
    case 'message':
      return conversation.message(runId, 'user', command.content, command);
    case 'resume':
      if (command.plan !== undefined) revisePlan(conversation.log, runId, command.plan);
      return conversation.resume(runId, command.maxTurns);
    case 'stop':
      return conversation.stop(runId);
    case 'extendBudget':
      return conversation.extendBudget(runId, command.addUsd);
    case 'retryInForeground':
      conversation.configure(runId, { background: false });
      return conversation.message(runId, 'user', 'I can be asked for permission now. Try again what was refused.');
    case 'configure': {
      const { type: _type, runId: _runId, ...change } = command;
      return conversation.configure(runId, change);
    }
  }
}

/** A resumed conversation keeps the limits and agents that it began with, and none of its pre-approvals. */
function resumedOverrides(now: Overrides, stored: Overrides | undefined): Overrides {
  if (!stored) return now;
  return {
    agents: now.agents ?? stored.agents,
    allow: now.allow,
    deny: [...new Set([...stored.deny, ...now.deny])],
    projectConfig: now.projectConfig && stored.projectConfig,
    configFolders: stored.configFolders,
    batch: stored.batch,
  };
}

function treeIn(log: ConversationLog, runId: string): RunTree {
  const tree = treeOf(runId, log.all());
  if (!tree) throw unknownRun(runId);
  return tree;
}
