import type { Outcome } from '../../../protocol/events.ts';
import { familyFacts } from '../../../protocol/summary.ts';
import { fireHooks } from '../../hooks/fire.ts';
import { reportInstruction, reportTool } from '../../tools/toolbox.ts';
import type { Run } from '../state/run.ts';
import { pausedBy } from '../tree/children.ts';
import { remarksOn } from '../tree/reports.ts';

/** How often stop hooks may send a run back to work. */
const MAX_BLOCKS = 8;
/** How often a model is reminded of what it has to hand in. */
const MAX_REMINDERS = { text: 1, findings: 1, json: 2 };
/** Ollama passes on nothing of a call that it cannot parse. */
const EMPTY = 'Your reply was empty, or held a tool call that the server could not read.';

/** Gives the function that decides the outcome of a run with nothing left to answer, or sends it back to work. */
export function finisher(run: Run): () => Promise<Outcome | undefined> {
  const { history } = run;
  let blocks = 0;
  let reminders = 0;

  return async () => {
    const paused = run.children.find((child) => child.status === 'paused');
    if (paused) throw pausedBy(paused);
    if (!history.answered) return outcomeOfMentions(run);

    const { product } = history;
    const { report } = run.summary;
    // Once a report is in, a follow-up question may be answered in prose.
    const owed = report && !history.hasReported ? report : undefined;
    if (owed || (product.result === '' && product.output === undefined)) {
      if (reminders++ < MAX_REMINDERS[owed?.kind ?? 'text']) {
        const lead = product.result === '' && history.calls.length === 0 ? `${EMPTY} ` : '';
        run.addMessage('note', lead + (owed ? reportInstruction(owed) : 'Give your answer as text.'));
        return undefined;
      }
      const prose = owed && product.result && `answered in prose, and did not call ${reportTool(owed).name}`;
      const what = history.calls.length > 0 ? 'handed in no report that could be used' : prose || 'gave no answer';
      return { ...product, status: 'partial', reason: `The model ${what}. Resume to ask again, or try another model.` };
    }
    const hooks = await fireHooks(run.context, run.context.isSubagent ? 'SubagentStop' : 'Stop', {
      stop_hook_active: blocks > 0,
      last_assistant_message: product.result,
    });
    run.signal.throwIfAborted();
    const block = hooks.halt === undefined ? hooks.block : undefined;
    if (block !== undefined && blocks++ < MAX_BLOCKS) {
      run.addMessage('hook', `A hook did not accept your result: ${block}`);
      return undefined;
    }

    const objections = [
      block !== undefined && `A hook still rejected the result after ${MAX_BLOCKS} more tries: ${block}`,
      hooks.gate !== undefined && `A quality gate rejected the result: ${hooks.gate}`,
      hooks.unverified !== undefined && `The result is unverified: ${hooks.unverified}`,
    ].filter(Boolean);
    const caveat = [...objections, ...hooks.additionalContext].join('\n') || undefined;
    const result = hooks.updatedResult ?? product.result;
    const status = statusOf(run, block !== undefined || hooks.gate !== undefined);
    return { ...product, ...status, result, caveat, ...(caveat && { rejected: objections.length > 0 }) };
  };
}

/** An answer alone is no success: a hook may have rejected it, or nothing that it claims to have changed may have changed. */
function statusOf({ id, log, summary }: Run, isRejected: boolean): Outcome {
  if (isRejected)
    return { status: 'partial', cause: 'rejected', reason: 'A hook rejected its result. Tell it what to change.' };
  const { files, refused, hasRefusedChange } = familyFacts(log.family(id));
  // A reviewer's findings are whole without any change.
  if (!hasRefusedChange || files.length > 0 || summary.report?.kind === 'findings') return { status: 'completed' };
  const rules = [...new Set(refused.flatMap((refusal) => refusal.rules))];
  const remedy = rules.length > 0 ? `Allow ${rules.join(', ')}, and resume it.` : 'The transcript says why.';
  return { status: 'partial', reason: `Every change that it tried was refused. ${remedy}` };
}

/** The user only mentioned agents, so their results are the chat's. It completes only if they all did. */
function outcomeOfMentions(run: Run): Outcome {
  const reporters = new Set(run.history.reporters);
  const children = run.children.filter((child) => reporters.has(child.id));
  const results = children.map((child) => {
    const text = [child.result, ...remarksOn({ ...child, reason: undefined })].filter(Boolean).join('\n\n');
    return children.length === 1 ? text : `## ${child.agent}\n\n${text || child.reason}`;
  });
  const result = results.join('\n\n');
  if (run.inbox.refusal !== undefined) return { status: 'failed', result, reason: run.inbox.refusal };
  if (children.length === 0) return { status: 'failed', reason: 'Its task was lost in a crash. Send it again.' };
  const worst = children.find((child) => child.status !== 'completed');
  if (!worst) return { status: 'completed', result };
  const status = worst.status === 'partial' || worst.status === 'cancelled' ? worst.status : 'failed';
  return { status, result, reason: `${worst.agent} (${worst.id}): ${worst.reason}`, cause: worst.cause };
}
