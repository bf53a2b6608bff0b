// Commands in, updates out: all that passes between a front end and the engine.
import type { PermissionMode } from './choices.ts';
import type { Configuration, RunEvent } from './events.ts';
import type { Launch, OrchestratedKind } from './launch.ts';
import type { Answer, Prompt } from './prompts.ts';
import type { RunSummary } from './summary.ts';
import type { Content } from './wire.ts';

/** Each of these begins a conversation. */
export type StartCommand = {
  readonly mode?: PermissionMode;
  readonly maxTurns?: number;
  readonly isolation?: 'worktree';
} & (
  | { readonly type: 'chat'; readonly content: Content; readonly agent?: string; readonly model?: string }
  | ({ readonly type: 'launch' } & Launch)
  | {
      readonly type: 'orchestrate';
      readonly kind: OrchestratedKind;
      readonly name: string;
      readonly title: string;
      readonly plan: unknown;
      /** For children that name no model of their own. */
      readonly model?: string;
    }
);

export interface MessageOptions {
  readonly maxTurns?: number;
  /** The children of a chat that get the message, or none for its model. By default, mentioned agents still at work. */
  readonly to?: readonly string[];
}

export type RunCommand = { readonly runId: string } & (
  | /** Steers a live run, or resumes any other. In a chat, leading @-mentions start those agents. */
  ({ readonly type: 'message'; readonly content: Content } & MessageOptions)
  /** A workflow goes on with `plan`, if one is given, and keeps the work that the change does not affect. */
  | { readonly type: 'resume'; readonly maxTurns?: number; readonly plan?: unknown }
  /** Ends the run and its descendants. */
  | { readonly type: 'stop' }
  | ({ readonly type: 'configure' } & Configuration)
  /** Tells a run that lacked permission in the background to try again where it can ask. */
  | { readonly type: 'retryInForeground' }
  /** Raises the budget that paused the run, and resumes. */
  | { readonly type: 'extendBudget'; readonly addUsd: number }
  | { readonly type: 'answer'; readonly promptId: string; readonly answer: Answer }
  /** Removes a whole conversation from disk. */
  | { readonly type: 'delete' }
);

export type Command = StartCommand | RunCommand;

export type Update =
  /** `index` is the event's place in its journal, and `summary` the run after it. */
  | { readonly type: 'event'; readonly index: number; readonly event: RunEvent; readonly summary: RunSummary }
  /** Part of a reply on its way. The run's next `request`, `reply`, `retry` or `outcome` event replaces all parts. */
  | { readonly type: 'delta'; readonly runId: string; readonly kind: 'text' | 'thinking'; readonly text: string }
  /** Part of a running tool's output. Its `tool_result` event replaces all parts. */
  | { readonly type: 'output'; readonly runId: string; readonly callId: string; readonly text: string }
  /** All that wait for an answer now. */
  | { readonly type: 'prompts'; readonly prompts: readonly Prompt[] }
  | { readonly type: 'deleted'; readonly runId: string };
