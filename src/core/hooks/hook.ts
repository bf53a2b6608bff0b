export type HookAction =
  | { readonly type: 'command'; readonly command: string; readonly args?: readonly string[] }
  | {
      readonly type: 'http';
      readonly url: string;
      readonly headers?: Readonly<Record<string, string>>;
      /** The variables that `$NAME` in a header may stand for. */
      readonly allowedEnvVars?: readonly string[];
    }
  | { readonly type: 'prompt'; readonly prompt: string; readonly model?: string }
  /** A type that Claude Code has and Deputy cannot run. */
  | { readonly type: 'unsupported'; readonly name: string };

/** One handler, with the event and matcher that it was listed under. */
export interface Hook {
  readonly event: string;
  readonly matcher?: string;
  readonly action: HookAction;
  /** Written as `{matcher, command}`. On SubagentStop that makes it a quality gate. */
  readonly flat: boolean;
  readonly timeoutSeconds: number;
  /** A permission rule that the call must match. */
  readonly if?: string;
  readonly async?: boolean;
  readonly blockOnFailure?: boolean;
  /** The settings or agent file. */
  readonly file?: string;
}

/** What all the hooks of one event said together. */
export interface HookOutcome {
  /** The reason of exit status 2 or `decision: "block"`. */
  readonly block?: string;
  /** The reason of a quality gate that rejected the result. */
  readonly gate?: string;
  /** Why a SubagentStop hook could not give a verdict. */
  readonly unverified?: string;
  /** The reason of `continue: false`, which ends the run. */
  readonly halt?: string;
  /** Text for the model. */
  readonly context: readonly string[];
  readonly updatedResult?: string;
  readonly updatedInput?: unknown;
  readonly permission?: { readonly decision: 'allow' | 'ask' | 'deny'; readonly reason: string };
}
