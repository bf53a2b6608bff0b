// `auto` mode: a small model answers in the user's place, when it is sure.
import * as z from 'zod';
import { textOf } from '../../protocol/wire.ts';
import type { RunContext } from '../context/run-context.ts';
import { objectIn } from '../hooks/execute.ts';
import type { AskVerdict } from '../permissions/verdict.ts';
import { clip } from '../system/text.ts';
import type { ApprovalRequest, FinalVerdict } from './ask-user.ts';
import system from './judge.md';

const judgement = z.object({ decision: z.enum(['allow', 'deny']), reason: z.string().default('') });

const MAX_TASK_LENGTH = 4000;
/** A longer call goes to the user, since a judge that saw only part of it could be misled. */
const MAX_CALL_LENGTH = 60_000;

/** Gives undefined when the question is not for the model, or it is unsure or cannot be reached. */
export async function judge(
  context: RunContext,
  { tool, input }: ApprovalRequest,
  question: AskVerdict,
): Promise<FinalVerdict | undefined> {
  if (context.mode() !== 'auto' || question.level !== 'ordinary') return undefined;
  const content = JSON.stringify({
    task: clip(context.task(), MAX_TASK_LENGTH),
    folder: context.cwd,
    tool,
    input,
    needsApproval: question.reason,
  });
  if (content.length > MAX_CALL_LENGTH) return undefined;
  const reply = await context
    .askModel({ purpose: 'Permission check', model: 'fast', system, content, maxTokens: 512 })
    .catch(() => '');
  context.signal.throwIfAborted();
  const { data } = judgement.safeParse(objectIn(textOf(reply)));
  const outcome = data?.decision === 'allow' ? 'Allowed' : 'Refused';
  return data && { decision: data.decision, by: 'model', reason: `${outcome} in auto mode. ${data.reason}`.trim() };
}
