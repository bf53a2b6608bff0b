// What a run does with its children, whether a model or a conductor leads it.
import type { Launch } from '../../protocol/launch.ts';
import type { Answers } from '../../protocol/prompts.ts';
import { hasEnded, isLive, type RunSummary } from '../../protocol/summary.ts';
import { findAgent } from '../definitions/discover.ts';
import { UserError } from '../errors.ts';
import { Halt } from './halt.ts';
import { chooseModel } from './identity.ts';
import type { Run } from './run.ts';

/** More agents than this at once are shown to the user first. */
const LARGEST_UNANNOUNCED = 8;

/** The child that an open call has started. Some servers use the same ids for the calls of every reply. */
export function childOfCall(run: Run, callId: string): RunSummary | undefined {
  return run.children.findLast((child) => child.key === callId && child.startedAt >= run.history.repliedAt);
}

/** Waits until a child has ended, or `leave` holds. When it pauses, so does the run, once no other child is live. */
export async function waitFor(run: Run, childId: string, leave?: (child: RunSummary) => boolean): Promise<RunSummary> {
  const child = (): RunSummary => run.shared.log.run(childId);
  const over = (): boolean => hasEnded(child().status) || Boolean(leave?.(child()));
  await run.rest(() => over() || (!isLive(child().status) && !run.hasLiveChildren));
  if (!over()) throw pausedBy(child());
  return child();
}

export function pausedBy({ cause, reason }: RunSummary): Halt {
  return new Halt({ status: 'paused', cause, reason });
}

/** Lets the user decline a large fan-out, or change its model. With nobody to ask, it proceeds under the budget. */
export async function previewFanOut(
  run: Run,
  key: string,
  launches: readonly Pick<Launch, 'agent' | 'model'>[],
): Promise<Answers['fanOut']> {
  if (launches.length <= LARGEST_UNANNOUNCED || !run.shared.host.interactive) return { proceed: true };
  const askUser = async (): Promise<Answers['fanOut']> => {
    const groups = new Map<string, { agent: string; model: string; count: number }>();
    for (const launch of launches) {
      const key = JSON.stringify([launch.agent, launch.model]);
      const group = groups.get(key) ?? { agent: launch.agent, model: modelFor(run, launch), count: 0 };
      groups.set(key, { ...group, count: group.count + 1 });
    }
    const ask = { groups: [...groups.values()], maxCostUsd: run.shared.budget.left(run.id) };
    return (await run.scope.ask('fanOut', ask)) ?? { proceed: true };
  };
  // A refusal is not kept, so that Resume asks again.
  return run.once(`fan-out:${key}`, askUser, ({ proceed }) => proceed);
}

function modelFor({ shared, summary }: Run, launch: Pick<Launch, 'agent' | 'model'>): string {
  try {
    return chooseModel(shared, findAgent(shared.workspace, launch.agent), launch, summary).model.id;
  } catch (error) {
    if (error instanceof UserError) return 'cannot start';
    throw error;
  }
}
