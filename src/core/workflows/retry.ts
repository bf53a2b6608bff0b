import type { Command } from '../../protocol/commands.ts';
import type { RunEvent } from '../../protocol/events.ts';
import { needsRetry, progressOf } from '../../protocol/progress.ts';
import { conversationOf } from '../../protocol/summary.ts';
import type { RunTree } from '../../protocol/tree.ts';

/** The part of the engine that a retry needs. */
interface RunControl {
  send(command: Command): Promise<string>;
  settled(runId: string): Promise<RunTree>;
  events(runId: string): RunEvent[];
}

/**
 * Gives one run of a workflow another go. Resuming the workflow would retry all that failed, so it follows only when
 * nothing else has, and never after the user stopped it.
 */
export async function retryItem(engine: RunControl, runId: string): Promise<void> {
  await engine.send({ type: 'resume', runId });
  const workflow = await engine.settled(conversationOf(runId));
  if (workflow.status === 'cancelled' || workflow.status === 'paused') return;
  const steps = progressOf(workflow, engine.events(workflow.id));
  if (steps.some(({ status, failures }) => status !== 'completed' && failures?.length)) return;
  if (steps.flatMap(({ runs }) => runs).some((run) => needsRetry(run) || run.status === 'paused')) return;
  await engine.send({ type: 'resume', runId: workflow.id });
}
