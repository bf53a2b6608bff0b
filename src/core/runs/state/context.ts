// Builds the RunContext: a run as tools, hooks and approval see it.

import type { PermissionMode } from '../../../protocol/choices.ts';
import type { RunSummary } from '../../../protocol/summary.ts';
import { toBlocks } from '../../../protocol/wire.ts';
import type { Agent } from '../../config/agents/agent.ts';
import { MAIN_AGENT } from '../../config/agents/built-in/index.ts';
import { findAgent, isUnchanged } from '../../config/agents/discover.ts';
import type { Config, LiveConfig } from '../../config/config.ts';
import { agentUnder, configUnder } from '../../config/test-setup.ts';
import { savedEnvironment } from '../../context/environment.ts';
import type { Host } from '../../context/host.ts';
import { Instructions } from '../../context/instructions.ts';
import type { HookTask, RunContext } from '../../context/run-context.ts';
import { fireHooks } from '../../hooks/fire.ts';
import { blobDir, journalPath, outputDir } from '../../journal/paths.ts';
import { ModelError } from '../../model/provider.ts';
import { resolveMode } from '../../permissions/mode.ts';
import { UserError } from '../../system/errors.ts';
import type { Jobs } from '../../system/jobs.ts';
import { once } from '../../system/values.ts';
import type { ServerPool } from '../../tools/mcp/pool.ts';
import { Halt } from './halt.ts';
import type { ConversationLog } from './log.ts';
import type { Caller, ModelClient } from './model-client.ts';
import type { PendingPrompts } from './prompts.ts';
import type { Slots } from './slots.ts';

/** What the runs of one conversation share. */
export interface RunServices {
  readonly host: Host;
  readonly config: LiveConfig;
  readonly log: ConversationLog;
  readonly client: ModelClient;
  readonly prompts: PendingPrompts;
  readonly slots: Slots;
  readonly jobs: Jobs;
  readonly servers: ServerPool;
  readonly runHookAgent: (runId: string, task: HookTask) => Promise<unknown>;
}

/** What a context needs to know of its run's lifetime. */
export interface Lifetime extends Caller, Pick<RunContext, 'processes' | 'onEnd'> {
  readonly hasEnded: () => boolean;
}

export function agentOfRun(config: Config, summary: Pick<RunSummary, 'kind' | 'agent' | 'asAgent' | 'test'>): Agent {
  const { kind, asAgent, agent, test } = summary;
  return agentUnder(test, kind === 'agent' || asAgent ? findAgent(configUnder(test, config), agent) : MAIN_AGENT);
}

/** The context of a run that works in the main checkout, or in a test's folder. */
export function createContext(lifetime: Lifetime, services: RunServices): RunContext {
  const { id, signal, processes, onEnd } = lifetime;
  const { host, config, log, client, prompts, jobs } = services;
  const { workspace } = config.current;
  const { test } = log.run(id);

  // Finding an agent reads every agent folder, so while its own file is unchanged the earlier result is kept.
  const agents = new Map<string, { readonly agent: Agent; readonly checkedIn: Config }>();
  const agentOf = (summary: RunSummary): Agent => {
    const known = agents.get(summary.id);
    const isCurrent = known && (known.checkedIn === config.current || isUnchanged(known.agent));
    const agent = isCurrent ? known.agent : agentOfRun(config.current, summary);
    agents.set(summary.id, { agent, checkedIn: config.current });
    return agent;
  };
  const modeOf = (summary: RunSummary): PermissionMode => {
    const parent = summary.parentId === undefined ? undefined : modeOf(log.run(summary.parentId));
    return resolveMode({ config: config.current, agent: agentOf(summary), chosen: summary.mode, parent });
  };

  let openQuestions = 0;
  const ask: RunContext['ask'] = async (kind, question, autoAnswer) => {
    // A background run asks once, before it starts. Its children come later, so they never ask.
    const isUpFront = kind === 'grants' || kind === 'bypass';
    const mayAsk = (): boolean => !log.lineage(id).some((each) => each.background && !(isUpFront && each.id === id));
    signal.throwIfAborted();
    if (!host.interactive || test || !mayAsk()) return undefined;
    if (openQuestions++ === 0) log.record(id, { type: 'status', status: 'waiting' });
    const message = `${log.run(id).agent} waits for your answer`;
    fireHooks(context, 'Notification', { message, notification_type: 'permission_prompt' }).catch(() => undefined);
    const chain = log
      .lineage(id)
      .map(({ agent }) => agent)
      .reverse();
    const answer = await prompts.ask({ runId: id, chain, kind, ask: question, signal, mayAsk, autoAnswer });
    signal.throwIfAborted();
    if (--openQuestions === 0) log.record(id, { type: 'status', status: 'running' });
    return answer;
  };

  const record: RunContext['record'] = (event) => {
    // A job that outlives its run must not write to a conversation that this process may have unlocked.
    if (lifetime.hasEnded()) return;
    // Each message to a chat starts its run again, which would repeat the same notices.
    if (event.type !== 'notice' || !log.history(id).notices.has(event.text)) log.record(id, event);
  };
  const warn = (text: string): void => record({ type: 'notice', level: 'warning', text });

  const context: RunContext = {
    id,
    conversationId: log.id,
    isSubagent: log.run(id).kind === 'agent',
    workspace,
    host,
    cwd: test?.folder?.cwd ?? workspace.root,
    worktree: test?.folder && { ownerId: id, path: test.folder.path, branch: '' },
    signal,
    journalPath: journalPath(workspace, id),
    conversationJournalPath: journalPath(workspace, log.id),
    outputDir: outputDir(workspace, id),
    blobDir: blobDir(workspace, id),
    processes,
    jobs,
    config: () => configUnder(test, config.current),
    refreshConfig: () => config.refresh(),
    instructions: once(() => {
      const agent = context.agent();
      return agent.omitClaudeMd ? undefined : new Instructions(config.current, agent, warn);
    }),
    task: () => log.history(id).task,
    agent: () => agentOf(log.run(id)),
    mode: () => modeOf(log.run(id)),
    isModeChosen: () => log.run(id).mode !== undefined,
    isBackground: () => log.lineage(id).some(({ background }) => background),
    canAsk: () => host.interactive && !test && !context.isBackground(),
    grants: () => log.lineage(id).flatMap(({ grants }) => grants),
    skills: () => log.lineage(id).flatMap(({ skills = [] }) => skills),
    grant(rules, to) {
      log.record(to === 'run' ? id : log.id, { type: 'granted', rules });
      prompts.reconsider();
    },
    record,
    ask,
    askModel: (request) =>
      client.ask(lifetime, request).catch((error: unknown) => {
        signal.throwIfAborted();
        throw error instanceof ModelError || error instanceof Halt ? new UserError(error.message) : error;
      }),
    runHookAgent: (task) => services.runHookAgent(id, task),
    environment() {
      const chat = log.lineage(id).find(({ kind }) => kind === 'chat');
      return { ...context.config().settings().env, ...(chat && savedEnvironment(workspace, chat.id)) };
    },
    addNote(text) {
      if (lifetime.hasEnded() || log.history(id).notes.has(text)) return;
      record({ type: 'message', from: 'note', content: toBlocks(text), quiet: true });
    },
    onEnd,
  };
  return context;
}
