// All that passes between the chat and transcript pages and the extension. Pages import only types from here.
import * as z from 'zod';
import { PERMISSION_MODES } from './choices.ts';
import type { Update } from './commands.ts';
import type { RunEvent } from './events.ts';
import type { Answer, Prompt } from './prompts.ts';
import type { RunSummary } from './summary.ts';

const runId = z.string().min(1);
const words = z.array(z.string());

const answer = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('permission'),
    choice: z.enum(['once', 'conversation', 'always', 'refuse']),
    reason: z.string().optional(),
  }),
  z.object({ kind: z.literal('grants'), rules: words.readonly(), remember: z.boolean() }),
  z.object({ kind: z.literal('bypass'), allow: z.boolean() }),
  z.object({ kind: z.literal('questions'), answers: z.array(words.readonly()).readonly() }),
  z.object({
    kind: z.literal('plan'),
    mode: z.enum(['default', 'acceptEdits']).optional(),
    feedback: z.string().optional(),
  }),
  z.object({ kind: z.literal('fanOut'), proceed: z.boolean(), model: z.string().optional() }),
]) satisfies z.ZodType<Answer>;

const attachment = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('text'), name: z.string(), text: z.string() }),
  z.object({
    kind: z.literal('image'),
    name: z.string(),
    mediaType: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']),
    data: z.base64(),
  }),
]);
export type Attachment = z.infer<typeof attachment>;

/** What the pickers hold. Absent means the default, and an empty `agent` is Deputy's own. */
const choices = z.object({
  agent: z.string().optional(),
  model: z.string().optional(),
  mode: z.enum(PERMISSION_MODES).optional(),
  isolation: z.literal('worktree').optional(),
});
export type Choices = z.infer<typeof choices>;

/** The message being written, which moves with the chat between the side bar and a tab. */
const draft = z.object({ text: z.string(), attachments: z.array(attachment).readonly(), choices }).partial();
export type Draft = z.infer<typeof draft>;

const control = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['stop', 'resume', 'retryInForeground']), runId }),
  z.object({ type: z.literal('configure'), runId, background: z.boolean() }),

  z.object({ type: z.literal('answer'), runId, promptId: z.string(), answer }),
]);

/** The `deputy.*` commands that a page may run on a run. */
const runAction = z.enum([
  'openChat',
  'openTranscript',
  'openWorkflowRun',
  'retryWorkflowItem',
  'reviseWorkflow',
  'compareCandidates',
  'extendBudget',
  'setUpModel',
  'resumeWithModel',
  'reviewChanges',
  'applyChanges',
  'commitToBranch',
  'undoApply',
  'openWorktree',
  'discardChanges',
  'recoverChanges',
  'revertEdits',
  'saveAsTest',
]);
export type RunAction = z.infer<typeof runAction>;

const call = z.discriminatedUnion('type', [
  /** The handshake: the host posts nothing before it. `runId` is what the page showed before a reload. */
  z.object({ type: z.literal('ready'), runId: runId.optional() }),
  z.object({
    type: z.literal('send'),
    text: z.string(),
    attachments: z.array(attachment),
    choices,
    to: z.array(runId).optional(),
  }),
  z.object({ type: z.literal('draft'), draft }),
  z.object({ type: z.literal('control'), command: control }),
  z.object({ type: z.literal('act'), action: runAction, runId }),
  z.object({ type: z.literal('pick'), what: z.enum(['agent', 'model', 'mode']), choices }),
  z.object({ type: z.literal('defaults'), agent: z.string().optional() }),
  z.object({ type: z.literal('suggest'), source: z.enum(['agents', 'files', 'commands']), query: z.string() }),
  z.object({ type: z.literal('selection') }),
  z.object({ type: z.literal('openFile'), path: z.string(), line: z.int().positive().optional() }),
  z.object({ type: z.literal('openProposal'), promptId: z.string() }),
  z.object({ type: z.literal('openRequest'), runId, index: z.int().nonnegative() }),
  z.object({ type: z.literal('export'), markdown: z.string() }),
]);
export type Call = z.infer<typeof call>;
export type CallOf<Type extends Call['type']> = Extract<Call, { type: Type }>;

export const pageMessage = z.object({ id: z.int(), call });
export type PageMessage = z.infer<typeof pageMessage>;

export interface Suggestion {
  readonly kind: 'agent' | 'file' | 'command';
  readonly label: string;
  readonly detail: string;
  /** What a command takes after its name. */
  readonly hint?: string;
  /** Replaces the word being typed. */
  readonly insert: string;
}

interface Results {
  /** Absent when the user picked nothing. */
  pick: Choices | undefined;
  /** The model and mode that an agent gets when the user picks none. */
  defaults: Choices;
  suggest: readonly Suggestion[];
  selection: Attachment;
}
export type ResultOf<Type extends Call['type']> = Type extends keyof Results ? Results[Type] : unknown;

export type Part = Extract<Update, { type: 'delta' | 'output' }>;
/** What happens to the run that a page shows. */
export type Change = Part | { readonly type: 'event'; readonly event: RunEvent };

/** A prompt with the titles of the run that asks and of its conversation. */
export type TitledPrompt = Prompt & {
  readonly title: string;
  readonly conversation: Pick<RunSummary, 'id' | 'kind' | 'title'>;
};

/** What has become of a run's changes. Apply, Discard and Revert write to no journal, so a summary cannot tell. */
export interface ChangeState {
  readonly worktree?: {
    readonly status: 'kept' | 'applied' | 'discarded';
    /** The files that Apply would take now. */
    readonly pending: number;
  };
  /** The user's own files that it changed, and how many of those are as they were before. */
  readonly edits?: { readonly files: number; readonly reverted: number };
}

export type HostMessage =
  /** Replaces what the page shows. With no `runId` that is an empty chat, or the `problem` that kept the run away. */
  | { readonly type: 'show'; readonly root: string; readonly runId?: string; readonly problem?: string }
  /** `runs` holds those that changed among the shown run and its descendants. */
  | { readonly type: 'changes'; readonly runs: readonly RunSummary[]; readonly changes: readonly Change[] }
  /** The run's first events in full, in place of the abridged ones that came before. */
  | { readonly type: 'earlier'; readonly events: readonly RunEvent[] }
  | { readonly type: 'prompts'; readonly prompts: readonly TitledPrompt[] }
  /** By run id, for the shown run and its descendants. */
  | { readonly type: 'changeStates'; readonly states: Readonly<Record<string, ChangeState>> }
  | { readonly type: 'draft'; readonly draft: Draft }
  /** Why the page's message was not sent. */
  | { readonly type: 'refused'; readonly reason: string }
  /** Adds to the message box and puts the cursor there. */
  | { readonly type: 'compose'; readonly agent?: string; readonly text?: string; readonly attachment?: Attachment }
  | { readonly type: 'result'; readonly id: number; readonly value?: unknown; readonly failed?: boolean };
