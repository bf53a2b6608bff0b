import { matchRegExp } from '../../system/patterns.ts';
import type { Plugin } from '../plugins.ts';

export type HookAction =
  | { readonly type: 'command'; readonly command: string; readonly args?: readonly string[] }
  | {
      readonly type: 'http';
      readonly url: string;
      readonly headers?: Readonly<Record<string, string>>;
      /** The variables that `$NAME` in a header may stand for. */
      readonly allowedEnvVars?: readonly string[];
    }
  | { readonly type: 'prompt' | 'agent'; readonly prompt: string; readonly model?: string }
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
  readonly plugin?: Pick<Plugin, 'name' | 'variables'>;
}

const PLAIN_NAMES = /^[\p{L}\p{N}_\- |,]+$/u;

/** Gives a matcher as a test of a name, or undefined when it is an invalid regular expression. A slow test throws. */
export function compileMatcher(written = ''): ((name: string) => boolean) | undefined {
  // Full-width letters, and a full stop after a list of names, are slips of typing.
  const matcher = written.normalize('NFKC').replace(/^([\w |,]+[^\W_])\.$/, '$1');
  if (['', '*'].includes(matcher.trim())) return () => true;
  if (PLAIN_NAMES.test(matcher)) {
    // Letter case is ignored, so that a guard written for `bash` still fires for `Bash`.
    const names = matcher.split(/[|,]/).map((name) => name.trim().toLowerCase());
    return (name) => names.includes(name.toLowerCase());
  }
  try {
    const pattern = new RegExp(matcher);
    return (name) => matchRegExp(pattern, name) !== null;
  } catch {
    return undefined;
  }
}

/** Its command, address or prompt. */
export function hookLabel({ action }: Hook): string {
  switch (action.type) {
    case 'command':
      return [action.command, ...(action.args ?? [])].join(' ');
    case 'http':
      return action.url;
    case 'prompt':
    case 'agent':
      return action.prompt;
    case 'unsupported':
      return action.name;
  }
}
