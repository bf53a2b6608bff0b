// Decides what a new run is: its agent, model, worktree and limits.

import { existsSync } from 'node:fs';
import type { StartCommand } from '../../../protocol/commands.ts';
import type { ModelSource, Started } from '../../../protocol/events.ts';
import { JOURNAL_VERSION } from '../../../protocol/events.ts';
import { headline } from '../../../protocol/format.ts';
import type { Launch } from '../../../protocol/launch.ts';
import type { RunSummary } from '../../../protocol/summary.ts';
import type { TestSetup } from '../../../protocol/test-setup.ts';
import { type InputBlock, textOf, toBlocks } from '../../../protocol/wire.ts';
import type { Agent } from '../../config/agents/agent.ts';
import { MAIN_AGENT } from '../../config/agents/built-in/index.ts';
import { findAgent } from '../../config/agents/discover.ts';
import type { Config } from '../../config/config.ts';
import { configUnder } from '../../config/test-setup.ts';
import { usualReport } from '../../context/tool-list.ts';
import type { Provider } from '../../model/provider.ts';
import { orOwnModel, serverFor } from '../../model/router.ts';
import { UserError } from '../../system/errors.ts';
import { agentOfRun } from '../state/context.ts';
import type { ConversationLog } from '../state/log.ts';

export interface Spawn extends Launch {
  readonly key?: string;
  /** The model that the user picked in a fan-out's preview. */
  readonly userModel?: string;
  readonly direct?: boolean;
  readonly earlyStart?: 'pending';
  readonly skills?: Started['skills'];
  readonly maxTurns?: number;
}

export interface Identity {
  readonly started: Started;
  /** The retired model that was asked for. */
  readonly replaces?: string;
}

interface ModelChoice {
  readonly name: string;
  readonly source: ModelSource;
}

export function subagentModel(
  config: Config,
  agent: Agent,
  spawn: Pick<Spawn, 'model' | 'userModel'>,
  parent: RunSummary | undefined,
): ModelChoice {
  return firstChoice([
    ['user', spawn.userModel],
    ['environment', config.settings().env.CLAUDE_CODE_SUBAGENT_MODEL],
    ['call', spawn.model],
    ['agent', agent.model],
    ['parent', parent?.modelName ?? parent?.model],
  ]);
}

/** The name of the model that a run goes on with. The user may have corrected its agent's file or its parent's model. */
export function modelNameOnResume(config: Config, log: ConversationLog, summary: RunSummary): string {
  const { model, modelName = model, modelSource, parentId, cause } = summary;
  if (modelSource === 'agent')
    return agentOfRun(config, summary).model ?? (cause === 'setup' ? DEFAULT_MODEL : modelName);
  const followsParent = modelSource === 'parent' && parentId !== undefined && (cause === 'setup' || cause === 'api');
  return followsParent ? modelNameOnResume(config, log, log.run(parentId)) : modelName;
}

/** The id for that name. A change in an agent's file, which others can make, takes no history to another server. */
export function renewedModel(provider: Provider, summary: RunSummary, name: string): string {
  const { model, modelName = model, modelSource, requests } = summary;
  const moves =
    modelSource === 'agent' && name !== modelName && serverFor(provider, name) !== serverFor(provider, model);
  return moves && requests > 0 ? model : provider.model(name).id;
}

const DEFAULT_MODEL = 'sonnet';

function firstChoice(candidates: readonly [ModelSource, string | undefined][]): ModelChoice {
  const [source, name = DEFAULT_MODEL] = candidates.find(([, name]) => name && name !== 'inherit') ?? ['default'];
  return { name, source };
}

function subagentIdentity(config: Config, provider: Provider, id: string, spawn: Spawn, parent?: RunSummary): Identity {
  const agent = findAgent(configUnder(parent?.test, config), spawn.agent);
  if (toBlocks(spawn.task).length === 0) throw new UserError(`Say what ${agent.name} should do.`);
  // All the runs of a test work in its folder, where the graders look.
  const isolated = !parent?.test && (spawn.isolation ?? agent.isolation) === 'worktree';
  const { name, source } = subagentModel(config, agent, spawn, parent);
  const choice = { name: orOwnModel(provider, name, parent?.model), source };
  return identity(id, agent, provider, choice, {
    kind: 'agent',
    title: headline(spawn.title ?? textOf(spawn.task)),
    parentId: parent?.id,
    key: spawn.key,
    direct: spawn.direct,
    earlyStart: spawn.earlyStart,
    skills: spawn.skills,
    effort: spawn.effort ?? agent.effort,
    background: Boolean(parent && (spawn.background ?? agent.background)) && config.settings().allowsBackground,
    worktreeOf: spawn.worktreeOf ?? (isolated ? id : parent?.worktreeOf),
    report: spawn.report === undefined ? usualReport(agent) : (spawn.report ?? undefined),
    maxTurns: spawn.maxTurns,
    test: parent?.test,
  });
}

/** The first run of a conversation, which holds its budget and what the command line said. */
export function firstIdentity(
  config: Config,
  provider: Provider,
  id: string,
  command: StartCommand,
  budgetUsd: number,
): Identity {
  const { started, replaces } =
    command.type === 'launch'
      ? subagentIdentity(config, provider, id, command)
      : rootIdentity(config, provider, id, command);
  const { mode, maxTurns } = command;
  const { overrides } = config.workspace;
  return {
    started: { ...started, mode, maxTurns, overrides, budgetUsd: Math.min(budgetUsd, started.budgetUsd ?? budgetUsd) },
    replaces,
  };
}

/** An attempt at a test case: what would begin a conversation, as a child of the suite's run. */
export interface AttemptSpawn {
  readonly key: string;
  readonly title: string;
  readonly command: StartCommand;
  readonly test: TestSetup;
}

export function childIdentity(
  config: Config,
  provider: Provider,
  id: string,
  spawn: Spawn | AttemptSpawn,
  parent: RunSummary,
): Identity {
  return 'command' in spawn
    ? attemptIdentity(config, provider, id, spawn, parent.id)
    : subagentIdentity(config, provider, id, spawn, parent);
}

export function taskOf(spawn: Spawn | AttemptSpawn): InputBlock[] {
  const given = 'command' in spawn ? spawn.command : spawn;
  return toBlocks('task' in given ? given.task : 'content' in given ? given.content : []);
}

/** Throws when the run's agent is gone or broken, or when a test's folder has been removed. */
export function assertResumable(config: Config, summary: RunSummary): void {
  agentOfRun(config, summary);
  if (summary.test?.folder && !existsSync(summary.test.folder.path)) {
    throw new UserError('This attempt was graded, and its folder is gone. Run the test again.');
  }
}

function attemptIdentity(
  config: Config,
  provider: Provider,
  id: string,
  { key, title, command, test }: AttemptSpawn,
  parentId: string,
): Identity {
  const { started, replaces } =
    command.type === 'launch'
      ? subagentIdentity(configUnder(test, config), provider, id, { ...command, userModel: command.model })
      : rootIdentity(configUnder(test, config), provider, id, command);
  const { mode, maxTurns } = command;
  return { started: { ...started, parentId, key, title, test, mode, maxTurns, worktreeOf: undefined }, replaces };
}

function rootIdentity(
  config: Config,
  provider: Provider,
  id: string,
  command: Exclude<StartCommand, { type: 'launch' }>,
): Identity {
  if (command.type === 'orchestrate') {
    if (command.isolation) {
      throw new UserError(
        `The ${command.kind} ${command.name} cannot run in this conversation's worktree. ` +
          'Start it without one, and give `isolation: worktree` to the steps that need it.',
      );
    }
    const { kind, name: agent, title, plan, model } = command;
    const choice = model ? firstChoice([['user', model]]) : undefined;
    return identity(id, MAIN_AGENT, provider, choice, { kind, agent, title, plan });
  }
  const agent = command.agent === undefined ? MAIN_AGENT : findAgent(config, command.agent);
  const choice = firstChoice([
    ['user', command.model],
    ['agent', agent.model],
  ]);
  return identity(id, agent, provider, choice, {
    kind: 'chat',
    asAgent: agent !== MAIN_AGENT,
    title: headline(textOf(command.content)) || agent.name,
    effort: agent.effort,
    worktreeOf: (command.isolation ?? agent.isolation) && id,
  });
}

function identity(
  id: string,
  agent: Agent,
  provider: Provider,
  choice: ModelChoice | undefined,
  fields: Partial<Started> & Pick<Started, 'kind' | 'title'>,
): Identity {
  const model = choice && provider.model(choice.name);
  const started: Started = {
    type: 'started',
    version: JOURNAL_VERSION,
    id,
    agent: agent.name,
    agentVersion: agent === MAIN_AGENT ? undefined : agent.hash.slice(0, 8),
    color: agent.color,
    background: false,
    budgetUsd: agent.maxBudgetUsd,
    provider: provider.record,
    model: model?.id ?? '',
    modelName: choice?.name,
    modelSource: choice?.source ?? 'default',
    ...fields,
  };
  return { started, replaces: model?.replaces };
}
