// How far a workflow has come, as its journal tells.
import type { NewEvent, RunEvent } from './events.ts';
import { REVISED_PLAN } from './launch.ts';
import { isLive } from './summary.ts';
import type { RunTree } from './tree.ts';
import { addSpend, NO_SPEND, type Spend } from './usage.ts';

export interface Placing {
  /** Its place in the step's list, from 1. */
  readonly candidate: number;
  readonly runId?: string;
  /** The run to apply. */
  readonly worktreeOf?: string;
}

export interface Ranking {
  /** The best first. Candidates that failed are not in it. */
  readonly ranking: readonly Placing[];
  readonly reason: string;
}

export interface Failure {
  /** Its place in the step's list, from 0. */
  readonly item: number;
  /** Absent for a step with no `forEach`. */
  readonly label?: string;
  readonly reason: string;
}

export interface StepState {
  /** `partial` means that some items failed, and `skipped` that a step which it needs did. */
  readonly status: 'pending' | 'running' | 'completed' | 'partial' | 'failed' | 'skipped';
  readonly failures?: readonly Failure[];
  readonly ranking?: Ranking;
  /** It had no items, or only such steps to work from. */
  readonly isEmpty?: boolean;
}

export interface StepRun extends RunTree {
  readonly item: number;
  /** A later run has done the same work with newer input. */
  readonly superseded: boolean;
}

export interface StepProgress extends Omit<StepState, 'status'>, Spend {
  readonly id: string;
  readonly needs: readonly string[];
  /** Its agents, or its command. */
  readonly label: string;
  readonly isCommand: boolean;
  readonly status: StepState['status'] | 'waiting' | 'paused' | 'cancelled';
  readonly runs: readonly StepRun[];
}

/** The part of a stored plan that the views read. */
interface Outline {
  readonly inputs: Readonly<Record<string, string>>;
  readonly workflow: { readonly steps: readonly { id: string; needs: string[]; agent?: string; run?: string }[] };
}

const STATE = 'state:';

export function stateEvent(stepId: string, state: StepState): NewEvent {
  return { type: 'step', key: STATE + stepId, value: state };
}

/** The plan that a workflow's run follows now. */
export function planOf(events: readonly RunEvent[]): Outline | undefined {
  const [first] = events;
  if (first?.type !== 'started' || first.kind !== 'workflow') return undefined;
  const revision = events.findLast((event) => event.type === 'step' && event.key === REVISED_PLAN);
  return (revision?.type === 'step' ? revision.value : first.plan) as Outline;
}

/** The steps that nothing needs, whose results are the workflow's. */
export function lastSteps(steps: readonly StepProgress[]): StepProgress[] {
  return steps.filter(({ id }) => !steps.some(({ needs }) => needs.includes(id)));
}

export function progressOf(run: RunTree, events: readonly RunEvent[]): StepProgress[] {
  const states = statesOf(events);
  return (planOf(events)?.workflow.steps ?? []).map(({ id, needs, agent = '', run: command }) => {
    const { at, ...state } = states.get(id) ?? { status: 'pending', at: 0 };
    const runs = runsOfStep(run, id);
    const retried = new Set(runs.filter(({ updatedAt }) => updatedAt > at).map(({ item }) => item));
    const agents = [...new Set(runs.map((child) => child.agent))].join(', ');
    return {
      ...state,
      id,
      needs,
      runs,
      failures: state.failures?.filter(({ item }) => !retried.has(item)),
      ...runs.reduce((sum, child) => addSpend(sum, child.total), NO_SPEND),
      isCommand: command !== undefined,
      label: command ?? (agents || (agent.includes('{{') ? '' : agent)),
      status: state.status === 'running' ? statusUnderWay(run, runs) : state.status,
    };
  });
}

function statesOf(events: readonly RunEvent[]): Map<string, StepState & { at: number }> {
  const states = new Map<string, StepState & { at: number }>();
  for (const event of events) {
    if (event.type === 'step' && event.key.startsWith(STATE)) {
      states.set(event.key.slice(STATE.length), { ...(event.value as StepState), at: event.at });
    } else if (event.type === 'status' && event.status === 'queued') {
      // A resume gives every step that has not completed another chance.
      for (const [id, { status }] of states) if (status !== 'completed') states.delete(id);
    }
  }
  return states;
}

/** A run's key is `step/item/…/input`: what it does, and then a hash of what it was given. */
function runsOfStep(workflow: RunTree, id: string): StepRun[] {
  const workOf = ({ key = '' }: RunTree): string => key.slice(0, key.lastIndexOf('/'));
  const runs = workflow.children.filter((child) => child.key?.startsWith(`${id}/`));
  const latest = new Map(runs.map((child) => [workOf(child), child]));
  return runs
    .map((child) => ({
      ...child,
      item: Number(child.key?.split('/')[1]),
      superseded: latest.get(workOf(child)) !== child,
    }))
    .sort((a, b) => a.item - b.item);
}

function statusUnderWay(workflow: RunTree, runs: readonly RunTree[]): StepProgress['status'] {
  if (!isLive(workflow.status)) return workflow.status === 'paused' ? 'paused' : 'cancelled';
  return runs.some(({ status }) => status === 'waiting') ? 'waiting' : 'running';
}

/** Whether a run did not finish, and its step still lacks its result. */
export function needsRetry({ status, superseded }: StepRun): boolean {
  return !superseded && (status === 'failed' || status === 'partial' || status === 'cancelled');
}
