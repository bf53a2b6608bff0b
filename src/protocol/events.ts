// What a journal holds, one event a line. Users keep these files: add optional fields freely, but a change of
// meaning needs a new JOURNAL_VERSION and a migration.
import type { Api, Color, Effort, PermissionMode } from './choices.ts';
import type { Finding, ReviewNotes } from './findings.ts';
import type { OrchestratedKind, Report } from './launch.ts';
import type { TestSetup } from './test-setup.ts';
import type { Spend } from './usage.ts';
import type { Block, Content, InputBlock, ToolSpec } from './wire.ts';

export const JOURNAL_VERSION = 1;

export type LiveStatus = 'queued' | 'running' | 'waiting';
export type EndStatus = 'completed' | 'partial' | 'failed' | 'cancelled';
export type RunStatus = LiveStatus | 'paused' | EndStatus;

export type RunKind = 'chat' | 'agent' | OrchestratedKind;
export type ModelSource = 'environment' | 'call' | 'agent' | 'parent' | 'user' | 'default';

/** What the command line adds to the settings files. */
export interface Overrides {
  /** The JSON of `--agents`. */
  readonly agents?: string;
  readonly allow: readonly string[];
  readonly deny: readonly string[];
  /** False under `--no-project-config`. */
  readonly projectConfig: boolean;
  /** Under `--config-from`, the copies that stand for the project's folders, nearest first. */
  readonly configFolders?: readonly string[];
  /** Under `--batch`, the runs' own requests go through the Message Batches API. */
  readonly batch?: boolean;
}

/** What a run hands back. */
export interface Product extends ReviewNotes {
  readonly result: string;
  readonly findings?: readonly Finding[];
  /** The validated value of a JSON report. */
  readonly output?: unknown;
}

export interface Outcome extends Partial<Product> {
  readonly status: EndStatus | 'paused';
  /** Why it did not complete, with the next step. */
  readonly reason?: string;
  /** `rejected` is by a hook. `setup` is a wrong key, address or model. `loop` is a model that repeats itself. */
  readonly cause?: 'budget' | 'api' | 'loop' | 'restart' | 'setup' | 'rejected';
  /** A hook rejected the result, or could not check it. */
  readonly caveat?: string;
  /** False when the caveat is only a remark of a hook that accepted the result. */
  readonly rejected?: boolean;
}

/** Which result of a child its parent has received. A child that is resumed finishes again, so `end` counts from 1. */
export interface Delivery {
  readonly runId: string;
  readonly end: number;
}

export interface Todo {
  readonly content: string;
  readonly status: 'pending' | 'in_progress' | 'completed';
  readonly activeForm: string;
  /** The rest is set by the Task tools. */
  readonly id?: string;
  readonly description?: string;
  readonly owner?: string;
  readonly blockedBy?: readonly string[];
  readonly metadata?: Readonly<Record<string, unknown>>;
}

/** The first and the last line, from 1. */
export type LineRange = readonly [number, number];

/** What the views know of a tool's work, and the model is not told. Hashes are SHA-256 of a file's content. */
export type ToolDetails =
  /** `unread` are the lines that the model was not shown whole. */
  | { readonly kind: 'read'; readonly path: string; readonly hash: string; readonly unread?: readonly LineRange[] }
  | {
      readonly kind: 'change';
      readonly path: string;
      /** Both name stored blobs. `before` is null for a new file. */
      readonly before: string | null;
      readonly after: string;
      readonly patch: string;
      readonly unread?: readonly LineRange[];
    }
  /** `command` is its first line, and is absent in journals of Deputy 0.1. */
  | {
      readonly kind: 'shell';
      readonly command?: string;
      readonly exitCode: number | null;
      readonly outputFile?: string;
    }
  | { readonly kind: 'todos'; readonly todos: readonly Todo[] };

/** A file before and after a call, each side a stored blob or null for no file. File tools record no mode. */
export interface FileChange {
  readonly path: string;
  readonly before: { readonly hash: string; readonly mode?: number | 'link' } | null;
  readonly after: FileChange['before'];
  /** It changed while a command ran that does not name it, so somebody else may have changed it. */
  readonly unnamed?: boolean;
}

/** What a call changed besides the file in its details. */
export interface FilesChanged {
  readonly files: readonly FileChange[];
  /** The folders that it made. */
  readonly folders: readonly string[];
  /** Changed files that were too large to store, or a folder with too many files to watch. */
  readonly missed: readonly string[];
}

export interface ToolResult {
  readonly content: Content;
  readonly isError?: boolean;
  readonly details?: ToolDetails;
  /** Ends the run with this, and no further request. */
  readonly product?: Product;
  readonly delivers?: Delivery;
}

export interface WorktreeState {
  /** The run that it was made for. Children and later steps share it. */
  readonly ownerId: string;
  readonly path: string;
  readonly branch: string;
  /** Known once the run has ended. Empty means that the worktree was removed. */
  readonly changedFiles?: readonly string[];
}

/** The part of a request that may differ from one to the next. */
export interface RequestSettings {
  readonly model: string;
  readonly maxTokens: number;
  readonly thinking: boolean;
  readonly effort?: Effort;
  /** Absent where the server has no prompt cache. */
  readonly cacheTtl?: '5m' | '1h';
}

export interface ServerRecord {
  /** The server's address, or `vscode` for the editor's models. */
  readonly id: string;
  /** Absent for the Messages API. */
  readonly api?: Api;
}

/** Where a run's requests go: the default provider, and the named ones. It holds no key. */
export interface ProviderRecord extends ServerRecord {
  /** The model for each alias. */
  readonly aliases: Readonly<Record<string, string>>;
  /** A model `NAME/ID` runs on one of these. */
  readonly named?: Readonly<Record<string, ServerRecord>>;
}

/** What a command or skill puts in force. All but its hooks end with the user's next message to the chat. */
export interface SkillUse {
  readonly name: string;
  readonly allow?: readonly string[];
  readonly deny?: readonly string[];
  readonly model?: string;
  readonly effort?: Effort;
  readonly hasHooks?: true;
}

export interface Started {
  readonly type: 'started';
  readonly version: number;
  readonly id: string;
  readonly kind: RunKind;
  readonly agent: string;
  /** The start of the hash of the agent's definition. Absent in journals of Deputy 0.1. */
  readonly agentVersion?: string;
  /** A chat that is held as that agent, and not as Deputy itself. */
  readonly asAgent?: boolean;
  readonly title: string;
  readonly parentId?: string;
  /** Names the run among its parent's children: the tool call's id, or a workflow step. */
  readonly key?: string;
  /** The user started it with an @-mention, so its report causes no request of its parent's. */
  readonly direct?: boolean;
  /** It began while the reply with its Agent call was streaming. It only reads until that call has adopted it. */
  readonly earlyStart?: 'pending' | 'adopted' | 'dropped';
  /** The commands and skills in force for it and its descendants. */
  readonly skills?: readonly SkillUse[];
  readonly color?: Color;
  /** Absent in journals of Deputy 0.1. */
  readonly provider?: ProviderRecord;
  /** The model's id. Empty for an orchestrated run that names none. */
  readonly model: string;
  /** The alias or id that was asked for. A resume looks it up again, so that a corrected alias takes effect. */
  readonly modelName?: string;
  readonly modelSource: ModelSource;
  readonly effort?: Effort;
  /** The mode that the user chose, if any. */
  readonly mode?: PermissionMode;
  readonly background: boolean;
  /** The run whose worktree it works in, which may be itself. */
  readonly worktreeOf?: string;
  readonly report?: Report;
  readonly maxTurns?: number;
  /** For the run and its descendants together. */
  readonly budgetUsd?: number;
  /** On a conversation's first run. Its limits hold when the conversation is resumed. */
  readonly overrides?: Overrides;
  /** What an orchestrated run carries out. */
  readonly plan?: unknown;
  /** Present in an attempt at a test case, and in its descendants. */
  readonly test?: TestSetup;
}

export interface Configuration {
  readonly title?: string;
  readonly model?: string;
  readonly mode?: PermissionMode;
  readonly background?: boolean;
  readonly budgetUsd?: number;
}

/** A request that is in a batch. */
export interface BatchedRequest extends Pick<RequestSettings, 'model' | 'maxTokens'> {
  readonly id: string;
  /** The most that it can cost. */
  readonly usd: number;
  /** Absent until the server has answered. The time and the count of requests then help to find the batch. */
  readonly batchId?: string;
  readonly sentAt: number;
  readonly size: number;
}

export type NewEvent =
  | Started
  /** The system prompt and tools, frozen before the first request. */
  | {
      readonly type: 'prepared';
      readonly system: readonly string[];
      readonly tools: readonly ToolSpec[];
      /** The agents that the system prompt lists, a line each. */
      readonly roster: readonly string[];
      /** The tools whose definitions the model gets only when it looks them up. */
      readonly deferred?: readonly string[];
    }
  /** Input for the model. It joins the history at the next request. */
  | {
      readonly type: 'message';
      /** `note` is Deputy's own word to the model; `parent` is the task or a message from the delegating run. */
      readonly from: 'user' | 'parent' | 'child' | 'hook' | 'note';
      readonly content: readonly InputBlock[];
      /** It waits for the next request and does not cause one. */
      readonly quiet?: boolean;
      /** The children that a user's message was passed on to. */
      readonly to?: readonly string[];
      readonly delivers?: Delivery;
      /** The command or skill whose text this is. */
      readonly skill?: SkillUse;
      /** The agents that the model knows of from here on. */
      readonly roster?: readonly string[];
    }
  /** `reserved` is charged if the process dies before the reply, since the server bills the request all the same. */
  | ({ readonly type: 'request'; readonly reserved?: Spend } & RequestSettings)
  /** The same for a request beside the history. */
  | { readonly type: 'side_request'; readonly reserved: Spend }
  /** The last request is in a batch, from which a resume collects its reply. Without `batched`, it has failed there. */
  | { readonly type: 'batched'; readonly batched?: BatchedRequest }
  | ({
      readonly type: 'reply';
      readonly content: readonly Block[];
      readonly stopReason: string;
      /** Cut off, interrupted or refused: paid for and shown, but kept out of the history. */
      readonly discarded?: boolean;
    } & Spend)
  /** Written before the tool runs, so that a crash never makes it run twice. */
  | { readonly type: 'tool_started'; readonly callId: string }
  | ({ readonly type: 'tool_result'; readonly callId: string } & ToolResult)
  | {
      readonly type: 'permission';
      readonly callId: string;
      readonly decision: 'allow' | 'deny';
      readonly by: 'rule' | 'mode' | 'user' | 'hook' | 'model' | 'sandbox' | 'nobody';
      /** Names the rule and its file. */
      readonly reason: string;
      /** For the run's facts: the call, the rules that would allow it, and whether it was known to change a file. */
      readonly refused?: { readonly call: string; readonly rules: readonly string[]; readonly isChange: boolean };
    }
  /** Allow rules that the user gave this run. On a conversation's first run they hold for all its runs. */
  | { readonly type: 'granted'; readonly rules: readonly string[] }
  | {
      readonly type: 'hook';
      readonly event: string;
      /** Its command, address or prompt. */
      readonly hook: string;
      readonly callId?: string;
      readonly verdict: 'pass' | 'allow' | 'ask' | 'block' | 'error';
      readonly message?: string;
      readonly durationMs: number;
    }
  | { readonly type: 'retry'; readonly attempt: number; readonly delayMs: number; readonly reason: string }
  /** A cost with no reply in the history: a broken stream, a summary, a search, a judgement. */
  | ({ readonly type: 'spent'; readonly purpose: string } & Spend)
  | { readonly type: 'compacted'; readonly summary: string; readonly tokensBefore: number }
  | ({ readonly type: 'files_changed' } & FilesChanged)
  | { readonly type: 'thinking_dropped' }
  /** The server refused images or PDFs, so notes replace those of the latest message, or all of them. */
  | { readonly type: 'media_dropped'; readonly from: 'latest' | 'all'; readonly reason: string }
  /** For the user. The model does not see it. */
  | { readonly type: 'notice'; readonly level: 'info' | 'warning'; readonly text: string }
  | ({ readonly type: 'configured' } & Configuration & Partial<Pick<Started, 'provider' | 'modelName' | 'modelSource'>>)
  | ({ readonly type: 'worktree' } & WorktreeState)
  /** Whether the run got the sandbox that it wanted. */
  | { readonly type: 'sandbox'; readonly isOn: boolean }
  | { readonly type: 'early_start'; readonly state: 'adopted' | 'dropped' }
  /** An orchestrated run's finished piece of work, which a resume does not repeat. */
  | { readonly type: 'step'; readonly key: string; readonly value: unknown }
  | { readonly type: 'status'; readonly status: LiveStatus }
  | ({ readonly type: 'outcome' } & Outcome);

/** `at` is in milliseconds since 1970. */
export type RunEvent = NewEvent & { readonly at: number };
export type EventOf<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }>;
