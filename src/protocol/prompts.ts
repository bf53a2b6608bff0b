// What a run asks the user. A waiting prompt is plain data, so any front end can list and answer it.

export interface Question {
  readonly question: string;
  readonly header: string;
  readonly options: readonly { readonly label: string; readonly description: string }[];
  readonly multiSelect: boolean;
}

export interface Asks {
  permission: {
    readonly tool: string;
    /** The whole command, path or address. */
    readonly subject: string;
    /** For a change to a file, the whole unified diff. */
    readonly diff?: string;
    /** The absolute path of that file. */
    readonly path?: string;
    /** The run whose worktree the call is made in. */
    readonly worktreeOf?: string;
    readonly reason: string;
    /** What `conversation` and `always` would allow. When empty, the call can be allowed only once. */
    readonly rules: readonly string[];
  };
  /** Rules that a run which cannot ask later may need. None is ticked for the user. */
  grants: { readonly task: string; readonly rules: readonly string[] };
  /** An agent file wants `bypassPermissions`. */
  bypass: { readonly agent: string; readonly file?: string };
  questions: { readonly questions: readonly Question[] };
  /** A chat wants to leave plan mode. The plan is Markdown. */
  plan: { readonly plan: string };
  fanOut: {
    readonly groups: readonly { readonly agent: string; readonly model: string; readonly count: number }[];
    /** What is left of the budget. */
    readonly maxCostUsd: number;
  };
}

export interface Answers {
  permission: { readonly choice: 'once' | 'conversation' | 'always' | 'refuse'; readonly reason?: string };
  grants: { readonly rules: readonly string[]; readonly remember: boolean };
  bypass: { readonly allow: boolean };
  /** For each question, the chosen labels or the user's own words. */
  questions: { readonly answers: readonly (readonly string[])[] };
  /** `mode` approves the plan, and is the mode to go on in. */
  plan: { readonly mode?: 'default' | 'acceptEdits'; readonly feedback?: string };
  /** `model` replaces the model of every agent. */
  fanOut: { readonly proceed: boolean; readonly model?: string };
}

export type PromptKind = keyof Asks;

export type Prompt = {
  readonly id: string;
  readonly runId: string;
  /** The agents from the conversation down to the one that asks. */
  readonly chain: readonly string[];
} & { [Kind in PromptKind]: { readonly kind: Kind } & Asks[Kind] }[PromptKind];

export type Answer = { [Kind in PromptKind]: { readonly kind: Kind } & Answers[Kind] }[PromptKind];
