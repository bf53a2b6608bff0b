import type { Command, Update } from '../../protocol/commands.ts';
import type { RunEvent } from '../../protocol/events.ts';
import type { Prompt } from '../../protocol/prompts.ts';
import type { RunTree } from '../../protocol/tree.ts';
import type { Workspace } from '../workspace.ts';

export interface Limits {
  /** For a new conversation, children included. */
  readonly budgetUsd: number;
  /** Subagents of one conversation that work at the same time. */
  readonly concurrency: number;
  /** Levels of subagents below the main conversation. */
  readonly depth: number;
  /** Further tries of a request before its run pauses. */
  readonly retries: number;
}

export const DEFAULT_LIMITS: Limits = { budgetUsd: 10, concurrency: 16, depth: 2, retries: 10 };

/** The orchestrator, as the front ends see it. */
export interface Engine {
  readonly workspace: Workspace;
  /** Gives the id of the run concerned, as soon as the command is taken. Throws a UserError when it is not. */
  send(command: Command): Promise<string>;
  /** Gives a function that ends the subscription. */
  subscribe(listener: (update: Update) => void): () => void;
  /** Waits until the run and its descendants have ended or paused. */
  settled(runId: string): Promise<RunTree>;
  /** The project's conversations, newest first, those of other processes included. */
  conversations(): RunTree[];
  tree(runId: string): RunTree;
  events(runId: string): RunEvent[];
  /** The body of the request that the `request` event at this index of the journal stands for. */
  request(runId: string, index: number): unknown;
  prompts(): Prompt[];
  /** Pauses what is live and ends its processes, as the window closes. */
  close(): Promise<void>;
}
