// Decides what a new run is: its agent, model, place and limits.
import type { StartCommand } from '../../protocol/commands.ts';
import { JOURNAL_VERSION, type ModelSource, type Started } from '../../protocol/events.ts';
import { headline } from '../../protocol/format.ts';
import type { Launch } from '../../protocol/launch.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import { textOf, toBlocks } from '../../protocol/wire.ts';
import type { Agent } from '../definitions/agent.ts';
import { findAgent } from '../definitions/discover.ts';
import { UserError } from '../errors.ts';
import type { Model } from '../model/provider.ts';
import { allowsBackground } from '../settings/background.ts';
import { childEnvironment } from '../settings/settings.ts';
import { MAIN_AGENT } from './agents.ts';
import type { Shared } from './shared.ts';

export interface Spawn extends Launch {
  readonly key?: string;
  /** The model that the user picked in a fan-out's preview. */
  readonly userModel?: string;
  readonly direct?: boolean;
  readonly maxTurns?: number;
}

export interface Identity {
  readonly started: Started;
  /** The retired model that was asked for. */
  readonly replaces?: string;
}

type Setting = Pick<Shared, 'workspace' | 'provider' | 'limits'>;

export function chooseModel(
  setting: Setting,
  agent: Agent,
  spawn: Pick<Spawn, 'model' | 'userModel'>,
  parent: RunSummary | undefined,
): { readonly model: Model; readonly source: ModelSource } {
  return firstModel(setting, [
    ['user', spawn.userModel],
    ['environment', childEnvironment(setting.workspace).CLAUDE_CODE_SUBAGENT_MODEL],
    ['call', spawn.model],
    ['agent', agent.model],
    ['parent', parent?.model],
  ]);
}

function firstModel(
  { provider }: Setting,
  candidates: readonly [ModelSource, string | undefined][],
): ReturnType<typeof chooseModel> {
  const [source, name] = candidates.find(([, name]) => name && name !== 'inherit') ?? ['default'];
  return { model: provider.model(name ?? 'sonnet'), source };
}

export function subagentIdentity(setting: Setting, id: string, spawn: Spawn, parent?: RunSummary): Identity {
  const agent = findAgent(setting.workspace, spawn.agent);
  if (toBlocks(spawn.task).length === 0) throw new UserError(`Say what ${agent.name} should do.`);
  const { model, source } = chooseModel(setting, agent, spawn, parent);
  const isolated = (spawn.isolation ?? agent.isolation) === 'worktree';
  const started: Started = {
    ...basics(id, agent),
    kind: 'agent',
    title: headline(spawn.title ?? textOf(spawn.task)),
    parentId: parent?.id,
    key: spawn.key,
    direct: spawn.direct,
    model: model.id,
    modelSource: source,
    effort: spawn.effort ?? agent.effort,
    background: Boolean(parent && (spawn.background ?? agent.background)) && allowsBackground(setting.workspace),
    worktreeOf: spawn.worktreeOf ?? (isolated ? id : parent?.worktreeOf),
    report: spawn.report,
    maxTurns: spawn.maxTurns,
  };
  return { started, replaces: model.replaces };
}

/** The first run of a conversation, which holds its budget and what the command line said. */
export function firstIdentity(setting: Setting, id: string, command: StartCommand): Identity {
  const { started, replaces } =
    command.type === 'launch' ? subagentIdentity(setting, id, command) : leaderIdentity(setting, id, command);
  const budgetUsd = Math.min(setting.limits.budgetUsd, started.budgetUsd ?? Number.POSITIVE_INFINITY);
  const { mode, maxTurns } = command;
  return { started: { ...started, mode, maxTurns, budgetUsd, overrides: setting.workspace.overrides }, replaces };
}

function leaderIdentity(setting: Setting, id: string, command: Exclude<StartCommand, { type: 'launch' }>): Identity {
  if (command.type === 'conduct') {
    const { kind, name: agent, title, plan } = command;
    const model = command.model ? setting.provider.model(command.model).id : '';
    const modelSource = model ? 'user' : 'default';
    return { started: { ...basics(id, MAIN_AGENT), kind, agent, title, plan, model, modelSource } };
  }
  const agent = command.agent === undefined ? MAIN_AGENT : findAgent(setting.workspace, command.agent);
  const { model, source } = firstModel(setting, [
    ['user', command.model],
    ['agent', agent.model],
  ]);
  const started: Started = {
    ...basics(id, agent),
    kind: 'chat',
    asAgent: agent !== MAIN_AGENT,
    title: headline(textOf(command.content)) || agent.name,
    model: model.id,
    modelSource: source,
    effort: agent.effort,
    worktreeOf: agent.isolation && id,
  };
  return { started, replaces: model.replaces };
}

function basics(id: string, agent: Agent): Omit<Started, 'kind' | 'title' | 'model' | 'modelSource'> {
  const { name, color, maxBudgetUsd } = agent;
  return {
    type: 'started',
    version: JOURNAL_VERSION,
    id,
    agent: name,
    color,
    background: false,
    budgetUsd: maxBudgetUsd,
  };
}
