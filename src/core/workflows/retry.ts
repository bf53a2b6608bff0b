import { needsRetry, progressOf } from '../../protocol/progress.ts';
import { conversationOf } from '../../protocol/summary.ts';
import type { Engine } from '../runs/api.ts';

/**
 * Gives one run of a workflow another go. Resuming the workflow would retry all that failed, so it follows only when
 * nothing else has, and never after the user stopped it.
 */
export async function retryItem(engine: Engine, runId: string): Promise<void> {
  await engine.send({ type: 'resume', runId });
  const workflow = await engine.settled(conversationOf(runId));
  if (workflow.status === 'cancelled' || workflow.status === 'paused') return;
  const runs = progressOf(workflow, engine.events(workflow.id)).flatMap((step) => step.runs);
  if (runs.some((run) => needsRetry(run) || run.status === 'paused')) return;
  await engine.send({ type: 'resume', runId: workflow.id });
}
