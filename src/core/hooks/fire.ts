import type { EventOf } from '../../protocol/events.ts';
import { HOOK_AGENT } from '../config/agents/built-in/index.ts';
import { type HookEvent, type HookEventName, hookEvent } from '../config/hooks/events.ts';
import type { Hook } from '../config/hooks/hook.ts';
import { compileMatcher, hookLabel } from '../config/hooks/hook.ts';
import type { RunContext } from '../context/run-context.ts';
import { messageOf } from '../system/errors.ts';
import { execute, type HookResponse, type Payload } from './execute.ts';
import type { HookOutcome, HookResult } from './interpret.ts';
import { interpret } from './interpret.ts';

const SILENCE: HookOutcome = { additionalContext: [] };
const STOPS = new Set(['Stop', 'SubagentStop']);
/** Only at these events is the transcript worth writing out. At the others, `transcript_path` is the journal. */
const READS_TRANSCRIPT = new Set([...STOPS, 'PreCompact', 'SessionEnd']);

/** Runs the hooks of an event in parallel, and records each verdict. `meets` tests a hook's `if` against a call. */
export async function fireHooks(
  context: RunContext,
  name: HookEventName,
  payload: Payload,
  meets?: (rule: string) => Promise<boolean>,
): Promise<HookOutcome> {
  const [listed, event] = [hooksOf(context, name), hookEvent(name)];
  if (listed.length === 0 || !event) return SILENCE;
  await context.checkingOut;
  const input = { ...commonFields(context, name, payload), ...payload };
  const chosen = new Map<string, Hook>();
  const unmatchable = new Map<Hook, HookResponse>();
  for (const hook of listed) {
    try {
      if (!matches(hook, event, input)) continue;
    } catch (error) {
      unmatchable.set(hook, { broken: messageOf(error) });
    }
    if (hook.if && meets && !(await meets(hook.if))) continue;
    // The same handler in two files runs once. In two plugins it is two, since each has its own root.
    chosen.set(JSON.stringify([hook.action, hook.flat, hook.async, hook.blockOnFailure, hook.plugin?.name]), hook);
  }
  const isRead = READS_TRANSCRIPT.has(name) && [...chosen.values()].some(({ action }) => action.type !== 'prompt');
  if (isRead) Object.assign(input, await transcriptFields(context, name));
  const results = await Promise.all(
    [...chosen.values()].map((hook) => runHook(hook, event, input, context, unmatchable.get(hook))),
  );
  context.signal.throwIfAborted();
  return combine(results);
}

export function hasHooks(context: RunContext, name: HookEventName, payload: Payload): boolean {
  const event = hookEvent(name);
  return event !== undefined && hooksOf(context, name).some((hook) => matches(hook, event, payload));
}

function hooksOf(context: RunContext, event: string): Hook[] {
  const { hooks, hooksDisabledBy } = context.config().settings();
  // The guards on tool calls hold for a hook's agent too. Any other hook might start it again.
  if (context.agent().name === HOOK_AGENT.name) {
    return hooks.filter((hook) => hook.event === event && event === 'PreToolUse' && hook.action.type !== 'agent');
  }
  // An agent's own stop hooks fire whether it runs as a subagent or as the main conversation.
  const isOwn = (hook: Hook): boolean => hook.event === event || (STOPS.has(event) && STOPS.has(hook.event));
  const used = context.skills().flatMap((use) => (use.hasHooks ? use.name : []));
  const skills = used.length > 0 ? context.config().skills() : [];
  const ofSkills = skills.flatMap((skill) => (used.includes(skill.name) ? skill.hooks : []));
  return [
    ...hooks.filter((hook) => hook.event === event),
    ...(hooksDisabledBy ? [] : context.agent().hooks.filter(isOwn)),
    ...(hooksDisabledBy ? [] : ofSkills.filter((hook) => hook.event === event)),
  ];
}

function commonFields(context: RunContext, event: string, payload: Payload): Payload {
  return {
    session_id: context.conversationId,
    transcript_path: context.conversationJournalPath,
    cwd: context.cwd,
    permission_mode: context.mode(),
    hook_event_name: event,
    ...(context.isSubagent && { agent_id: context.id, agent_type: context.agent().name }),
    ...(event === 'SubagentStop' && {
      agent_transcript_path: context.journalPath,
      subagent_result: payload.last_assistant_message,
    }),
  };
}

async function transcriptFields({ workspace, id, conversationId }: RunContext, event: string): Promise<Payload> {
  const { writeTranscript } = await import('./transcript.ts');
  return event === 'SubagentStop'
    ? { agent_transcript_path: writeTranscript(workspace, id) }
    : { transcript_path: writeTranscript(workspace, event === 'Stop' ? id : conversationId) };
}

function matches(hook: Hook, event: HookEvent, input: Payload): boolean {
  const subject = event.matches && input[event.matches];
  if (typeof subject !== 'string') return true;
  const names = subject === 'Agent' && event.matches === 'tool_name' ? ['Agent', 'Task'] : [subject];
  return names.some((name) => compileMatcher(hook.matcher)?.(name));
}

async function runHook(
  hook: Hook,
  event: HookEvent,
  input: Payload,
  context: RunContext,
  fault?: HookResponse,
): Promise<HookResult> {
  const began = Date.now();
  const reply = fault ?? execute(hook, input, context);
  const result: HookResult = hook.async ? SILENCE : interpret(await reply, hook, event);
  if (context.signal.aborted) return result;
  context.record({
    type: 'hook',
    event: event.name,
    hook: hookLabel(hook),
    callId: typeof input.tool_use_id === 'string' ? input.tool_use_id : undefined,
    ...(hook.async ? { verdict: 'pass', message: 'Started in the background.' } : verdictOf(result)),
    durationMs: Date.now() - began,
  });
  if (result.systemMessage) context.record({ type: 'notice', level: 'info', text: result.systemMessage });
  return result;
}

function verdictOf({ block, gate, halt, error, permission }: HookResult): Pick<EventOf<'hook'>, 'verdict' | 'message'> {
  const objection = block ?? gate ?? halt;
  if (objection !== undefined) return { verdict: 'block', message: objection };
  if (error !== undefined) return { verdict: 'error', message: error };
  if (!permission || permission.decision === 'deny') return { verdict: 'pass' };
  return { verdict: permission.decision, message: permission.reason };
}

function combine(results: readonly HookResult[]): HookOutcome {
  const joined = (texts: readonly (string | undefined)[]): string | undefined =>
    texts.filter((text) => text !== undefined).join('\n') || undefined;
  const permissions = results.flatMap(({ permission }) => permission ?? []);
  const decision = (['deny', 'ask', 'allow'] as const).find((one) => permissions.some((p) => p.decision === one));
  const reasons = permissions.filter((permission) => permission.decision === decision).map(({ reason }) => reason);
  return {
    block: joined(results.map(({ block }) => block)),
    gate: joined(results.map(({ gate }) => gate)),
    unverified: joined(results.map(({ unverified }) => unverified)),
    failedGuard: joined(results.map(({ failedGuard }) => failedGuard)),
    halt: joined(results.map(({ halt }) => halt)),
    additionalContext: results.flatMap(({ additionalContext }) => additionalContext),
    updatedResult: results.findLast(({ updatedResult }) => updatedResult !== undefined)?.updatedResult,
    updatedInput: results.findLast(({ updatedInput }) => updatedInput != null)?.updatedInput,
    permission: decision && { decision, reason: reasons.join('\n') },
  };
}
