// How a command hook is started: its command line and its environment.

import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Hook, HookAction } from '../config/hooks/hook.ts';
import { exportedVariables, fillVariables, type Variables } from '../config/plugins.ts';
import { environmentScript } from '../context/environment.ts';
import type { RunContext } from '../context/run-context.ts';
import { isInside, slashed } from '../system/paths.ts';
import type { Environment } from '../system/workspace.ts';

/** Windows allows 32,767 characters for a variable, and Linux 128 KB. */
const MAX_VARIABLE_LENGTH = 30_000;
const VARIABLE = /(?<!\\)\$(?:\{([\w.-]+)\}|(CLAUDE_\w+))/g;
/** A path below `.claude` that starts from the working folder. */
const RELATIVE =
  /(?<=^|[\s"'=;&|(])(?:\.\/|\$\{?PWD\}?\/|\$\((?:pwd|git rev-parse --show-toplevel)\)\/)?(\.claude\/[^\s"'`;&|<>()$*]+)/g;

export function programOf(
  { command, args }: Extract<HookAction, { type: 'command' }>,
  hook: Hook,
  context: RunContext,
): { command: string } | { file: string; args: string[] } {
  const project = projectOf(hook, context);
  const variables: Variables = { ...hook.plugin?.variables, CLAUDE_PROJECT_DIR: slashed(project) };
  // A worktree lacks ignored files, and `.claude` is often ignored.
  const inCheckout = (path: string): string | undefined =>
    !existsSync(join(context.cwd, path)) && existsSync(join(project, path)) ? slashed(join(project, path)) : undefined;
  if (args) {
    const fill = (word: string): string =>
      fillVariables(word, variables).replace(RELATIVE, (written, path: string) => inCheckout(path) ?? written);
    return { file: fill(command), args: args.map(fill) };
  }
  const valueOf = (name: string): string | undefined => (Object.hasOwn(variables, name) ? variables[name] : undefined);
  return { command: substitute(substitute(command, RELATIVE, inCheckout), VARIABLE, valueOf) };
}

export function environmentOf(
  hook: Hook,
  payload: Readonly<Record<string, unknown>>,
  context: RunContext,
): Environment {
  const data = hook.plugin?.variables.CLAUDE_PLUGIN_DATA;
  if (data) mkdirSync(data, { recursive: true });
  return {
    ...context.environment(),
    CLAUDE_ENV_FILE:
      payload.hook_event_name === 'SessionStart'
        ? slashed(environmentScript(context.workspace, context.id))
        : undefined,
    ...(hook.plugin && exportedVariables(hook.plugin)),
    CLAUDE_PROJECT_DIR: projectOf(hook, context),
    ...(typeof payload.subagent_result === 'string' && {
      CLAUDE_SUBAGENT_NAME: String(payload.agent_type),
      CLAUDE_SUBAGENT_RESULT: payload.subagent_result.slice(0, MAX_VARIABLE_LENGTH).replaceAll('\0', ''),
    }),
  };
}

function projectOf({ file }: Hook, context: RunContext): string {
  const { workspace, projectFolders } = context.config();
  return projectFolders.find((folder) => file && isInside(join(folder, '.claude'), file)) ?? workspace.root;
}

/** Puts values into a shell command, each quoted for its place, so that a folder with a space in its name works. */
function substitute(command: string, pattern: RegExp, valueOf: (name: string) => string | undefined): string {
  let result = '';
  let from = 0;
  for (const { 0: written, 1: first, 2: second = '', index } of command.matchAll(pattern)) {
    const value = valueOf(first ?? second);
    if (value === undefined) continue;
    const quote = openQuote(command.slice(0, index));
    const quoted = /^[\w./:@+-]+$/.test(value) ? value : `${quote}'${value.replaceAll("'", `'\\''`)}'${quote}`;
    result += command.slice(from, index) + quoted;
    from = index + written.length;
  }
  return result + command.slice(from);
}

/** The quote that is open at the end of a piece of shell code. Quoting starts afresh inside `$( )`. */
function openQuote(code: string): string {
  const open: string[] = [];
  for (const [mark] of code.matchAll(/\\.|\$\(|["'()]/gs)) {
    const last = open.at(-1);
    if (last === "'" ? mark.endsWith("'") : mark === (last === '"' ? '"' : ')')) open.pop();
    else if (last !== "'" && (mark === '$(' || (last !== '"' && /^["'(]$/.test(mark)))) open.push(mark);
  }
  return /^["']$/.exec(open.at(-1) ?? '')?.[0] ?? '';
}
