import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import type { Command, RunCommand, StartCommand, Update } from '../../protocol/commands.ts';
import type { Overrides, RunEvent } from '../../protocol/events.ts';
import type { Prompt } from '../../protocol/prompts.ts';
import { conversationOf, isLive } from '../../protocol/summary.ts';
import { type RunTree, treeOf } from '../../protocol/tree.ts';
import { toBlocks } from '../../protocol/wire.ts';
import { UserError } from '../errors.ts';
import { fireHooks } from '../hooks/fire.ts';
import type { Host } from '../host.ts';
import { History } from '../journal/history.ts';
import { conversationDir, unknownRun } from '../journal/paths.ts';
import { INTERRUPTED, listConversations, readEvents, readTree } from '../journal/store.ts';
import { lockFolder } from '../lock.ts';
import type { Provider } from '../model/provider.ts';
import { requestBody } from '../model/request-body.ts';
import { Scheduler } from '../model/scheduler.ts';
import { loadSettings } from '../settings/settings.ts';
import type { Workspace } from '../workspace.ts';
import { agentOf } from './agents.ts';
import { DEFAULT_LIMITS, type Engine, type Limits } from './api.ts';
import { Budget } from './budget.ts';
import { Conversation } from './conversation.ts';
import { PromptDesk } from './desk.ts';
import { STOPPED } from './halt.ts';
import { firstIdentity } from './identity.ts';
import { ConversationLog } from './log.ts';
import { leadingMentions } from './mentions.ts';
import { scopeOf } from './scope.ts';
import type { Commons } from './shared.ts';
import { Slots } from './slots.ts';

const SESSION_END_MS = 5000;

/** Routes commands to conversations, and holds each one only while something happens in it. */
export class Orchestrator implements Engine {
  readonly workspace: Workspace;
  readonly #commons: Commons;
  readonly #limits: () => Partial<Limits>;
  readonly #listeners = new Set<(update: Update) => void>();
  readonly #held = new Map<string, { readonly conversation: Conversation; users: number }>();
  #provider: Provider | undefined;

  constructor(workspace: Workspace, host: Host, conductors: Commons['conductors'], limits: () => Partial<Limits>) {
    const emit = (update: Update): void => {
      for (const listener of this.#listeners) {
        try {
          listener(update);
        } catch (error) {
          // A view's fault must not break a run.
          console.error(error);
        }
      }
    };
    this.workspace = workspace;
    this.#limits = limits;
    this.#commons = {
      host,
      conductors,
      emit,
      scheduler: new Scheduler(),
      desk: new PromptDesk(emit),
      sessions: new Set(),
    };
  }

  async send(command: Command): Promise<string> {
    if (needsModel(command)) {
      loadSettings(this.workspace);
      this.#provider = await this.#commons.host.provider();
    }
    if (!('runId' in command)) return this.#begin(command);
    if (command.type === 'answer') this.#commons.desk.answer(command.promptId, command.answer);
    else if (command.type === 'delete') await this.#delete(conversationOf(command.runId));
    else await this.#use(command.runId, (conversation) => apply(conversation, command));
    return command.runId;
  }

  subscribe(listener: (update: Update) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async settled(runId: string): Promise<RunTree> {
    const log = this.#held.get(conversationOf(runId))?.conversation.shared.log;
    if (!log) return this.tree(runId);
    await log.until(() => !isLive(log.run(runId).status) && !log.family(runId).some((run) => isLive(run.status)));
    return treeIn(log, runId);
  }

  conversations(): RunTree[] {
    return listConversations(this.workspace, (id) => (this.#held.has(id) ? this.tree(id) : undefined));
  }

  tree(runId: string): RunTree {
    const log = this.#held.get(conversationOf(runId))?.conversation.shared.log;
    return log ? treeIn(log, runId) : readTree(this.workspace, runId);
  }

  events(runId: string): RunEvent[] {
    return readEvents(this.workspace, runId);
  }

  request(runId: string, index: number): unknown {
    const events = this.events(runId).slice(0, index + 1);
    const settings = events[index];
    if (settings?.type !== 'request') throw new UserError('That event is no request.');
    const { prepared, messages } = new History(events);
    return requestBody({ ...settings, system: prepared?.system ?? [], tools: prepared?.tools ?? [], messages });
  }

  prompts(): Prompt[] {
    return this.#commons.desk.list();
  }

  async close(): Promise<void> {
    const { type: _type, ...paused } = INTERRUPTED;
    await Promise.all([...this.#held.values()].map(({ conversation }) => conversation.haltAll(paused)));
    const sessions = [...this.#commons.sessions];
    this.#commons.sessions.clear();
    await Promise.allSettled(sessions.map((id) => this.#use(id, endSession)));
  }

  async #begin(command: StartCommand): Promise<string> {
    const id = randomBytes(5).toString('hex');
    const { workspace } = this;
    const identity = firstIdentity(
      { workspace, provider: this.#currentProvider(), limits: this.#currentLimits() },
      id,
      command,
    );
    if (command.type !== 'chat') {
      await this.#use(id, (conversation) => conversation.begin(identity, command), true);
      return id;
    }
    // What is refused leaves no conversation behind.
    const content = [
      ...toBlocks(agentOf(workspace, identity.started).initialPrompt ?? ''),
      ...toBlocks(command.content),
    ];
    if (content.length === 0) throw new UserError('The message is empty.');
    leadingMentions(workspace, content);
    const begin = (conversation: Conversation): Promise<void> => {
      conversation.begin(identity, command);
      return conversation.message(id, 'user', content);
    };
    await this.#use(id, begin, true);
    return id;
  }

  async #delete(id: string): Promise<void> {
    await this.#held.get(id)?.conversation.haltAll(STOPPED);
    const dir = conversationDir(this.workspace, id);
    lockFolder(dir);
    rmSync(dir, { recursive: true, force: true });
    this.#commons.sessions.delete(id);
    this.#commons.emit({ type: 'deleted', runId: id });
  }

  async #use(runId: string, work: (conversation: Conversation) => unknown, isNew = false): Promise<void> {
    const id = conversationOf(runId);
    const held = this.#held.get(id) ?? {
      conversation: this.#open(id, isNew ? undefined : readTree(this.workspace, id).overrides),
      users: 0,
    };
    this.#held.set(id, held);
    held.users++;
    try {
      await work(held.conversation);
    } finally {
      held.users--;
      this.#release(id);
    }
  }

  #open(id: string, stored: Overrides | undefined): Conversation {
    const workspace = { ...this.workspace, overrides: keepLimits(this.workspace.overrides, stored) };
    const limits = this.#currentLimits();
    const conceal = (text: string): string => this.#provider?.conceal?.(text) ?? text;
    const log = new ConversationLog(workspace, id, this.#commons.emit, conceal);
    // The user may set up another model while the conversation is held.
    const provider: Provider = {
      conceal,
      model: (name) => this.#currentProvider().model(name),
      send: (request, listener) => this.#currentProvider().send(request, listener),
    };
    const [budget, slots] = [new Budget(log), new Slots(limits.concurrency)];
    return new Conversation({ ...this.#commons, workspace, limits, provider, log, budget, slots }, () =>
      this.#release(id),
    );
  }

  #release(id: string): void {
    const held = this.#held.get(id);
    if (!held || held.users > 0 || !held.conversation.isIdle) return;
    this.#held.delete(id);
    held.conversation.shared.log.close();
  }

  #currentProvider(): Provider {
    if (!this.#provider) throw new UserError('No model is set up.');
    return this.#provider;
  }

  #currentLimits(): Limits {
    const given = Object.entries(this.#limits()).filter(([, value]) => value !== undefined);
    return { ...DEFAULT_LIMITS, ...Object.fromEntries(given) };
  }
}

function needsModel(command: Command): boolean {
  return command.type === 'configure' ? Boolean(command.model) : !['stop', 'answer', 'delete'].includes(command.type);
}

async function apply(
  conversation: Conversation,
  command: Exclude<RunCommand, { type: 'answer' | 'delete' }>,
): Promise<void> {
  const { runId } = command;
  switch (command.type) {
    case 'message':
      return conversation.message(runId, 'user', command.content, command.maxTurns);
    case 'resume':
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

function endSession({ shared }: Conversation): Promise<unknown> {
  const scope = scopeOf({ id: shared.log.id, shared, signal: AbortSignal.timeout(SESSION_END_MS) }, []);
  return fireHooks(scope, 'SessionEnd', { reason: 'other' });
}

/** A resumed conversation keeps the limits and agents that it began with, and none of its pre-approvals. */
function keepLimits(now: Overrides, stored: Overrides | undefined): Overrides {
  if (!stored) return now;
  return {
    agents: now.agents ?? stored.agents,
    allow: now.allow,
    deny: [...new Set([...stored.deny, ...now.deny])],
    projectConfig: now.projectConfig && stored.projectConfig,
  };
}

function treeIn(log: ConversationLog, runId: string): RunTree {
  const tree = treeOf(runId, log.all());
  if (!tree) throw unknownRun(runId);
  return tree;
}
