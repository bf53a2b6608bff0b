// The way of every tool call: hooks, then rules and mode, then whoever can approve what is left.

import * as z from 'zod';
import type { ToolResult } from '../../protocol/events.ts';
import { subjectOf } from '../../protocol/format.ts';
import { toBlocks } from '../../protocol/wire.ts';
import type { RunContext } from '../context/run-context.ts';
import { hasHooks } from '../hooks/fire.ts';
import type { Access } from '../permissions/access.ts';
import { type Call, deciderFor } from '../permissions/decide.ts';
import type { Policy } from '../permissions/policy.ts';
import type { Verdict } from '../permissions/verdict.ts';
import { UserError } from '../system/errors.ts';
import { isInAny, resolveLinks, shownPath } from '../system/paths.ts';
import type { Tool, ToolContext } from '../tools/tool.ts';
import { type ApprovalRequest, askUser, type FinalVerdict } from './ask-user.ts';
import { revealedByGit } from './git-content.ts';
import { judge } from './judge.ts';
import { policyOf } from './policy.ts';
import { commandPolicyOf, executorFor, wantsSandbox } from './sandbox.ts';
import { type CallSite, fireToolHooks, resultFields } from './tool-hooks.ts';

export interface GuardedCall extends CallSite {
  /** The diff that the call would make. */
  preview(input: unknown): Promise<string | undefined>;
}

interface Refusal {
  readonly refusal: string;
  /** The reason of a hook that ends the run. */
  readonly halt?: string;
}

interface HookedInput extends Pick<Call, 'hooks'> {
  readonly input: unknown;
}

export type Approval = ({ readonly input: unknown } & Pick<ToolContext, 'executor' | 'approvedFile'>) | Refusal;

const ONLY_READS = new Set<Access['kind']>(['none', 'read', 'skill']);

/** Decides whether a call may run, and with which input, since a hook may change that. */
export async function approveCall(tool: Tool, asked: unknown, call: GuardedCall): Promise<Approval> {
  const { context } = call;
  const first = await runHooksBefore('PreToolUse', tool, asked, call);
  if ('refusal' in first || tool.isImplicit) return first;
  let request = await requestOf(tool, first, context);
  let verdict = request.decide();

  if (verdict.decision === 'ask') {
    const second = await runHooksBefore('PermissionRequest', tool, first.input, call);
    if ('refusal' in second) return second;
    // A PermissionRequest hook may answer for the user, unless a PreToolUse hook said to ask.
    if (second.hooks && first.hooks?.decision !== 'ask') {
      request = await requestOf(tool, second, context);
      verdict = request.decide();
    }
  }
  const { input, access, real: approvedFile } = request;
  const final = await resolveVerdict(call, { ...request, preview: () => call.preview(input) }, verdict);
  if (final.decision === 'deny') return { refusal: final.reason };
  return {
    input,
    approvedFile,
    executor: access.kind === 'shell' ? await executorFor(context, access, final) : undefined,
  };
}

/** Whether the rules allow a call by themselves, with no hook to run and nobody to ask. */
export async function needsNoApproval(tool: Tool, input: unknown, context: RunContext): Promise<boolean> {
  if (hasHooks(context, 'PreToolUse', { tool_name: tool.name })) return false;
  return (await requestOf(tool, { input }, context)).decide().decision === 'allow';
}

/** Judges a further access of a running tool, such as a redirect. Throws a UserError when it is refused. */
export async function approveAccess(tool: Tool, access: Access, call: CallSite): Promise<void> {
  const request = await requestOf(tool, { input: access }, call.context, access);
  const final = await resolveVerdict(call, request, request.decide());
  if (final.decision === 'deny') throw new UserError(final.reason);
}

/** Runs the hooks that follow a call, and passes on what they say as a message, since a result cannot instruct. */
export async function afterCall(
  tool: Tool,
  input: unknown,
  result: ToolResult,
  call: CallSite,
): Promise<{ result: ToolResult; halt?: string }> {
  const event = result.isError ? 'PostToolUseFailure' : 'PostToolUse';
  const { block, additionalContext, halt } = await fireToolHooks(event, tool, input, call, resultFields(result));
  const remarks = [...(block === undefined ? [] : [block]), ...additionalContext];
  if (remarks.length > 0) {
    const content = toBlocks(
      `After ${`${tool.name} ${subjectOf(input)}`.trim()}, a ${event} hook says: ${remarks.join('\n')}`,
    );
    call.context.record({ type: 'message', from: 'hook', content, quiet: true });
  }
  return { result, halt };
}

/** Runs the hooks that come before a call. */
async function runHooksBefore(
  event: 'PreToolUse' | 'PermissionRequest',
  tool: Tool,
  input: unknown,
  call: CallSite,
): Promise<HookedInput | Refusal> {
  const outcome = await fireToolHooks(event, tool, input, call);
  const { block, halt, additionalContext, failedGuard, updatedInput } = outcome;
  const mustAsk = failedGuard !== undefined && !ONLY_READS.has(tool.access(input, call.context).kind);
  const permission = mustAsk ? ({ decision: 'ask', reason: failedGuard } as const) : outcome.permission;
  for (const text of additionalContext) call.context.addNote(text);
  const updated = updatedInput === undefined ? undefined : tool.input.safeParse(updatedInput);
  const invalid =
    updated?.error && `A hook changed the input to one that is not valid. ${z.prettifyError(updated.error)}`;
  const reason = block === undefined ? (halt ?? invalid) : `A hook refused this call: ${block}`;
  if (reason === undefined) return { input: updated ? updated.data : input, hooks: permission };
  const access = tool.access(input, call.context);
  await record(call, { tool: tool.name, access, input }, { decision: 'deny', by: 'hook', reason });
  return { refusal: reason, halt };
}

async function requestOf(
  tool: Tool,
  { input, hooks }: HookedInput,
  context: RunContext,
  access = tool.access(input, context),
): Promise<ApprovalRequest & Pick<Call, 'real'>> {
  // A sandboxed program can change a link at any time, so the tool is held to the file that is judged here.
  const real = 'path' in access && wantsSandbox(context) ? resolveLinks(access.path) : undefined;
  const revealed = await revealedByGit(access, context);
  const decide = await deciderFor({ tool: tool.name, access, real, hooks, revealed });
  const policy = access.kind === 'shell' ? await commandPolicyOf(context) : (): Policy => policyOf(context);
  const decideNow = (): Verdict => {
    context.refreshConfig();
    return decide(policy());
  };
  return { tool: tool.name, access, input, real, decide: decideNow };
}

/** Turns a question into a yes or a no, and records that. */
async function resolveVerdict(call: CallSite, request: ApprovalRequest, verdict: Verdict): Promise<FinalVerdict> {
  const { context } = call;
  const final: FinalVerdict =
    verdict.decision === 'ask'
      ? {
          sandboxed: verdict.sandboxed,
          ...((await judge(context, request, verdict)) ?? (await askUser(context, request, verdict))),
        }
      : verdict;
  await record(call, request, final, 'rules' in verdict ? verdict.rules : undefined);
  return final;
}

async function record(
  { context, callId }: CallSite,
  { tool, access, input }: Pick<ApprovalRequest, 'tool' | 'access' | 'input'>,
  { decision, by, reason }: FinalVerdict,
  rules: readonly string[] = [],
): Promise<void> {
  if (by === 'routine') return;
  const call = `${tool} ${'path' in access ? shownPath(context.cwd, access.path) : subjectOf(input)}`.trim();
  const refused = decision === 'deny' ? { call, rules, isChange: await isChange(access, context) } : undefined;
  context.record({ type: 'permission', callId, decision, by, reason, refused });
}

/** In plan mode, changing nothing is the task. */
async function isChange(access: Access, context: RunContext): Promise<boolean> {
  if (context.mode() === 'plan') return false;
  if (access.kind !== 'shell') return access.kind === 'write';
  const { commandWrites } = await import('../permissions/shell/decide.ts');
  const policy = policyOf(context);
  return commandWrites(access.command, policy).paths.some((path) => isInAny(policy.folders, path));
}
