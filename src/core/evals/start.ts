// Starts a suite, or goes on with one that stopped.
import type { PermissionMode } from '../../protocol/choices.ts';
import type { Command } from '../../protocol/commands.ts';
import type { RunEvent } from '../../protocol/events.ts';
import { headline } from '../../protocol/format.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { UserError } from '../system/errors.ts';
import type { Plan } from './plan.ts';

/** What this needs of the engine. */
interface Runner {
  send(command: Command): Promise<string>;
  conversations(): RunTree[];
  events(runId: string): RunEvent[];
}

export interface StartOptions {
  readonly mode?: PermissionMode;
  /** The new total for a suite that is resumed. */
  readonly budgetUsd?: number;
  readonly fresh?: boolean;
}

/** Resumes the last run of the same plan if that stopped before its end, so that no attempt is paid for twice. */
export async function startSuite(
  runner: Runner,
  plan: Plan,
  { mode, budgetUsd, fresh }: StartOptions = {},
): Promise<{ id: string; resumed: boolean }> {
  const comparable = (each: unknown): string => JSON.stringify({ ...(each as Plan), concurrency: 0 });
  const title = suiteTitle(plan);
  const isSame = (run: RunTree): boolean => {
    const [started] = run.kind === 'eval' && run.title === title && run.mode === mode ? runner.events(run.id) : [];
    return started?.type === 'started' && comparable(started.plan) === comparable(plan);
  };
  const last = fresh ? undefined : runner.conversations().find(isSame);
  if (last && isResumable(last)) {
    try {
      if (budgetUsd) await runner.send({ type: 'configure', runId: last.id, budgetUsd });
      return { id: await runner.send({ type: 'resume', runId: last.id }), resumed: true };
    } catch (error) {
      // It ran on another server, whose results would not compare with this one's.
      if (!(error instanceof UserError)) throw error;
    }
  }
  // With no default provider, the judge falls back on the suite's own.
  const model = plan.variants[0]?.model;
  return {
    id: await runner.send({ type: 'orchestrate', kind: 'eval', name: 'tests', title, plan, mode, model }),
    resumed: false,
  };
}

export function isResumable({ status, cause }: RunTree): boolean {
  return status === 'paused' || status === 'cancelled' || cause === 'setup';
}

export function suiteTitle({ cases, improve }: Plan): string {
  const [first] = cases;
  if (improve) return `Improve the description of ${improve.agent}`;
  if (first && !first.agent && first.shouldTrigger !== undefined) return headline(`Route: ${first.prompt}`);
  if (first && cases.length === 1) return headline(`Test ${first.name}`);
  const agent = cases.every((each) => each.agent === first?.agent) && first?.agent;
  return `Test ${cases.length} cases${agent ? ` of ${agent}` : ''}`;
}
