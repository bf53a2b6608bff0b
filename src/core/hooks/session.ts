// The SessionStart hooks, and the variables that they hand on.

import { existsSync, rmSync } from 'node:fs';
import { headline } from '../../protocol/format.ts';
import { environmentScript, saveEnvironment } from '../context/environment.ts';
import type { RunContext } from '../context/run-context.ts';
import { runProcess } from '../system/process.ts';
import { CREDENTIALS } from '../system/workspace.ts';
import { fireHooks } from './fire.ts';

const SOURCE_TIMEOUT_MS = 60_000;
/** Prints the variables before and after the script, with an empty entry after each list. */
const SOURCE = String.raw`deputy_list() {
  [ -z "$MSYSTEM" ] || local PATH="$(cygpath -pw "$PATH")"
  for deputy_name in $(compgen -e); do printf '%s=%s\0' "$deputy_name" "${'$'}{!deputy_name}"; done; printf '\0'
}
deputy_list; . "$CLAUDE_ENV_FILE" >&2; set +eu; deputy_list`;
/** They belong to one shell, and not to the session. */
const OF_THE_SHELL = /^(_|SHLVL|PWD|OLDPWD|BASH_FUNC_.*)$/;

/** Gives what the hooks have to tell the model. */
export async function fireSessionStart(context: RunContext, source: 'startup' | 'resume' | 'compact'): Promise<string> {
  const script = environmentScript(context.workspace, context.id);
  try {
    const { additionalContext } = await fireHooks(context, 'SessionStart', { source });
    if (existsSync(script)) await loadVariables(context, script);
    return additionalContext.join('\n');
  } finally {
    rmSync(script, { force: true });
  }
}

/**
 * The script runs once, and only its variables are kept. So nvm costs no time at each command, and no function or
 * alias can make a command mean something else than what the permission rules saw.
 */
async function loadVariables(context: RunContext, script: string): Promise<void> {
  const { workspace, id, cwd, signal } = context;
  const env = { ...context.environment(), CLAUDE_ENV_FILE: script };
  const { stdout, stderr } = await runProcess({ command: SOURCE, cwd, env, signal, timeoutMs: SOURCE_TIMEOUT_MS });
  signal.throwIfAborted();
  const [before, after] = stdout.split('\0\0').filter(Boolean).map(variablesIn);
  if (!before || !after) {
    const text = `The script in CLAUDE_ENV_FILE did not finish, so it set no variables. ${headline(stderr, 300)}`;
    return context.record({ type: 'notice', level: 'warning', text: text.trim() });
  }
  const changes = [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name) !== after.get(name) && !OF_THE_SHELL.test(name) && !CREDENTIALS.test(name))
    .map((name) => [name, after.get(name) ?? null] as const);
  // The hooks of a later start, such as after a resume, add to what the earlier ones set.
  saveEnvironment(workspace, id, Object.fromEntries(changes));
}

function variablesIn(list: string): Map<string, string> {
  return new Map(
    list.split('\0').map((entry) => [entry.slice(0, entry.indexOf('=')), entry.slice(entry.indexOf('=') + 1)]),
  );
}
