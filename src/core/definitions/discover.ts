import { basename } from 'node:path';
import { UserError } from '../errors.ts';
import { shownPath, type Workspace } from '../workspace.ts';
import type { Agent, AgentEntry } from './agent.ts';
import type { Definition } from './definition.ts';
import { agentPlaces, loadAgentFile, loadDefinitions, loadSettingsAgents } from './load.ts';
import { positionAt } from './problem.ts';
import { didYouMean, nearest } from './spelling.ts';

/** Every file and entry that was found, the strongest first, with what became of it. */
export function discoverAgents(workspace: Workspace): AgentEntry[] {
  const definitions = loadDefinitions(workspace);
  const holders = holdersOfNames(definitions);
  return definitions.map((definition) => {
    const { name, source, file, agent, values, nameSpan, inJson } = definition;
    return {
      name,
      description: values.description ?? '',
      source,
      file,
      ...stateOf(workspace, definition, holders.get(name)),
      agent,
      offset: file === undefined ? undefined : nameSpan.start,
      inSettings: inJson && file !== undefined ? true : undefined,
    };
  });
}

export function activeAgents(workspace: Workspace): Agent[] {
  return [...holdersOfNames(loadDefinitions(workspace)).values()].flatMap(({ agent }) => agent ?? []);
}

export function findAgent(workspace: Workspace, name: string): Agent {
  const definitions = loadDefinitions(workspace);
  const holders = holdersOfNames(definitions);
  const holder = holders.get(name);
  if (holder?.agent) return holder.agent;
  if (holder) {
    throw new UserError(`The agent "${name}" cannot run. ${placeOf(workspace, holder)}: ${faultOf(holder)}`);
  }
  const namesake = definitions.find(({ file }) => basename(file ?? '') === `${name}.md`);
  if (namesake) {
    const why = namesake.ignored ?? `It defines "${namesake.name}".`;
    throw new UserError(`There is no agent named "${name}". ${placeOf(workspace, namesake)}: ${why}`);
  }
  const names = [...holders.values()].flatMap(({ agent }) => agent?.name ?? []);
  const meant = nearest(name, names) ?? names.find((each) => each.endsWith(`:${name}`));
  const listed = `${names.slice(0, 20).join(', ')}${names.length > 20 ? ` and ${names.length - 20} more` : ''}`;
  throw new UserError(`There is no agent named "${name}".${didYouMean(meant)} The agents are ${listed}.`);
}

/** Whether the agent's file still defines it as it was. An unchanged file costs one `stat`. */
export function isUnchanged({ file, source, name, hash }: Agent): boolean {
  if (file === undefined) return true;
  const plugin = source === 'plugin' ? name.slice(0, name.lastIndexOf(':')) : undefined;
  const now = file.endsWith('.json') ? loadSettingsAgents(file, source) : [loadAgentFile(file, { source, plugin })];
  return now.some(({ agent }) => agent?.hash === hash);
}

/** The folders that agent files are read from, whether or not they exist. */
export function agentFolders(workspace: Workspace): string[] {
  return agentPlaces(workspace).map(({ folder }) => folder);
}

/** A broken definition holds its name too. Otherwise a weaker one, which may have more tools, would run in its place. */
export function holdersOfNames(definitions: readonly Definition[]): Map<string, Definition> {
  const holders = new Map<string, Definition>();
  for (const definition of definitions) {
    if (!definition.ignored && !holders.has(definition.name)) holders.set(definition.name, definition);
  }
  return holders;
}

/** Where a definition is, as a message names it. */
export function placeOf(workspace: Workspace, { file, source }: Pick<Agent, 'file' | 'source'>): string {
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
  const reason = `Shadowed by ${placeOf(workspace, holder)}${holder.agent ? '' : ', which is broken'}.`;
  return { status: 'shadowed', reason };
}

function faultOf({ problems, text }: Definition): string {
  const [error] = problems.filter(({ severity }) => severity === 'error').sort((a, b) => a.start - b.start);
  if (!error) return '';
  return text ? `Line ${positionAt(text, error.start).line}: ${error.message}` : error.message;
}
