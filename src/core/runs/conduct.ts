import type { Outcome, ToolResult } from '../../protocol/events.ts';
import type { Launch } from '../../protocol/launch.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import type { RunScope } from '../scope.ts';

/**
 * What code that leads a run can do. After a pause or a crash that code runs again from its start, and work under a
 * key that was used before gives its stored result. An error that one of these throws must be let through.
 */
export interface Conduct {
  readonly run: RunScope;
  /** Runs a subagent to its end. With `retry`, one that failed or was stopped before this resume gets another go. */
  launch(key: string, launch: Launch, options?: { readonly retry?: boolean }): Promise<RunSummary>;
  /** Does work whose JSON result is kept in the journal. */
  once<Value>(key: string, work: () => Promise<Value>): Promise<Value>;
  /** Runs a shell command behind the permission rules and hooks, in an earlier run's worktree if one is named. */
  shell(command: string, options?: { readonly worktreeOf?: string; readonly timeoutMs?: number }): Promise<ToolResult>;
  /** Shows a large fan-out to the user, once. Gives false when they decline; a model that they pick is applied. */
  preview(launches: readonly Pick<Launch, 'agent' | 'model'>[]): Promise<boolean>;
}

export type Conductor = (plan: unknown, conduct: Conduct) => Promise<Outcome>;
