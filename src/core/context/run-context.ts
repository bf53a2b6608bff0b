import { relative, resolve } from 'node:path';
import type { PermissionMode } from '../../protocol/choices.ts';
import type { NewEvent, SkillUse, WorktreeState } from '../../protocol/events.ts';
import type { Answers, Asks, PromptKind } from '../../protocol/prompts.ts';
import type { Block, Content } from '../../protocol/wire.ts';
import type { Agent } from '../config/agents/agent.ts';
import type { Config } from '../config/config.ts';
import type { ModelRequest } from '../model/provider.ts';
import type { Jobs } from '../system/jobs.ts';
import type { Mirror } from '../system/paths.ts';
import { resolveLinks } from '../system/paths.ts';
import type { ProcessScope } from '../system/process.ts';
import type { Environment, Workspace } from '../system/workspace.ts';
import type { Host } from './host.ts';
import type { Instructions } from './instructions.ts';

/** A single request beside a run's history, paid from its budget. */
export interface SideRequest {
  /** Shown in the transcript beside the cost. */
  readonly purpose: string;
  readonly model: string;
  readonly system: string;
  readonly content: Content;
  /** For the answer. Room for reasoning is added. */
  readonly maxTokens: number;
  readonly timeoutMs?: number;
  /** Tools that run on the server. */
  readonly tools?: ModelRequest['tools'];
}

/** The work of a hook of the type `agent`. */
export interface HookTask {
  readonly task: string;
  readonly title: string;
  readonly model: string;
  readonly timeoutMs: number;
}

/** What tools, hooks and permission checks know of the run that they serve. It lasts until the run ends or pauses. */
export interface RunContext {
  readonly id: string;
  readonly conversationId: string;
  /** False for a main conversation and for an orchestrated run. */
  readonly isSubagent: boolean;
  readonly workspace: Workspace;
  readonly host: Host;
  /** `workspace.root`, or its counterpart in the run's worktree. */
  readonly cwd: string;
  readonly worktree: WorktreeState | undefined;
  /** Set if the run began before its new worktree was there. Whatever uses `cwd` on disk waits for it first. */
  readonly checkingOut?: Promise<unknown>;
  readonly signal: AbortSignal;
  readonly journalPath: string;
  readonly conversationJournalPath: string;
  /** The conversation's folder for files that the run may read without asking, such as long output. */
  readonly outputDir: string;
  /** The conversation's store of file contents, for `journal/blobs.ts`. */
  readonly blobDir: string;

  /** What the run's commands and hooks leave running ends with the run. */
  readonly processes: ProcessScope;
  readonly jobs: Jobs;

  /** The conversation's configuration, as it was last read. */
  config(): Config;
  /** Reads the configuration again, so that a changed file takes effect. */
  refreshConfig(): void;
  /** The run's CLAUDE.md files and rules. Undefined for an agent that leaves them out. */
  instructions(): Instructions | undefined;
  /** The start of what the run was asked to do, the latest request first. */
  task(): string;
  /** The agent as its file is now. Throws a UserError when the file has become unusable. */
  agent(): Agent;
  mode(): PermissionMode;
  /** Whether the user chose the mode, so that what a file asks for does not count. */
  isModeChosen(): boolean;
  isBackground(): boolean;
  /** Whether somebody could answer a question now. */
  canAsk(): boolean;
  /** Allow rules that the user gave this run or its conversation. */
  grants(): readonly string[];
  /** The commands and skills in force for this run and those above it. */
  skills(): readonly SkillUse[];
  grant(rules: readonly string[], to: 'run' | 'conversation'): void;

  record(event: NewEvent): void;
  /**
   * Gives undefined when nobody can answer: with no terminal, or in the background (where only `grants` and `bypass`
   * are asked). `autoAnswer` is tried again after each other answer in the conversation, and may answer for the user.
   */
  ask<Kind extends PromptKind>(
    kind: Kind,
    ask: Asks[Kind],
    autoAnswer?: () => Answers[Kind] | undefined,
  ): Promise<Answers[Kind] | undefined>;
  askModel(consultation: SideRequest): Promise<readonly Block[]>;
  /** Runs a hook's subagent to its end, and gives what it reported. */
  runHookAgent(task: HookTask): Promise<unknown>;
  /** The environment of commands and hooks: that of the settings, with what SessionStart hooks have set. */
  environment(): Environment;
  /** Adds a note to the model's next request, such as that a background job has ended. */
  addNote(text: string): void;
  /** Registers clean-up, which runs however the run ends or pauses. */
  onEnd(cleanUp: () => void | Promise<void>): void;
}

export function mirrorOf({ workspace, worktree, cwd }: RunContext): Mirror | undefined {
  return (
    worktree && {
      worktree: resolveLinks(worktree.path),
      checkout: resolve(workspace.root, relative(cwd, worktree.path)),
    }
  );
}
