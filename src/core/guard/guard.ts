// The way of every tool call: hooks, then rules and mode, then whoever can approve what is left.
import * as z from 'zod';
import type { ToolResult } from '../../protocol/events.ts';
import { toBlocks } from '../../protocol/wire.ts';
import { UserError } from '../errors.ts';

import { type Call, deciderFor } from '../permissions/decide.ts';
import type { Verdict } from '../permissions/verdict.ts';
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

interface Refusal {
  readonly refusal: string;
  /** The reason of a hook that ends the run. */
  readonly halt?: string;
}

interface Heard extends Pick<Call, 'hooks'> {
  readonly input: unknown;
}

export type Admission = { readonly input: unknown } | Refusal;

/** Decides whether a call may run, and with which input, since a hook may change that. */
export async function admit(tool: Tool, asked: unknown, call: GuardedCall): Promise<Admission> {
  const { run } = call;
  const first = await hear('PreToolUse', tool, asked, call);
  if ('refusal' in first || tool.reports) return first;
  let request = await requestOf(tool, first, run);
  let verdict = request.decide();

  if (verdict.decision === 'ask') {
    const second = await hear('PermissionRequest', tool, first.input, call);
    if ('refusal' in second) return second;
    // A hook may answer for the user, but not when another has said that the user must.
    if (second.hooks && first.hooks?.decision !== 'ask') {
      request = await requestOf(tool, second, run);
      verdict = request.decide();
    }
  }
  const { input } = request;
  const ruling = await settle(call, { ...request, preview: () => call.preview(input) }, verdict);
  return ruling.decision === 'allow' ? { input } : { refusal: ruling.reason };
}

/** Judges a further access of a running tool, such as a redirect. Throws a UserError when it is refused. */
export async function permit(tool: Tool, access: Access, call: CallSite): Promise<void> {
  const request = await requestOf(tool, { input: access }, call.run, access);
  const ruling = await settle(call, request, request.decide());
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

/** Runs the hooks that come before a call. */
async function hear(
  event: 'PreToolUse' | 'PermissionRequest',
  tool: Tool,
  input: unknown,
  call: CallSite,
): Promise<Heard | Refusal> {
  const { block, halt, context, permission, updatedInput } = await fireToolHooks(event, tool, input, call);
  for (const text of context) call.run.tell(text);
  const updated = updatedInput === undefined ? undefined : tool.input.safeParse(updatedInput);
  const invalid =
    updated?.error && `A hook changed the input to one that is not valid. ${z.prettifyError(updated.error)}`;
  const reason = block === undefined ? (halt ?? invalid) : `A hook refused this call: ${block}`;
  if (reason === undefined) return { input: updated ? updated.data : input, hooks: permission };
  record(call, { decision: 'deny', by: 'hook', reason });
  return { refusal: reason, halt };
}

async function requestOf(
  tool: Tool,
  { input, hooks }: Heard,
  run: RunScope,
  access = tool.access(input, run.cwd),
): Promise<Request> {
  const decide = await deciderFor({ tool: tool.name, access, hooks, revealed: await revealedByGit(access, run) });
  return { tool: tool.name, access, input, decide: () => decide(policyOf(run)) };
}

/** Turns a question into a yes or a no, and records the ruling. */
async function settle(call: CallSite, request: Request, verdict: Verdict): Promise<Ruling> {
  const { run } = call;
  const ruling =
    verdict.decision === 'ask'
      ? ((await judge(run, request, verdict)) ?? (await askUser(run, request, verdict)))
      : verdict;
  record(call, ruling);
  return ruling;
}

function record({ run, callId }: CallSite, { decision, by, reason }: Ruling): void {
  if (by !== 'routine') run.record({ type: 'permission', callId, decision, by, reason });
}
