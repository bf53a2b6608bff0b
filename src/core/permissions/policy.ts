import type { PermissionMode } from '../../protocol/choices.ts';
import type { Agent } from '../config/agents/agent.ts';
import type { Config } from '../config/config.ts';
import { parseRule, type Rule, rulesFrom } from '../config/rules.ts';
import type { SandboxSettings } from '../config/settings/sandbox.ts';
import { type Mirror, shownPath } from '../system/paths.ts';
import type { Workspace } from '../system/workspace.ts';

export interface Rules {
  /** The agent's `tools`, which limit and never approve. Absent means every tool. */
  readonly scope: { readonly rules: readonly Rule[]; readonly origin: string } | undefined;
  readonly allow: readonly Rule[];
  readonly ask: readonly Rule[];
  /** The settings' deny rules and the agent's `disallowedTools`. */
  readonly deny: readonly Rule[];
}

/** What a rule's path pattern is measured from. */
export interface Anchors {
  readonly workspace: Workspace;
  /** Rules are written for the main checkout, and hold for the same files in a worktree. */
  readonly mirror?: Mirror;
}

/** Everything that a call is judged by. Folders have their links resolved. */
export interface Policy extends Rules, Anchors {
  readonly mode: PermissionMode;
  readonly cwd: string;
  /** Where the run works. */
  readonly folders: readonly string[];
  readonly memoryDir?: string;
  /** Further folders that may be read. It is called only for a path outside `folders`. */
  readable(): readonly string[];
  /** The files that the run's hooks and servers start, which run outside any sandbox. */
  scripts?(): readonly string[];
  /** Present for a command of a run that has a sandbox. */
  readonly sandbox?: SandboxSettings;
  /** The sandbox will hold the command to the path rules, so files that cannot be known beforehand do not matter. */
  readonly isConfined?: boolean;
}

const agentRules = new WeakMap<Workspace, WeakMap<Agent, Pick<Rules, 'scope' | 'deny'>>>();

/** The rules in force now. Their objects last while their files do, so what is compiled from them can be kept. */
export function rulesInForce({ workspace, settings }: Config, agent?: Agent): Rules {
  const { allow, ask, deny } = settings();
  if (!agent) return { scope: undefined, allow, ask, deny };
  const known = agentRules.get(workspace) ?? new WeakMap<Agent, Pick<Rules, 'scope' | 'deny'>>();
  const own = known.get(agent) ?? limitsOf(workspace, agent);
  agentRules.set(workspace, known.set(agent, own));
  return { scope: own.scope, allow, ask, deny: [...deny, ...own.deny] };
}

function limitsOf(workspace: Workspace, agent: Agent): Pick<Rules, 'scope' | 'deny'> {
  const file = agent.file ? shownPath(workspace.root, agent.file) : `the agent ${agent.name}`;
  const origin = `the tools of ${file}`;
  const denied = rulesFrom(agent.disallowedTools, `the disallowedTools of ${file}`, workspace.root);
  // An agent that has Agent also gets SendMessage and TaskStop.
  const delegates = agent.tools?.some((text) => parseRule(text)?.tool === 'Agent');
  const tools = agent.tools && [...agent.tools, ...(delegates ? ['SendMessage', 'TaskStop'] : [])];
  return {
    scope: tools && { rules: rulesFrom(tools, origin, workspace.root), origin },
    deny: denied.map((rule) => ({ ...rule, ofAgent: true })),
  };
}
