// The way of every tool call: hooks, then rules and mode, then whoever can approve what is left.
import * as z from 'zod';
import type { ToolResult } from '../../protocol/events.ts';
import { toBlocks } from '../../protocol/wire.ts';
import { UserError } from '../errors.ts';
import type { HookOutcome } from '../hooks/hook.ts';
import { type Call, deciderFor } from '../permissions/decide.ts';
import type { Question } from '../permissions/verdict.ts';
import type { RunScope } from '../scope.ts';
import type { Access, Tool } from '../tools/tool.ts';
import { askUser, type Request, type Ruling } from './approval.ts';
import { revealedByGit } from './git-content.ts';
import { judge } from './judge.ts';
import { policyOf } from './policy.ts';
import { type CallSite, fireToolHooks, resultFields } from './tool-hooks.ts';

export { prepareGuard } from './prepare.ts';

export interface GuardedCall extends CallSite {
  /** The diff that the call would make. */
  preview(input: unknown): Promise<string | undefined>;
}

export type Admission = { readonly input: unknown } | { readonly refusal: string; readonly halt?: string };

/** Decides whether a call may run, and with which input, since a hook may change that. */
export async function admit(tool: Tool, input: unknown, call: GuardedCall): Promise<Admission> {
  return admitAfter('PreToolUse', tool, input, call);
}

async function admitAfter(
  event: 'PreToolUse' | 'PermissionRequest',
  tool: Tool,
  given: unknown,
  call: GuardedCall,
  earlier?: Call['hooks'],
): Promise<Admission> {
  const { run } = call;
  const hooks = await fireToolHooks(event, tool, given, call);
  for (const text of hooks.context) run.tell(text);
  const updated = hooks.updatedInput === undefined ? undefined : tool.input.safeParse(hooks.updatedInput);
  const objection = objectionOf(hooks, updated?.error);
  if (objection !== undefined) {
    return { refusal: record(call, { decision: 'deny', by: 'hook', reason: objection }).reason, halt: hooks.halt };
  }
  const input = updated ? updated.data : given;
  if (tool.reports) return { input };

  const said = earlier?.decision === 'ask' ? earlier : hooks.permission;
  const request = await requestOf({ tool: tool.name, access: tool.access(input, run.cwd), hooks: said }, input, run);
  const verdict = request.decide();
  if (verdict.decision === 'ask' && event === 'PreToolUse')
    return admitAfter('PermissionRequest', tool, input, call, said);
  const ruling =
    verdict.decision === 'ask'
      ? await settle(run, { ...request, preview: () => call.preview(input) }, verdict)
      : verdict;
  return record(call, ruling).decision === 'allow' ? { input } : { refusal: ruling.reason };
}

/** Judges a further access of a running tool, such as a redirect. Throws a UserError when it is refused. */
export async function permit(tool: Tool, access: Access, call: CallSite): Promise<void> {
  const request = await requestOf({ tool: tool.name, access }, access, call.run);
  const verdict = request.decide();
  const ruling = record(call, verdict.decision === 'ask' ? await settle(call.run, request, verdict) : verdict);
  if (ruling.decision === 'deny') throw new UserError(ruling.reason);
}

/** Runs the hooks that follow a call, and adds what they say to its result. */
export async function afterCall(
  tool: Tool,
  input: unknown,
  result: ToolResult,
  call: CallSite,
): Promise<{ result: ToolResult; halt?: string }> {
  const event = result.isError ? 'PostToolUseFailure' : 'PostToolUse';
  const { block, context, halt } = await fireToolHooks(event, tool, input, call, resultFields(result));
  const remarks = [...(block === undefined ? [] : [block]), ...context];
  if (remarks.length === 0) return { result, halt };
  const content = [...toBlocks(result.content), ...toBlocks(`A ${event} hook says: ${remarks.join('\n')}`)];
  return { result: { ...result, content }, halt };
}

function objectionOf({ halt, block }: HookOutcome, invalidInput: z.ZodError | undefined): string | undefined {
  if (block !== undefined) return `A hook refused this call: ${block}`;
  return (
    halt ?? (invalidInput && `A hook changed the input to one that is not valid. ${z.prettifyError(invalidInput)}`)
  );
}

async function requestOf(call: Call, input: unknown, run: RunScope): Promise<Request> {
  const decide = await deciderFor({ ...call, revealed: await revealedByGit(call.access, run) });
  return { tool: call.tool, access: call.access, input, decide: () => decide(policyOf(run)) };
}

async function settle(run: RunScope, request: Request, question: Question): Promise<Ruling> {
  const { tool, input } = request;
  const isJudged = run.mode() === 'auto' && question.weight === 'ordinary';
  const judged = isJudged ? await judge(run, { tool, input, needsApprovalBecause: question.reason }) : undefined;
  if (!judged) return askUser(run, request, question);
  const outcome = judged.decision === 'allow' ? 'Allowed' : 'Refused';
  return { decision: judged.decision, by: 'model', reason: `${outcome} in auto mode. ${judged.reason}`.trim() };
}

function record({ run, callId }: CallSite, ruling: Ruling): Ruling {
  const { decision, by, reason } = ruling;
  if (by !== 'routine') run.record({ type: 'permission', callId, decision, by, reason });
  return ruling;
}
