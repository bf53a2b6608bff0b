// What a run does with its children, whether a model or an orchestrator leads it.

import type { Launch } from '../../../protocol/launch.ts';
import type { Answers } from '../../../protocol/prompts.ts';
import type { RunSummary } from '../../../protocol/summary.ts';
import { hasEnded, isLive } from '../../../protocol/summary.ts';
import type { Content } from '../../../protocol/wire.ts';
import { findAgent } from '../../config/agents/discover.ts';
import { UserError } from '../../system/errors.ts';
import { grouped } from '../../system/values.ts';
import { Halt } from '../state/halt.ts';
import type { ModelClient } from '../state/model-client.ts';
import type { Run } from '../state/run.ts';
import type { AttemptSpawn, Spawn } from './identity.ts';
import { subagentModel } from './identity.ts';

/** A fan-out of more agents than this is shown to the user first. */
export const MAX_UNANNOUNCED = 8;

/** How a run starts and steers the runs below it. Its conversation provides this. */
export interface Delegation {
  /** Levels of subagents below the main conversation. */
  readonly maxDepth: number;
  /** Starts a child, and gives its id. */
  spawn(parent: Run, spawn: Spawn | AttemptSpawn): string;
  /** Steers a live run, or resumes any other with the message. */
  message(runId: string, from: 'user' | 'parent', content: Content): Promise<void>;
  resume(runId: string): void;
  stop(runId: string): void;
}

/** Waits until a child has ended, or `stopWaiting` holds. If it pauses, so does the run, once no other child is live. */
export async function waitForChild(
  run: Run,
  childId: string,
  stopWaiting?: (child: RunSummary) => boolean,
): Promise<RunSummary> {
  const child = (): RunSummary => run.log.run(childId);
  const isOver = (): boolean => hasEnded(child().status) || Boolean(stopWaiting?.(child()));
  await run.waitUntil(() => isOver() || (!isLive(child().status) && !run.hasLiveChildren));
  if (!isOver()) throw pausedBy(child());
  return child();
}

export function pausedBy({ cause, reason }: RunSummary): Halt {
  return new Halt({ status: 'paused', cause, reason });
}

/** Lets the user decline a large fan-out, or change its model. With nobody to ask, it proceeds under the budget. */
export async function previewFanOut(
  run: Run,
  client: ModelClient,
  key: string,
  launches: readonly Pick<Launch, 'agent' | 'model'>[],
): Promise<Answers['fanOut']> {
  if (launches.length <= MAX_UNANNOUNCED || !run.context.host.interactive) return { proceed: true };
  const askUser = async (): Promise<Answers['fanOut']> => {
    const alike = grouped(launches, ({ agent, model }) => JSON.stringify([agent, model]));
    const groups = [...alike.values()].flatMap(([launch, ...others]) =>
      launch ? { agent: launch.agent, model: modelIdFor(run, client, launch), count: others.length + 1 } : [],
    );
    return (await run.context.ask('fanOut', { groups, maxCostUsd: client.budget.left(run.id) })) ?? { proceed: true };
  };
  // A refusal is not kept, so that Resume asks again.
  return run.once(`fan-out:${key}`, askUser, ({ proceed }) => proceed);
}

function modelIdFor({ context, summary }: Run, client: ModelClient, launch: Pick<Launch, 'agent' | 'model'>): string {
  const config = context.config();
  try {
    return client.model(subagentModel(config, findAgent(config, launch.agent), launch, summary).name, summary.model).id;
  } catch (error) {
    if (error instanceof UserError) return 'cannot start';
    throw error;
  }
}
