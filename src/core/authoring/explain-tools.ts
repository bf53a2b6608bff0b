// The tools and hooks of an agent, worked out with the functions that its runs use.

import { headline, toolSafeName } from '../../protocol/format.ts';
import type { Agent } from '../config/agents/agent.ts';
import type { Config } from '../config/config.ts';
import { hookEvent } from '../config/hooks/events.ts';
import { compileMatcher, type Hook, hookLabel } from '../config/hooks/hook.ts';
import { parseRule } from '../config/rules.ts';
import { listOf } from '../context/catalogue.ts';
import { entryOfSkill, invocableSkills } from '../context/skills.ts';
import { delegatesFor, loadsSkills, startsAgents, toolsAskedFor, usualReport } from '../context/tool-list.ts';
import { isOffered } from '../permissions/offer.ts';
import { attempt } from '../system/errors.ts';
import { TASK_TOOLS } from '../tools/tasks.ts';
import { TOOL_SEARCH } from '../tools/tool-search.ts';
import { ownTools, reportTool } from '../tools/toolbox.ts';

const DELEGATION = ['Agent', 'SendMessage', 'TaskStop'];
const CHAT_EVENTS = /^(Stop|Session|UserPrompt)/;

/** The built-in tools in a request of the agent, where somebody can answer its questions. */
export function toolsInRequest(config: Config, agent: Agent, isSubagent: boolean): string[] {
  const canAsk = !(isSubagent && agent.background && config.settings().allowsBackground);
  const offered = (name: string): boolean => isOffered(config, agent, name) && (canAsk || name !== 'AskUserQuestion');
  const report = isSubagent ? usualReport(agent) : undefined;
  const [hasSkills, delegates] = [loadsSkills(config, agent), startsAgents(config, agent, isSubagent)];
  const lists = [
    hasSkills ? invocableSkills(config).map(entryOfSkill) : [],
    delegates ? delegatesFor(config, agent) : [],
  ];
  return [
    ...ownTools(config, agent, offered).map(({ name }) => name),
    ...(hasSkills ? ['Skill'] : []),
    ...(toolsAskedFor(config, agent).tasks ? TASK_TOOLS.map(({ name }) => name).filter(offered) : []),
    ...(delegates ? DELEGATION : []),
    ...(report ? [reportTool(report).name] : []),
    ...(lists.some((list) => listOf(list).isShortened) ? [TOOL_SEARCH] : []),
  ];
}

/** The tools that it gets only in some runs, each as a sentence. */
export function conditionalTools(config: Config, agent: Agent): string[] {
  const hasPlans =
    agent.tools?.includes('ExitPlanMode') || (agent.permissionMode === 'plan' && agent.source !== 'built-in');
  return [
    ...(toolsAskedFor(config, agent).lsp && isOffered(config, agent, 'LSP') ? ['In the editor also: LSP'] : []),
    ...(hasPlans && isOffered(config, agent, 'ExitPlanMode')
      ? ['As the main conversation in plan mode also: ExitPlanMode']
      : []),
  ];
}

/** A tool with the rules that narrow it. */
export function toolText({ tools = [] }: Agent, name: string): string {
  const rules = tools.filter((rule) => parseRule(rule)?.tool === name);
  return rules.length > 0 && !rules.includes(name) ? rules.join(', ') : name;
}

export function isForMemory(config: Config, agent: Agent, name: string): boolean {
  return /^(Read|Write|Edit)$/.test(name) && !isOffered(config, agent, name);
}

/** The MCP tools that it asks for. What a server has is known only once it has started. */
export function serverTools(config: Config, agent: Agent): string[] {
  const servers = [...config.servers().byName.keys(), ...agent.mcpServers.map(({ name }) => name)];
  const rules = agent.tools ?? servers.map((name) => `mcp__${toolSafeName(name)}__*`);
  return [...new Set(rules)].filter((rule) => rule.startsWith('mcp__') && isOffered(config, agent, rule));
}

/** Whether a hook of the settings can fire for an agent with these tools. */
export function concerns({ event, matcher = '' }: Hook, agent: Agent, tools: readonly string[]): boolean {
  const matches = (name: string): boolean => attempt(() => compileMatcher(matcher)?.(name)) ?? true;
  const subject = hookEvent(event)?.matches;
  if (subject === 'agent_type') return matches(agent.name);
  if (subject !== 'tool_name') return true;
  const mayBeRemote = matcher.includes('mcp__') && tools.some((name) => name.startsWith('mcp__'));
  return mayBeRemote || tools.some((name) => matches(name) || (name === 'Agent' && matches('Task')));
}

export function hookText(hook: Hook, isOwn: boolean): string {
  const { event, matcher, action } = hook;
  const when = CHAT_EVENTS.test(event) && !(isOwn && event === 'Stop') ? 'As the main conversation, ' : '';
  const work = action.type === 'command' || action.type === 'http' ? hookLabel(hook) : action.type;
  return `${when}${event}${matcher ? ` on ${matcher}` : ''}: ${headline(work)}`;
}
