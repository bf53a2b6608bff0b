// `auto` mode: a small model answers in the user's place, when it is sure.
import * as z from 'zod';
import { textOf } from '../../protocol/wire.ts';
import { objectIn } from '../hooks/execute.ts';
import type { Question } from '../permissions/verdict.ts';
import type { RunScope } from '../scope.ts';
import { clip } from '../tools/bounds.ts';
import type { Request, Ruling } from './approval.ts';
import system from './judge.md';

const judgement = z.object({ decision: z.enum(['allow', 'deny']), reason: z.string().default('') });

const MAX_TASK_LENGTH = 4000;
/** A longer call goes to the user, since a judge that saw only part of it could be misled. */
const MAX_CALL_LENGTH = 60_000;

const tasks = new WeakMap<RunScope, string>();

export function noteTask(run: RunScope, task: string): void {
  tasks.set(run, clip(task, MAX_TASK_LENGTH));
}

/** Gives undefined when the question is not for the model, or it is unsure or cannot be reached. */
export async function judge(run: RunScope, { tool, input }: Request, question: Question): Promise<Ruling | undefined> {
  if (run.mode() !== 'auto' || question.weight !== 'ordinary') return undefined;
  const content = JSON.stringify({
    task: tasks.get(run),
    folder: run.cwd,
    tool,
    input,
    needsApproval: question.reason,
  });
  if (content.length > MAX_CALL_LENGTH) return undefined;
  const reply = await run
    .consult({ purpose: 'Permission check', model: 'haiku', system, content, maxTokens: 512 })
    .catch(() => '');
  run.signal.throwIfAborted();
  const { data } = judgement.safeParse(objectIn(textOf(reply)));
  const outcome = data?.decision === 'allow' ? 'Allowed' : 'Refused';
  return data && { decision: data.decision, by: 'model', reason: `${outcome} in auto mode. ${data.reason}`.trim() };
}
