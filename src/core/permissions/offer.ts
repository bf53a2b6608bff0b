import type { Agent } from '../config/agents/agent.ts';
import { agentNameOf } from '../config/agents/discover.ts';
import type { Config } from '../config/config.ts';
import { shortForms } from '../config/names.ts';
import { namesTool } from '../config/rules.ts';
import type { Access } from './access.ts';
import { limitOnNamed } from './named.ts';
import { rulesInForce } from './policy.ts';

/** Whether the model is told of a tool: the agent lists it, and no rule denies all of its calls. */
export function isOffered(config: Config, agent: Agent, toolName: string): boolean {
  const { scope, deny } = rulesInForce(config, agent);
  if (deny.some((rule) => rule.spec === undefined && namesTool(rule, toolName))) return false;
  return !scope || scope.rules.some((rule) => namesTool(rule, toolName));
}

export function mayDelegateTo(config: Config, agent: Agent, name: string): boolean {
  return limitOnNamed('Agent', agentAccess(config, agent, name), rulesInForce(config, agent)).decision !== 'deny';
}

/** Rules judge the agent that a name stands for, however the call and the rule each write it. */
export function agentAccess(config: Config, caller: Agent, written: string): Extract<Access, { kind: 'agent' }> {
  const name = agentNameOf(config, written, caller.name);
  return { kind: 'agent', name, aliases: shortForms(name, config.agentsByName().keys(), caller.name) };
}
