import type { Color, Effort, PermissionMode } from '../../../protocol/choices.ts';
import type { Hook } from '../hooks/hook.ts';

export type AgentSource = 'managed' | 'cli' | 'project' | 'user' | 'plugin' | 'built-in';

/** A configured server by its name, or one that the agent defines inline. */
export interface McpServerUse {
  readonly name: string;
  readonly inline?: unknown;
}

/** An agent that can run, with every field understood and in its usual spelling. */
export interface Agent {
  readonly name: string;
  readonly description: string;
  readonly prompt: string;
  readonly source: AgentSource;
  /** The agent or settings file that defines it. */
  readonly file?: string;
  /** Changes whenever the definition does. */
  readonly hash: string;
  /** Rules such as `Read` or `Bash(git diff:*)`. Absent means every tool. */
  readonly tools?: readonly string[];
  readonly disallowedTools: readonly string[];
  /** Absent means the parent's. */
  readonly model?: string;
  readonly effort?: Effort;
  readonly permissionMode?: PermissionMode;
  readonly maxTurns?: number;
  readonly skills: readonly string[];
  readonly mcpServers: readonly McpServerUse[];
  readonly hooks: readonly Hook[];
  readonly memory?: 'user' | 'project' | 'local';
  readonly background?: boolean;
  readonly omitClaudeMd?: boolean;
  readonly isolation?: 'worktree';
  readonly color?: Color;
  readonly initialPrompt?: string;
  readonly autoCompactWindow?: number;
  readonly cacheTtl?: '5m' | '1h';
  readonly maxBudgetUsd?: number;
}

/** A file or settings entry that was found, whatever became of it. */
export interface AgentEntry {
  readonly name: string;
  readonly description: string;
  readonly source: AgentSource;
  readonly file?: string;
  readonly status: 'active' | 'shadowed' | 'broken' | 'ignored';
  readonly reason?: string;
  /** Present when active or shadowed. */
  readonly agent?: Agent;
  /** Where its name stands in `file`. */
  readonly offset?: number;
  /** It is an entry of `namedSubagents`. */
  readonly inSettings?: true;
}
