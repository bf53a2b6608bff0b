// An agent's tool lists bind only that agent, so one that cannot write may still start another that can.

import type { Agent } from '../../config/agents/agent.ts';
import type { Definition } from '../../config/agents/definition.ts';
import { activeAgents } from '../../config/agents/discover.ts';
import { TOOL_NAMES } from '../../config/agents/tool-names.ts';
import type { Config } from '../../config/config.ts';
import { type Problem, problem } from '../../config/problem.ts';
import { startsAgents } from '../../context/tool-list.ts';
import { isOffered, mayDelegateTo } from '../../permissions/offer.ts';
import { attempt } from '../../system/errors.ts';

const MAX_NAMED = 3;

export function checkWritingChildren({ agent, toolLists }: Definition, config: Config): Problem[] {
  const listed = toolLists.flatMap(({ items, denies }) => (denies ? [] : items)).find(({ tool }) => tool === 'Agent');
  // Settings that cannot be read have a problem of their own.
  const names = agent && listed && attempt(() => writingChildren(config, agent));
  if (!listed || !names?.length) return [];
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '';
  const message = `It has no tool that writes, but it can start agents that have: ${names.slice(0, MAX_NAMED).join(', ')}${more}. To keep it read-only, list only agents that read, as in \`Agent(Explore)\`.`;
  return [problem('info', 'writes-through-child', listed.span, message)];
}

function writingChildren(config: Config, agent: Agent): string[] {
  if (agent.permissionMode === 'plan' || canWrite(config, agent)) return [];
  const writers = writersIn(config);
  const unreached = new Set(activeAgents(config).filter(({ permissionMode }) => permissionMode !== 'plan'));
  const reached = [agent];
  for (const parent of reached) {
    if (unreached.size === 0) break;
    if (writers.has(parent) || !startsAgents(config, parent, true)) continue;
    for (const child of unreached) {
      if (mayDelegateTo(config, parent, child.name) && unreached.delete(child)) reached.push(child);
    }
  }
  return reached.filter((each) => writers.has(each)).map(({ name }) => name);
}

const knownWriters = new WeakMap<Config, ReadonlySet<Agent>>();

function writersIn(config: Config): ReadonlySet<Agent> {
  const writers = knownWriters.get(config) ?? new Set(activeAgents(config).filter((each) => canWrite(config, each)));
  knownWriters.set(config, writers);
  return writers;
}

/** A shell counts only where no rule in `tools` narrows it. */
function canWrite(config: Config, agent: Agent): boolean {
  const hasShell = agent.tools?.includes('Bash') ?? true;
  return TOOL_NAMES.some(
    ({ name, writes }) => (writes || (hasShell && name === 'Bash')) && isOffered(config, agent, name),
  );
}
