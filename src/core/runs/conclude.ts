import type { Outcome } from '../../protocol/events.ts';
import { fireHooks } from '../hooks/fire.ts';
import { reportInstruction } from '../tools/toolbox.ts';
import { pausedBy } from './children.ts';
import { remarksOn } from './report.ts';
import type { Run } from './run.ts';

/** How often stop hooks may send a run back to work. */
const MOST_BLOCKS = 8;
/** How often a run that owes a JSON report is reminded of it. */
const MOST_REMINDERS = 2;

/** Gives the function that ends a run with nothing to answer, unless its children, hooks or user give it more. */
export function concluder(run: Run): () => Promise<Outcome | undefined> {
  const { history } = run;
  const isIdle = (): boolean => run.submitting === 0 && !run.hasLiveChildren;
  let blocks = 0;
  let reminders = 0;

  return async () => {
    await run.rest(() => history.isDue || isIdle());
    if (history.isDue || !isIdle()) return undefined;
    const paused = run.children.find((child) => child.status === 'paused');
    if (paused) throw pausedBy(paused);
    if (!history.answered) return withoutReply(run);

    const { product } = history;
    const { report } = run.summary;
    if (report?.kind === 'json' && product.output === undefined && reminders++ < MOST_REMINDERS) {
      run.say('note', reportInstruction(report));
      return undefined;
    }
    if (report && product.result === '' && product.output === undefined) {
      run.closing = true;
      return { status: 'failed', reason: 'The model gave no answer. Resume to try again.' };
    }
    const verdict = await fireHooks(run.scope, run.scope.isSubagent ? 'SubagentStop' : 'Stop', {
      stop_hook_active: blocks > 0,
      last_assistant_message: product.result,
    });
    run.signal.throwIfAborted();
    const block = verdict.halt === undefined ? verdict.block : undefined;
    if (block !== undefined && blocks++ < MOST_BLOCKS) run.say('hook', `A hook did not accept your result: ${block}`);
    if (history.isDue || !isIdle()) return undefined;

    const caveats = [
      block !== undefined && `A hook still rejected the result after ${MOST_BLOCKS} more tries: ${block}`,
      verdict.gate !== undefined && `A quality gate rejected the result: ${verdict.gate}`,
      verdict.unverified !== undefined && `The result is unverified: ${verdict.unverified}`,
      ...verdict.context,
    ];
    run.closing = true;
    const result = verdict.updatedResult ?? product.result;
    return { ...product, status: 'completed', result, caveat: caveats.filter(Boolean).join('\n') || undefined };
  };
}

/** The user called agents directly, so their results are the run's, and its status is the first that is no success. */
function withoutReply(run: Run): Outcome {
  run.closing = true;
  const reporters = new Set(run.history.reporters);
  const children = run.children.filter((child) => reporters.has(child.id));
  const results = children.map((child) => {
    const text = [child.result, ...remarksOn({ ...child, reason: undefined })].filter(Boolean).join('\n\n');
    return children.length === 1 ? text : `## ${child.agent}\n\n${text || child.reason}`;
  });
  const result = results.join('\n\n');
  if (run.rejection !== undefined) return { status: 'failed', result, reason: run.rejection };
  if (children.length === 0) return { status: 'failed', reason: 'Its task was lost in a crash. Send it again.' };
  const worst = children.find((child) => child.status !== 'completed');
  if (!worst) return { status: 'completed', result };
  const status = worst.status === 'partial' || worst.status === 'cancelled' ? worst.status : 'failed';
  return { status, result, reason: `${worst.agent} (${worst.id}): ${worst.reason}`, cause: worst.cause };
}
