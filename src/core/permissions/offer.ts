import type { Agent } from '../definitions/agent.ts';
import type { Workspace } from '../workspace.ts';
import { limitOnNamed } from './named.ts';
import { rulesInForce } from './policy.ts';
import { namesTool } from './rule.ts';

/** Whether the model is told of a tool: the agent lists it, and no rule denies all of its calls. */
export function isOffered(workspace: Workspace, agent: Agent, toolName: string): boolean {
  const { scope, deny } = rulesInForce(workspace, agent);
  if (deny.some((rule) => rule.spec === undefined && namesTool(rule, toolName))) return false;
  return !scope || scope.rules.some((rule) => namesTool(rule, toolName));
}

export function mayDelegateTo(workspace: Workspace, agent: Agent, name: string): boolean {
  return limitOnNamed('Agent', { kind: 'agent', name }, rulesInForce(workspace, agent)).decision !== 'deny';
}
