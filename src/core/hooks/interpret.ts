// What one hook's reply means for the event that it answers.

import { headline } from '../../protocol/format.ts';
import type { HookEvent } from '../config/hooks/events.ts';
import type { Hook } from '../config/hooks/hook.ts';
import { hookLabel } from '../config/hooks/hook.ts';
import type { HookPermission } from '../permissions/decide.ts';
import { clip } from '../system/text.ts';
import { recordOf } from '../system/values.ts';
import { type HookResponse, objectIn } from './execute.ts';

/** What all the hooks of one event said together. */
export interface HookOutcome {
  /** The reason of exit status 2 or `decision: "block"`. */
  readonly block?: string;
  /** The reason of a quality gate that rejected the result. */
  readonly gate?: string;
  /** Why a SubagentStop hook could not give a verdict. */
  readonly unverified?: string;
  /** Why a PreToolUse hook that ran gave no verdict. A call that writes or runs something must then ask. */
  readonly failedGuard?: string;
  /** The reason of `continue: false`, which ends the run. */
  readonly halt?: string;
  /** Text for the model. */
  readonly additionalContext: readonly string[];
  readonly updatedResult?: string;
  readonly updatedInput?: unknown;
  readonly permission?: HookPermission;
}

/** What one hook said. */
export interface HookResult extends HookOutcome {
  /** What went wrong with the hook itself. */
  readonly error?: string;
  /** For the user. */
  readonly systemMessage?: string;
}

const MAX_TEXT_LENGTH = 10_000;

export function interpret(reply: HookResponse, hook: Hook, event: HookEvent): HookResult {
  if ('broken' in reply) return failure(reply.broken, hook, event, true);
  const output = objectIn(reply.stdout);
  const said = fromOutput(output ?? {}, hook, event);
  if (reply.status === 2) {
    const reason = textIn(reply.stderr) ?? textIn(output?.reason) ?? (output ? undefined : textIn(reply.stdout));
    return { ...said, ...blocking(reason ?? said.permission?.reason, hook, event) };
  }
  const objects = said.block ?? said.gate ?? said.halt ?? (said.permission?.decision === 'deny' || undefined);
  if (reply.status !== 0 && objects === undefined) {
    const error = `It ended with status ${reply.status}. ${textIn(reply.stderr) ?? ''}`.trim();
    return { ...said, ...failure(error, hook, event, false), additionalContext: said.additionalContext };
  }
  // Broken JSON from a guard may be a refusal that was badly quoted.
  if (!output && /^\s*\{[\s\S]*"(permissionDecision|decision)"/.test(reply.stdout)) {
    return failure('Its output is not valid JSON.', hook, event, true);
  }
  const plain = !output && event.informs ? textIn(reply.stdout) : undefined;
  return plain === undefined ? said : { ...said, additionalContext: [plain] };
}

function fromOutput(output: Record<string, unknown>, hook: Hook, event: HookEvent): HookResult {
  const specific = recordOf(output.hookSpecificOutput);
  const answer = recordOf(specific.decision);
  const reason = textIn(specific.permissionDecisionReason) ?? textIn(answer.message) ?? textIn(output.reason);
  const decision = specific.permissionDecision ?? answer.behavior ?? (output.decision === 'approve' ? 'allow' : '');
  const stops = output.continue === false || answer.interrupt === true;
  return {
    additionalContext: [textIn(specific.additionalContext) ?? []].flat(),
    systemMessage: textIn(output.systemMessage),
    halt: stops ? (textIn(output.stopReason) ?? `${subjectOf(hook)} ended the run.`) : undefined,
    updatedInput: specific.updatedInput ?? answer.updatedInput,
    updatedResult: typeof specific.updatedResult === 'string' ? specific.updatedResult : undefined,
    ...((decision === 'allow' || decision === 'ask') && {
      permission: { decision, reason: reason ?? `${subjectOf(hook)} said "${decision}".` },
    }),
    ...((decision === 'deny' || output.decision === 'block' || output.decision === 'deny') &&
      blocking(reason, hook, event)),
  };
}

function blocking(given: string | undefined, hook: Hook, event: HookEvent): Partial<HookResult> {
  const reason = given ?? `${subjectOf(hook)} blocked this and gave no reason.`;
  if (!event.blocks) return { error: reason };
  if (event.name === 'SubagentStop' && hook.flat) return { gate: reason };
  const refuses = event.name === 'PreToolUse' || event.name === 'PermissionRequest';
  return { block: reason, ...(refuses && { permission: { decision: 'deny', reason } }) };
}

function failure(error: string, hook: Hook, event: HookEvent, isBroken: boolean): HookResult {
  const reason = `${subjectOf(hook)} gave no verdict. ${causeIn(error)}`;
  const failed = { additionalContext: [], error };
  if (hook.blockOnFailure) return { ...failed, ...blocking(reason, hook, event) };
  if (event.name === 'SubagentStop' && (hook.flat || isBroken)) return { ...failed, unverified: reason };
  if (event.name !== 'PreToolUse') return { ...failed, permission: undefined };
  // The hook may be a guard, so its failure must not let the call through.
  return isBroken
    ? { ...failed, permission: { decision: 'ask', reason } }
    : { ...failed, permission: undefined, failedGuard: reason };
}

/** One line for the model, where the transcript has it all. A stack trace names its error at its start or its end. */
function causeIn(error: string): string {
  const [, ending = '', output = ''] = /^(It ended with status \d+\. )?([\s\S]*)/.exec(error) ?? [];
  const lines = output.split('\n').filter((line) => /^\S/.test(line));
  const cause = lines.findLast((line) => /^([\w.]*(Error|Exception)\b|panic:)/.test(line)) ?? lines.at(-1) ?? '';
  return ending + headline(cause, 300);
}

function subjectOf(hook: Hook): string {
  return `The hook \`${headline(hookLabel(hook))}\``;
}

function textIn(value: unknown): string | undefined {
  return typeof value === 'string' ? clip(value.trim(), MAX_TEXT_LENGTH) || undefined : undefined;
}
