// Which of Deputy's own tools an agent gets. Runs, Explain and the checks all ask here.

import { DEFAULT_REVIEWER } from '../../protocol/findings.ts';
import type { Report } from '../../protocol/launch.ts';
import type { Agent } from '../config/agents/agent.ts';
import { activeAgents } from '../config/agents/discover.ts';
import type { Config } from '../config/config.ts';
import { shortName } from '../config/names.ts';
import { parseRule } from '../config/rules.ts';
import { skillFor } from '../config/skills/discover.ts';
import { isOffered, mayDelegateTo } from '../permissions/offer.ts';
import { invocableSkills } from './skills.ts';

/** A subagent starts agents only if its `tools` lists Agent. */
export function startsAgents(config: Config, agent: Agent, isSubagent: boolean): boolean {
  const listsAgent = agent.tools?.some((rule) => parseRule(rule)?.tool === 'Agent') ?? false;
  return (listsAgent || !isSubagent) && isOffered(config, agent, 'Agent');
}

export function delegatesFor(config: Config, agent: Agent): Agent[] {
  return activeAgents(config).filter(({ name }) => mayDelegateTo(config, agent, name));
}

export function loadsSkills(config: Config, agent: Agent): boolean {
  return isOffered(config, agent, 'Skill') && invocableSkills(config).length > 0;
}

/** The occasional tools that an agent's own tool list, prompt or skills name, or the messages to it. */
export function toolsAskedFor(config: Config, agent: Agent, messages = ''): { tasks: boolean; lsp: boolean } {
  const { name, tools = [], prompt, skills, source } = agent;
  const preloaded = skills.map((each) => skillFor(config.skills(), name, each)?.body ?? '');
  // The built-in guide's prompt is the manual, which names every tool.
  const text = [...tools, source === 'built-in' ? '' : prompt, ...preloaded, messages].join('\n');
  return { tasks: /\bTask(Create|Update|Get|List)\b/.test(text), lsp: /\bLSP\b/.test(text) };
}

/** A reviewer's work is a review however it is started. */
export function usualReport({ name }: Agent): Report | undefined {
  return shortName(name) === DEFAULT_REVIEWER ? { kind: 'findings' } : undefined;
}
