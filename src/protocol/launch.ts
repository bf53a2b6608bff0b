import type { Effort } from './choices.ts';
import type { Content } from './wire.ts';

/** How a run hands in its result, when not as prose. A valid report ends the run with no further request. */
export type Report =
  /** Without `hasCode`, Deputy adds the project's changes to the task. */
  | { readonly kind: 'findings'; readonly hasCode?: boolean }
  | { readonly kind: 'json'; readonly schema: Record<string, unknown> };

/** A task for a subagent. */
export interface Launch {
  readonly agent: string;
  readonly task: Content;
  readonly title?: string;
  readonly model?: string;
  readonly effort?: Effort;
  readonly background?: boolean;
  readonly isolation?: 'worktree';
  /** Work in the worktree of this earlier run. */
  readonly worktreeOf?: string;
  /** By default `code-reviewer` reports findings, and any other agent answers in prose. Null asks for prose. */
  readonly report?: Report | null;
}

/** Runs that code leads, with no model of their own: a review in several parts, a workflow, and a suite of tests. */
export type OrchestratedKind = 'review' | 'workflow' | 'eval';

/** The key of the `step` event whose value replaces the plan that an orchestrated run began with. */
export const REVISED_PLAN = 'revised-plan';
