import type { EventOf } from '../../protocol/events.ts';
import type { RunScope } from '../scope.ts';
import { loadSettings } from '../settings/settings.ts';
import { type HookEvent, type HookEventName, hookEvent } from './events.ts';
import { execute, type Payload } from './execute.ts';
import type { Hook, HookOutcome } from './hook.ts';
import { interpret, type Meaning, nameOf } from './interpret.ts';
import { compileMatcher } from './matcher.ts';

const SILENCE: HookOutcome = { context: [] };
const STOPS = new Set(['Stop', 'SubagentStop']);

/** Runs the hooks of an event in parallel, and records each verdict. `meets` tests a hook's `if` against a call. */
export async function fireHooks(
  run: RunScope,
  name: HookEventName,
  payload: Payload,
  meets?: (rule: string) => Promise<boolean>,
): Promise<HookOutcome> {
  const [listed, event] = [hooksOf(run, name), hookEvent(name)];
  if (listed.length === 0 || !event) return SILENCE;
  const input = { ...commonFields(run, name, payload), ...payload };
  const chosen = new Map<string, Hook>();
  for (const hook of listed.filter((hook) => matches(hook, event, input))) {
    if (hook.if && meets && !(await meets(hook.if))) continue;
    // The same handler in two files runs once.
    chosen.set(JSON.stringify([hook.action, hook.flat, hook.async, hook.blockOnFailure]), hook);
  }
  const meanings = await Promise.all([...chosen.values()].map((hook) => runHook(hook, event, input, run)));
  run.signal.throwIfAborted();
  return combine(meanings);
}

function hooksOf(run: RunScope, event: string): Hook[] {
  const { hooks, hooksDisabledBy } = loadSettings(run.workspace);
  // An agent's own stop hooks fire whether it runs as a subagent or as the main conversation.
  const isOwn = (hook: Hook): boolean => hook.event === event || (STOPS.has(event) && STOPS.has(hook.event));
  return [...hooks.filter((hook) => hook.event === event), ...(hooksDisabledBy ? [] : run.agent().hooks.filter(isOwn))];
}

function commonFields(run: RunScope, event: string, payload: Payload): Payload {
  return {
    session_id: run.conversationId,
    transcript_path: run.conversationJournalPath,
    cwd: run.cwd,
    permission_mode: run.mode(),
    hook_event_name: event,
    ...(run.isSubagent && { agent_id: run.id, agent_type: run.agent().name }),
    ...(event === 'SubagentStop' && {
      agent_transcript_path: run.journalPath,
      subagent_result: payload.last_assistant_message,
    }),
  };
}

function matches(hook: Hook, event: HookEvent, input: Payload): boolean {
  const subject = event.matches && input[event.matches];
  if (typeof subject !== 'string') return true;
  const names = subject === 'Agent' && event.matches === 'tool_name' ? ['Agent', 'Task'] : [subject];
  return names.some((name) => compileMatcher(hook.matcher)?.(name));
}

async function runHook(hook: Hook, event: HookEvent, input: Payload, run: RunScope): Promise<Meaning> {
  const began = Date.now();
  const reply = execute(hook, input, run);
  const meaning: Meaning = hook.async ? SILENCE : interpret(await reply, hook, event);
  if (run.signal.aborted) return meaning;
  run.record({
    type: 'hook',
    event: event.name,
    hook: nameOf(hook),
    callId: typeof input.tool_use_id === 'string' ? input.tool_use_id : undefined,
    ...(hook.async ? { verdict: 'pass', message: 'Started in the background.' } : verdictOf(meaning)),
    durationMs: Date.now() - began,
  });
  if (meaning.systemMessage) run.record({ type: 'notice', level: 'info', text: meaning.systemMessage });
  return meaning;
}

function verdictOf({ block, gate, halt, error, permission }: Meaning): Pick<EventOf<'hook'>, 'verdict' | 'message'> {
  const objection = block ?? gate ?? halt;
  if (objection !== undefined) return { verdict: 'block', message: objection };
  if (error !== undefined) return { verdict: 'error', message: error };
  if (!permission || permission.decision === 'deny') return { verdict: 'pass' };
  return { verdict: permission.decision, message: permission.reason };
}

function combine(meanings: readonly Meaning[]): HookOutcome {
  const joined = (texts: readonly (string | undefined)[]): string | undefined =>
    texts.filter((text) => text !== undefined).join('\n') || undefined;
  const permissions = meanings.flatMap(({ permission }) => permission ?? []);
  const decision = (['deny', 'ask', 'allow'] as const).find((one) => permissions.some((p) => p.decision === one));
  const reasons = permissions.filter((permission) => permission.decision === decision).map(({ reason }) => reason);
  return {
    block: joined(meanings.map(({ block }) => block)),
    gate: joined(meanings.map(({ gate }) => gate)),
    unverified: joined(meanings.map(({ unverified }) => unverified)),
    halt: joined(meanings.map(({ halt }) => halt)),
    context: meanings.flatMap(({ context }) => context),
    updatedResult: meanings.findLast(({ updatedResult }) => updatedResult !== undefined)?.updatedResult,
    updatedInput: meanings.findLast(({ updatedInput }) => updatedInput != null)?.updatedInput,
    permission: decision && { decision, reason: reasons.join('\n') },
  };
}
