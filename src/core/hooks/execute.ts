// Runs one hook, whatever its type, and gives its reply in the terms of a command.
import { textOf } from '../../protocol/wire.ts';
import { hookEvent } from '../config/hooks/events.ts';
import type { Hook, HookAction } from '../config/hooks/hook.ts';
import type { RunContext } from '../context/run-context.ts';
import { readBody } from '../system/async.ts';
import { messageOf } from '../system/errors.ts';
import { type ProcessRequest, runProcess } from '../system/process.ts';
import { isRecord, recordOf } from '../system/values.ts';
import { environmentOf, programOf } from './command.ts';
import instructions from './prompt-hook.md';

export type Payload = Readonly<Record<string, unknown>>;

export type HookResponse =
  | { readonly status: number; readonly stdout: string; readonly stderr: string }
  /** It could not start, or did not finish. */
  | { readonly broken: string };

type ActionOf<Type> = Extract<HookAction, { type: Type }>;

const MAX_REPLY_MEGABYTES = 1;
const DECLARES_ASYNC = /^\{\s*"async":\s*true\b[^{}]*\}\s*/;

export async function execute(hook: Hook, payload: Payload, context: RunContext): Promise<HookResponse> {
  const { action } = hook;
  try {
    switch (action.type) {
      case 'command':
        return await runCommand(action, hook, payload, context);
      case 'http':
        return await post(action, hook, payload, context);
      case 'prompt':
      case 'agent':
        return await askModel(action, hook, payload, context);
      case 'unsupported':
        return { broken: `Deputy cannot run hooks of the type "${action.name}".` };
    }
  } catch (error) {
    return { broken: messageOf(error instanceof TypeError && error.cause ? error.cause : error) };
  }
}

async function runCommand(
  action: ActionOf<'command'>,
  hook: Hook,
  payload: Payload,
  context: RunContext,
): Promise<HookResponse> {
  let onOutput: ProcessRequest['onOutput'];
  // A hook can say in its first line that nobody need wait for it, as one does that installs its libraries.
  const released = new Promise<undefined>((release) => {
    onOutput = (text) => {
      if (DECLARES_ASYNC.test(text)) release(undefined);
    };
  });
  const ended = runProcess({
    ...programOf(action, hook, context),
    cwd: context.cwd,
    env: environmentOf(hook, payload, context),
    input: `${JSON.stringify(payload)}\n`,
    timeoutMs: hook.timeoutSeconds * 1000,
    signal: context.signal,
    scope: context.isSubagent && !hook.async ? context.processes : undefined,
    // A guard is always waited for.
    onOutput: hookEvent(hook.event)?.blocks ? undefined : onOutput,
  });
  const result = await Promise.race([ended, released]);
  if (!result) return { status: 0, stdout: '', stderr: '' };
  const { exitCode, stderr, timedOut } = result;
  const stdout = result.stdout.replace(DECLARES_ASYNC, '');
  if (timedOut) return { broken: `It timed out after ${hook.timeoutSeconds} s.` };
  if (exitCode === null) return { broken: 'It was ended by a signal.' };
  if (exitCode === 126 || exitCode === 127) return { broken: stderr.trim() || 'It could not start.' };
  return { status: exitCode, stdout, stderr };
}

async function post(
  action: ActionOf<'http'>,
  hook: Hook,
  payload: Payload,
  context: RunContext,
): Promise<HookResponse> {
  const env = context.config().settings().env;
  const fill = (text: string): string =>
    text.replace(/\$\{(\w+)\}|\$(\w+)/g, (_, braced?: string, bare = '') =>
      action.allowedEnvVars?.includes(braced ?? bare) ? (env[braced ?? bare] ?? '') : '',
    );
  const headers = new Headers(Object.entries(action.headers ?? {}).map(([name, value]) => [name, fill(value)]));
  headers.set('content-type', 'application/json');
  const response = await fetch(action.url, {
    method: 'POST',
    headers,
    body: JSON.stringify(payload),
    // A redirect would take the payload and headers to an address that nobody configured.
    redirect: 'error',
    signal: AbortSignal.any([context.signal, AbortSignal.timeout(Math.ceil(hook.timeoutSeconds * 1000))]),
  });
  const stdout = new TextDecoder().decode(await readBody(response, MAX_REPLY_MEGABYTES));
  return response.ok ? { status: 0, stdout, stderr: '' } : { broken: `The server answered ${response.status}.` };
}

async function askModel(
  { type, prompt, model = 'fast' }: ActionOf<'prompt' | 'agent'>,
  hook: Hook,
  payload: Payload,
  context: RunContext,
): Promise<HookResponse> {
  const data = JSON.stringify(payload);
  const content = prompt.includes('$ARGUMENTS') ? prompt.replaceAll('$ARGUMENTS', () => data) : `${prompt}\n\n${data}`;
  const timeoutMs = hook.timeoutSeconds * 1000;
  const request = { purpose: 'Prompt hook', model, system: instructions, content, maxTokens: 1024, timeoutMs };
  const verdict =
    type === 'agent'
      ? await context.runHookAgent({ task: content, title: `${hook.event} hook: ${prompt}`, model, timeoutMs })
      : objectIn(textOf(await context.askModel(request)));
  const { ok, decision, reason } = recordOf(verdict);
  if (ok === true || decision === 'approve') return { status: 0, stdout: '', stderr: '' };
  if (ok !== false && decision !== 'block') return { broken: 'The model gave no verdict.' };
  return { status: 2, stdout: '', stderr: typeof reason === 'string' ? reason : '' };
}

/** The JSON object in a text, also after a line of logging or inside a code fence. */
export function objectIn(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text.slice(text.search(/^[ \t]*\{/m), text.lastIndexOf('}') + 1));
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
