// Runs each step as soon as those that it needs have ended. No model coordinates them.

import type { Outcome } from '../../protocol/events.ts';
import type { Finding } from '../../protocol/findings.ts';
import { fenced } from '../../protocol/format.ts';
import type { Launch } from '../../protocol/launch.ts';
import { type Ranking, type StepState, stateEvent } from '../../protocol/progress.ts';
import { findAgent } from '../config/agents/discover.ts';
import type { Orchestration } from '../runs/conversation/orchestration.ts';
import { allEnded } from '../system/async.ts';
import { UserError } from '../system/errors.ts';
import { modelFault } from './faults.ts';
import { type Plan, planSchema, type Step } from './format.ts';
import { itemsOf, labelOf, sharedFoldersOf } from './items.ts';
import { judge } from './judge.ts';
import { doItem } from './rounds.ts';
import { referencesIn, type Values } from './template.ts';
import { agentOf, type Done } from './work.ts';

interface Ended extends StepState {
  readonly step: Step;
  readonly items: readonly Done[];
  readonly result: string;
  readonly output?: unknown;
}

const DECLINED = 'You declined to start so many agents.';

export async function orchestrateWorkflow(stored: unknown, orchestration: Orchestration): Promise<Outcome> {
  const plan = planSchema.parse(stored);
  const { steps } = plan.workflow;
  const launches = steps
    .filter(isForeseeable)
    .flatMap((step) =>
      launchesOf(step, Array.isArray(step.forEach) ? step.forEach : [undefined], { inputs: plan.inputs }),
    );
  for (const agent of new Set(launches.map((launch) => launch.agent))) findAgent(orchestration.context.config(), agent);
  const fault = launches.map(({ model = '' }) => modelFault(model)).find(Boolean);
  if (fault) throw new UserError(fault.message);
  if (!(await orchestration.preview(launches))) return { status: 'cancelled', reason: DECLINED };

  // The user can retry a failed run while others work. Another pass takes in its result, and pays for nothing twice.
  for (;;) {
    const isOutdated = orchestration.watchRetries();
    const ends = await runSteps(orchestration, plan, isOutdated);
    if (!isOutdated()) return outcomeOf(ends);
  }
}

/** Starts no step on results that are outdated. */
async function runSteps(orchestration: Orchestration, plan: Plan, isOutdated: () => boolean): Promise<Ended[]> {
  const { steps } = plan.workflow;
  const ended = new Map<string, Ended>();
  const started = new Map<string, Promise<void>>();
  const start = (step: Step): Promise<void> => {
    const work = async (): Promise<void> => {
      await Promise.all(steps.filter(({ id }) => step.needs.includes(id)).map(start));
      if (step.needs.length > 0 && isOutdated()) return;
      const end = await runStep(orchestration, plan, step, ended);
      ended.set(step.id, end);
      orchestration.context.record(
        stateEvent(step.id, { status: end.status, failures: end.failures, ranking: end.ranking, isEmpty: end.isEmpty }),
      );
    };
    const promise = started.get(step.id) ?? work();
    started.set(step.id, promise);
    return promise;
  };
  await allEnded(steps.map(start));
  return steps.flatMap(({ id }) => ended.get(id) ?? []);
}

/** Whether its agents are known before anything has run. */
function isForeseeable({ forEach, agent, model, until }: Step): boolean {
  const references = referencesIn([agent, model, until?.agent, until?.model].join(' '));
  return (forEach === undefined || Array.isArray(forEach)) && !references.some((path) => path.startsWith('steps.'));
}

/** The most agents that a step can start. */
function launchesOf(step: Step, items: readonly unknown[], values: Values): Pick<Launch, 'agent' | 'model'>[] {
  const { until } = step;
  const round = [step, ...(until ? [until] : [])];
  const works = [...(until?.first ? [until] : []), ...Array.from({ length: until?.rounds ?? 1 }, () => round).flat()];
  return items.flatMap((item) => works.filter(({ agent }) => agent).map((work) => agentOf(work, { ...values, item })));
}

async function runStep(
  orchestration: Orchestration,
  plan: Plan,
  step: Step,
  ended: ReadonlyMap<string, Ended>,
): Promise<Ended> {
  const needed = step.needs.flatMap((id) => ended.get(id) ?? []);
  const isBlocked = needed.some(({ status }) => status === 'failed' || status === 'skipped');
  if (isBlocked) return { step, status: 'skipped', items: [], result: '' };
  const sources = sourcesOf(step);
  if (sources.length > 0 && sources.every((id) => ended.get(id)?.isEmpty)) return emptyEnd(step);
  orchestration.context.record(stateEvent(step.id, { status: 'running' }));

  const steps = Object.fromEntries([...ended].map(([id, { result, output }]) => [id, { result, output }]));
  const values = { inputs: plan.inputs, steps };
  const after = needed.flatMap(({ items }) => items.map((done) => done.stamp)).join(' ');
  const worktreeOf = step.in && ended.get(step.in)?.items[0]?.worktreeOf;
  const failure = (error: unknown): Done => {
    if (!(error instanceof UserError)) throw error;
    return { result: '', failure: error.message, isUndecided: true, stamp: 'failed' };
  };
  const isJudged = plan.workflow.steps.some((other) => other.judge === step.id);
  const hasPassers = `has passers:${step.id}`;
  let labels: string[] = [];
  const doAll = async (): Promise<Done[]> => {
    const items = await itemsOf(orchestration, step, values);
    if (!isForeseeable(step) && !(await orchestration.preview(launchesOf(step, items, values))))
      throw new UserError(DECLINED);
    labels = step.forEach === undefined ? [] : items.map(labelOf);
    const sharedFolders = sharedFoldersOf(labels);
    const jobs = items.map((item, index) => {
      const title = [step.id, labels[index]].filter(Boolean).join(': ');
      return {
        orchestration,
        key: `${step.id}/${index}`,
        title,
        sharedFolders,
        getsMoreRounds: !orchestration.recall(hasPassers),
        values: { ...values, item },
        worktreeOf,
        after,
      };
    });
    const candidates = step.judge === undefined ? undefined : (ended.get(step.judge)?.items ?? []);
    return allEnded(jobs.map((job) => (candidates ? judge(job, step, candidates) : doItem(job, step)).catch(failure)));
  };
  const items = await doAll().catch((error: unknown) => [failure(error)]);
  if (isJudged && items.some((done) => !done.failure)) await orchestration.once(hasPassers, async () => true);
  return items.length === 0 ? emptyEnd(step) : endOf(step, items, labels, isJudged);
}

/** The steps whose results an agent's step works from. */
function sourcesOf({ prompt = '', forEach }: Step): string[] {
  const references = referencesIn(`${prompt} ${typeof forEach === 'string' ? forEach : ''}`);
  return references.flatMap((path) => /^steps\.([^.]+)/.exec(path)?.[1] ?? []);
}

function emptyEnd(step: Step): Ended {
  const output = step.forEach === undefined ? undefined : [];
  return { step, status: 'completed', isEmpty: true, items: [], output, result: 'There were no items to work on.' };
}

/** Among candidates for a judge, a failure is just a loss, unless it could not be checked. */
function endOf(step: Step, items: readonly Done[], labels: readonly string[], isJudged: boolean): Ended {
  const failures = items.flatMap(({ failure }, item) =>
    failure ? { item, label: labels[item], reason: failure } : [],
  );
  const results = items.map(({ result, failure, caveat }, index) =>
    [labels[index] && `## ${labels[index]}`, failure ? `FAILED: ${failure}` : result, caveat]
      .filter(Boolean)
      .join('\n\n'),
  );
  const allFailed = failures.length > 0 && failures.length === items.length;
  const isWhole = isJudged ? !items.some(({ isUndecided }) => isUndecided) : failures.length === 0;
  const status = allFailed ? 'failed' : isWhole ? 'completed' : 'partial';
  const output =
    step.forEach === undefined ? items[0]?.output : items.map((done) => (done.failure ? null : done.output));
  const ranking = step.judge && !allFailed ? (output as Ranking) : undefined;
  return { step, items, status, output, ranking, failures, result: results.join('\n\n') };
}

/** The workflow's result is that of the steps which nothing else needs. */
function outcomeOf(ends: readonly Ended[]): Outcome {
  const last = ends.filter(
    ({ step, status }) =>
      ['completed', 'partial'].includes(status) && !ends.some((other) => other.step.needs.includes(step.id)),
  );
  const troubled = ends.filter(({ status }) => status === 'failed' || status === 'partial');
  const caveats = ends.flatMap(({ step, items }) =>
    items.flatMap(({ caveat }) => (caveat ? [`${step.id}: ${caveat}`] : [])),
  );
  const reviews = last.filter(({ step }) => step.output === 'findings');
  const reasons = troubled.flatMap(({ step, failures = [] }) =>
    failures.map(({ label, reason }) => [`Step ${step.id}`, label, reason].filter(Boolean).join(': ')),
  );
  return {
    status:
      troubled.length === 0 ? 'completed' : troubled.some(({ status }) => status === 'failed') ? 'failed' : 'partial',
    result: last
      .map(({ step, result }) =>
        last.length > 1 ? `# ${step.id}\n\n${step.run === undefined ? result : fenced(result)}` : result,
      )
      .join('\n\n'),
    output: last.length === 1 ? last[0]?.output : undefined,
    findings:
      reviews.length > 0
        ? reviews.flatMap(({ items }) => items.flatMap((done) => (done.output ?? []) as Finding[]))
        : undefined,
    reason:
      reasons.length > 0
        ? `${reasons.join('\n')}\nResuming keeps what succeeded, and tries the rest again.`
        : undefined,
    caveat: caveats.join('\n') || undefined,
  };
}
