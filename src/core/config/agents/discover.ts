import { basename } from 'node:path';
import { UserError } from '../../system/errors.ts';
import { shownPath } from '../../system/paths.ts';
import { didYouMean } from '../../system/spelling.ts';
import type { Workspace } from '../../system/workspace.ts';
import type { Config } from '../config.ts';
import { fullName, namesMeant, nearestName } from '../names.ts';
import { positionAt } from '../problem.ts';
import type { Agent, AgentEntry } from './agent.ts';
import { DRAFTER, HOOK_AGENT } from './built-in/index.ts';
import type { Definition } from './definition.ts';
import { loadAgentFile, loadSettingsAgents } from './load.ts';

/** Every file and entry that was found, the strongest first, with what became of it. */
export function discoverAgents({ workspace, definitions, agentsByName }: Config): AgentEntry[] {
  return definitions().map((definition) => {
    const { name, source, file, agent, values, nameSpan, inJson } = definition;
    return {
      name,
      description: values.description ?? '',
      source,
      file,
      ...stateOf(workspace, definition, agentsByName().get(name)?.[0]),
      agent,
      offset: file === undefined ? undefined : nameSpan.start,
      inSettings: inJson && file !== undefined ? true : undefined,
    };
  });
}

/** The strongest definition of each name. If it is broken no weaker one runs instead, since that may have more tools. */
export function activeAgents({ agentsByName }: Config): Agent[] {
  return [...agentsByName().values()].flatMap(([strongest]) => strongest?.agent ?? []);
}

export function findAgent(config: Config, name: string, usedBy?: string): Agent {
  if (name === DRAFTER.name) return DRAFTER;
  if (name === HOOK_AGENT.name) return HOOK_AGENT;
  const { workspace } = config;
  const named = config.agentsByName();
  const [full = name, ...others] = !usedBy && named.has(name) ? [name] : namesMeant(name, named.keys(), usedBy);
  if (others.length > 0)
    throw new UserError(`"${name}" can mean ${[full, ...others].join(' or ')}. Give the whole name.`);
  const holder = named.get(full)?.[0];
  if (holder?.agent) return holder.agent;
  if (holder) {
    throw new UserError(`The agent "${name}" cannot run. ${originOf(workspace, holder)}: ${faultOf(holder)}`);
  }
  const namesake = config.definitions().find(({ file }) => basename(file ?? '') === `${name}.md`);
  if (namesake) {
    const why = namesake.ignored ?? `It defines "${namesake.name}".`;
    throw new UserError(`There is no agent named "${name}". ${originOf(workspace, namesake)}: ${why}`);
  }
  const names = activeAgents(config).map((agent) => agent.name);
  const meant = nearestName(name, names);
  const listed = `${names.slice(0, 20).join(', ')}${names.length > 20 ? ` and ${names.length - 20} more` : ''}`;
  throw new UserError(`There is no agent named "${name}".${didYouMean(meant)} The agents are ${listed}.`);
}

/** The whole name of the agent that a name stands for, or the name as it is if there is no such agent. */
export function agentNameOf(config: Config, written: string, usedBy?: string): string {
  const agents = config.agentsByName();
  return (!agents.has(written) && fullName(written, agents.keys(), usedBy)) || written;
}

/** Whether the agent's file still defines it as it was. An unchanged file costs one `stat`. */
export function isUnchanged({ file, source, name, hash }: Agent): boolean {
  if (file === undefined) return true;
  const plugin = source === 'plugin' ? name.slice(0, name.lastIndexOf(':')) : undefined;
  const now = file.endsWith('.json') ? loadSettingsAgents(file, source) : [loadAgentFile(file, { source, plugin })];
  return now.some(({ agent }) => agent?.hash === hash);
}

/** Where a definition is, as a message names it. */
export function originOf(workspace: Workspace, { file, source }: Pick<Agent, 'file' | 'source'>): string {
  if (file !== undefined) return shownPath(workspace.root, file);
  return source === 'cli' ? '--agents' : 'Deputy';
}

function stateOf(
  workspace: Workspace,
  definition: Definition,
  holder = definition,
): Pick<AgentEntry, 'status' | 'reason'> {
  if (definition.ignored) return { status: 'ignored', reason: definition.ignored };
  if (!definition.agent) return { status: 'broken', reason: faultOf(definition) };
  if (holder === definition) return { status: 'active' };
  const reason = `Shadowed by ${originOf(workspace, holder)}${holder.agent ? '' : ', which is broken'}.`;
  return { status: 'shadowed', reason };
}

function faultOf({ problems, text }: Definition): string {
  const [error] = problems.filter(({ severity }) => severity === 'error').sort((a, b) => a.start - b.start);
  if (!error) return '';
  return text ? `Line ${positionAt(text, error.start).line}: ${error.message}` : error.message;
}
