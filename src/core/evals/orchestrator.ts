// Leads a suite: every attempt at every case, a few at a time.
import type { Outcome } from '../../protocol/events.ts';
import { readEvents, readTree } from '../journal/store.ts';
import type { Orchestration } from '../runs/conversation/orchestration.ts';
import { allEnded } from '../system/async.ts';
import { UserError } from '../system/errors.ts';
import { type AttemptResult, type Job, runAttempt } from './attempt.ts';
import type { TestCase } from './cases.ts';
import { proposeDescription } from './improve.ts';
import { agentsHashOf, type Plan, type Variant } from './plan.ts';
import { attemptKey, reportOf } from './report.ts';
import { reportText, verdictText } from './text.ts';

export async function orchestrateSuite(stored: unknown, orchestration: Orchestration): Promise<Outcome> {
  const plan = stored as Plan;
  const { context } = orchestration;
  if (agentsHashOf(context.config(), plan.cases) !== plan.agentsHash) {
    throw new UserError('An agent has changed since these tests began. Run them again from the start.');
  }
  let { variants } = plan;
  if (plan.improve) {
    const { training, file } = plan.improve;
    const jobs = training.flatMap((testCase, index) => jobsOf(testCase, index, { label: 'training' }, 'training'));
    const results = await runAll(orchestration, plan, jobs);
    const { text } = await proposeDescription(orchestration, plan.improve, jobs, results);
    variants = variants.map((variant) => (variant.isBaseline ? variant : { ...variant, agents: [{ file, text }] }));
  }
  // Variants take turns, so that a slow minute of the server does not fall on one of them.
  const jobs = plan.cases.flatMap((testCase, index) =>
    variants.flatMap((variant, row) => jobsOf(testCase, index, variant, row)),
  );
  await runAll(orchestration, plan, jobs);

  const report = reportOf(readTree(context.workspace, context.id), readEvents(context.workspace, context.id));
  return {
    status: 'completed',
    result: reportText(report),
    caveat: report.passed || plan.improve ? undefined : verdictText(report),
  };
}

function jobsOf(testCase: TestCase, index: number, variant: Variant, row: number | 'training'): Job[] {
  return Array.from({ length: testCase.runs }, (_, number) => ({
    key: attemptKey(row, index, number),
    title: `${testCase.name}${testCase.runs > 1 ? ` #${number + 1}` : ''}${variant.label && ` (${variant.label})`}`,
    testCase,
    variant,
  }));
}

/** A local server takes few requests at once, and an attempt that waits in its queue would run out of time. */
async function widthOf(orchestration: Orchestration, plan: Plan, jobs: readonly Job[]): Promise<number> {
  const names = new Set(jobs.map(({ variant, testCase }) => variant.model ?? testCase.model ?? 'default'));
  // A model that cannot be reached is reported by the attempts that need it.
  const models = await Promise.allSettled([...names].map((name) => orchestration.model(name)));
  const limits = models.flatMap((model) => (model.status === 'fulfilled' && model.value.concurrency) || []);
  return Math.min(plan.concurrency, jobs.length, ...limits);
}

/** Once the suite pauses or stops, no further attempt begins. */
async function runAll(orchestration: Orchestration, plan: Plan, jobs: readonly Job[]): Promise<AttemptResult[]> {
  const results: AttemptResult[] = [];
  const waiting = [...jobs.entries()];
  const work = async (): Promise<void> => {
    try {
      for (let next = waiting.shift(); next; next = waiting.shift())
        results[next[0]] = await runAttempt(orchestration, plan, next[1]);
    } finally {
      waiting.length = 0;
    }
  };
  await allEnded(Array.from({ length: await widthOf(orchestration, plan, jobs) }, work));
  return results;
}
