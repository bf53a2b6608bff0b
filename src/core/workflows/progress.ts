// How far a workflow has come, as its journal tells.
import type { NewEvent, RunEvent } from '../../protocol/events.ts';
import { isLive } from '../../protocol/summary.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { addSpend, NO_SPEND, type Spend } from '../../protocol/usage.ts';
import type { Plan } from './format.ts';
import type { Ranking } from './judge.ts';

export interface StepState {
  /** `partial` means that some items failed, and `skipped` that a step which it needs did. */
  readonly status: 'pending' | 'running' | 'completed' | 'partial' | 'failed' | 'skipped';
  readonly reason?: string;
  readonly ranking?: Ranking;
}

export interface StepProgress extends Omit<StepState, 'status'>, Spend {
  readonly id: string;
  readonly needs: readonly string[];
  /** Its agent, or its command. */
  readonly label: string;
  readonly status: StepState['status'] | 'paused' | 'cancelled';
  readonly runs: readonly RunTree[];
}

export function stateEvent(stepId: string, state: StepState): NewEvent {
  return { type: 'step', key: `state:${stepId}`, value: state };
}

export function progressOf(run: RunTree, events: readonly RunEvent[]): StepProgress[] {
  const [first] = events;
  const plan = first?.type === 'started' && first.kind === 'workflow' ? (first.plan as Plan) : undefined;
  const states = new Map(events.flatMap((event) => (event.type === 'step' ? [[event.key, event.value] as const] : [])));
  return (plan?.workflow.steps ?? []).map(({ id, needs, agent, run: command }) => {
    const state = (states.get(`state:${id}`) as StepState | undefined) ?? { status: 'pending' };
    const runs = run.children.filter((child) => child.key?.startsWith(`${id}/`));
    const cutShort = state.status === 'running' && !isLive(run.status);
    return {
      ...state,
      id,
      needs,
      runs,
      ...runs.reduce((sum, child) => addSpend(sum, child.total), NO_SPEND),
      label: command ?? ([...new Set(runs.map((child) => child.agent))].join(', ') || (agent ?? '')),
      status: cutShort ? (run.status === 'paused' ? 'paused' : 'cancelled') : state.status,
    };
  });
}
