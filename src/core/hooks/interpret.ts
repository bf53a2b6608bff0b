// What one hook's reply means for the event that it answers.
import { headline } from '../../protocol/format.ts';
import { recordOf } from '../settings/layer.ts';
import { clip } from '../tools/bounds.ts';
import type { HookEvent } from './events.ts';
import { objectIn, type Reply } from './execute.ts';
import type { Hook, HookOutcome } from './hook.ts';

export interface Meaning extends HookOutcome {
  /** What went wrong with the hook itself. */
  readonly error?: string;
  /** For the user. */
  readonly systemMessage?: string;
}

const MAX_TEXT_LENGTH = 10_000;

/** Its command, address or prompt. */
export function nameOf({ action }: Hook): string {
  switch (action.type) {
    case 'command':
      return [action.command, ...(action.args ?? [])].join(' ');
    case 'http':
      return action.url;
    case 'prompt':
      return action.prompt;
    case 'unsupported':
      return action.name;
  }
}

export function interpret(reply: Reply, hook: Hook, event: HookEvent): Meaning {
  if ('broken' in reply) return failure(reply.broken, hook, event, true);
  const output = objectIn(reply.stdout);
  const said = fromOutput(output ?? {}, hook, event);
  if (reply.status === 2) {
    const reason = textOf(reply.stderr) ?? textOf(output?.reason) ?? (output ? undefined : textOf(reply.stdout));
    return { ...said, ...blocking(reason ?? said.permission?.reason, hook, event) };
  }
  const objects = said.block ?? said.gate ?? said.halt ?? (said.permission?.decision === 'deny' || undefined);
  if (reply.status !== 0 && objects === undefined) {
    const error = `It ended with status ${reply.status}. ${textOf(reply.stderr) ?? ''}`.trim();
    return { ...said, ...failure(error, hook, event, false), context: said.context };
  }
  // A guard that built its JSON by hand may have meant to refuse.
  if (!output && /^\s*\{[\s\S]*"(permissionDecision|decision)"/.test(reply.stdout)) {
    return failure('Its output is not valid JSON.', hook, event, true);
  }
  const plain = !output && event.informs ? textOf(reply.stdout) : undefined;
  return plain === undefined ? said : { ...said, context: [plain] };
}

function fromOutput(output: Record<string, unknown>, hook: Hook, event: HookEvent): Meaning {
  const specific = recordOf(output.hookSpecificOutput);
  const answer = recordOf(specific.decision);
  const reason = textOf(specific.permissionDecisionReason) ?? textOf(answer.message) ?? textOf(output.reason);
  const decision = specific.permissionDecision ?? answer.behavior ?? (output.decision === 'approve' ? 'allow' : '');
  const stops = output.continue === false || answer.interrupt === true;
  return {
    context: [textOf(specific.additionalContext) ?? []].flat(),
    systemMessage: textOf(output.systemMessage),
    halt: stops ? (textOf(output.stopReason) ?? `${subjectOf(hook)} ended the run.`) : undefined,
    updatedInput: specific.updatedInput ?? answer.updatedInput,
    updatedResult: typeof specific.updatedResult === 'string' ? specific.updatedResult : undefined,
    ...((decision === 'allow' || decision === 'ask') && {
      permission: { decision, reason: reason ?? `${subjectOf(hook)} said "${decision}".` },
    }),
    ...((decision === 'deny' || output.decision === 'block' || output.decision === 'deny') &&
      blocking(reason, hook, event)),
  };
}

function blocking(given: string | undefined, hook: Hook, event: HookEvent): Partial<Meaning> {
  const reason = given ?? `${subjectOf(hook)} blocked this and gave no reason.`;
  if (!event.blocks) return { error: reason };
  if (event.name === 'SubagentStop' && hook.flat) return { gate: reason };
  const refuses = event.name === 'PreToolUse' || event.name === 'PermissionRequest';
  return { block: reason, ...(refuses && { permission: { decision: 'deny', reason } }) };
}

function failure(error: string, hook: Hook, event: HookEvent, isBroken: boolean): Meaning {
  const reason = `${subjectOf(hook)} gave no verdict. ${error}`;
  const failed = { context: [], error };
  if (hook.blockOnFailure) return { ...failed, ...blocking(reason, hook, event) };
  if (event.name === 'SubagentStop' && (hook.flat || isBroken)) return { ...failed, unverified: reason };
  // A broken guard must not be an open door.
  return { ...failed, permission: event.name === 'PreToolUse' && isBroken ? { decision: 'ask', reason } : undefined };
}

function subjectOf(hook: Hook): string {
  return `The hook \`${headline(nameOf(hook))}\``;
}

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' ? clip(value.trim(), MAX_TEXT_LENGTH) || undefined : undefined;
}
