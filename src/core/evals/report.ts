// What a suite has come to so far, folded from its journal.
import type { Update } from '../../protocol/commands.ts';
import type { RunEvent } from '../../protocol/events.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { UserError } from '../system/errors.ts';
import type { AttemptResult } from './attempt.ts';
import type { TestCase } from './cases.ts';
import type { Proposal } from './improve.ts';
import type { Plan, Variant } from './plan.ts';

/** Two-sided, at 5%. */
const Z_LIMIT = 1.96;
const ROUNDING = 1e-9;

export interface CaseReport {
  readonly name: string;
  readonly agent?: string;
  readonly file: string;
  /** `pending` until all its attempts are graded. */
  readonly status: 'passed' | 'failed' | 'error' | 'pending';
  /** The mean of its attempts, in which one that is not yet graded counts as 0. */
  readonly score: number;
  readonly runs: readonly AttemptResult[];
}

/** The mean for one attempt, and how much attempts at the same case differ: their pooled standard deviation. */
export interface Measure {
  readonly mean: number;
  /** Null when no case has two attempts. */
  readonly spread: number | null;
}

export interface VariantReport extends Omit<Variant, 'agents'> {
  readonly passed: boolean;
  /** The mean of its cases. */
  readonly score: number;
  /** Cost is absent when a price is unknown. */
  readonly measures: Readonly<Partial<Record<MeasureName, Measure>>>;
  /** Over all findings graders. Null when there is nothing to divide by. */
  readonly findings?: {
    readonly precision: number | null;
    readonly recall: number | null;
    readonly expected: number;
    readonly found: number;
    readonly right: number;
    readonly wrong: number;
  };
  readonly cases: readonly CaseReport[];
}

export interface Comparison {
  readonly label: string;
  readonly against: string;
  readonly differences: Readonly<Partial<Record<MeasureName, { readonly by: number; readonly withinNoise: boolean }>>>;
}

export interface Report {
  readonly runId: string;
  readonly passed: boolean;
  readonly isComplete: boolean;
  readonly threshold: number;
  /** The attempts of all variants that have no grades. */
  readonly errors: number;
  /** Of the whole suite, judges included. */
  readonly costUsd: number | null;
  /** The variant that decides the suite: the cheapest that passes, or else the first. */
  readonly main: VariantReport;
  /** The same with the agents as they were. */
  readonly baseline?: VariantReport;
  readonly variants: readonly VariantReport[];
  readonly comparisons: readonly Comparison[];
  /** With several models, the cheapest that passes. */
  readonly cheapest?: string;
  readonly proposal?: Proposal;
}

const MEASURES = {
  score: ({ score }: AttemptResult) => score,
  costUsd: ({ costUsd }: AttemptResult) => costUsd ?? Number.NaN,
  durationMs: ({ durationMs }: AttemptResult) => durationMs,
};
export type MeasureName = keyof typeof MEASURES;

export function attemptKey(row: number | 'training', caseIndex: number, number: number): string {
  return `${row}-${caseIndex}-${number}`;
}

/** The result that an update brings, if it is that of an attempt. */
export function attemptResultIn(update: Update): AttemptResult | undefined {
  if (update.type !== 'event' || update.summary.kind !== 'eval' || update.event.type !== 'step') return undefined;
  return update.event.key.startsWith('result/') ? (update.event.value as AttemptResult) : undefined;
}

export function reportOf(run: RunTree, events: readonly RunEvent[]): Report {
  const [started] = events;
  if (started?.type !== 'started' || started.kind !== 'eval') throw new UserError(`${run.id} is not a run of tests.`);
  const plan = started.plan as Plan;
  const steps = new Map(events.flatMap((event) => (event.type === 'step' ? [[event.key, event.value] as const] : [])));
  const variants = plan.variants.map((variant, row) => {
    const cases = plan.cases.map((testCase, index) => {
      const keys = Array.from({ length: testCase.runs }, (_, number) => `result/${attemptKey(row, index, number)}`);
      return caseReport(
        testCase,
        keys.flatMap((key) => (steps.get(key) as AttemptResult | undefined) ?? []),
        plan.threshold,
      );
    });
    return variantReport(plan, variant, cases);
  });
  const current = variants.filter(({ isBaseline }) => !isBaseline);
  const costOf = ({ measures }: VariantReport): number => measures.costUsd?.mean ?? Number.MAX_VALUE;
  const [best] = current.filter(({ passed }) => passed).sort((a, b) => costOf(a) - costOf(b));
  const main = (best ?? current[0]) as VariantReport;
  const baselineOf = ({ model, deep }: VariantReport): VariantReport | undefined =>
    variants.find((each) => each.isBaseline && each.model === model && each.deep === deep);
  return {
    runId: run.id,
    passed: main.passed,
    isComplete: variants.every(({ cases }) => cases.every(({ status }) => status !== 'pending')),
    threshold: plan.threshold,
    errors: variants.flatMap(({ cases }) => cases.flatMap(({ runs }) => runs.filter(({ error }) => error))).length,
    costUsd: run.total.costUsd,
    main,
    baseline: baselineOf(main),
    variants,
    comparisons: current.flatMap((variant) =>
      [baselineOf(variant), current[0]].flatMap((other) => (other && other !== variant ? compare(variant, other) : [])),
    ),
    cheapest: current.some(({ model }) => model !== main.model) && best?.measures.costUsd ? best.model : undefined,
    proposal: steps.get('proposal') as Proposal | undefined,
  };
}

function caseReport(
  { name, agent, file, runs: wanted }: TestCase,
  runs: readonly AttemptResult[],
  threshold: number,
): CaseReport {
  const score = sum(runs.map(MEASURES.score)) / wanted;
  const graded = runs.some(({ error }) => error) ? 'error' : score + ROUNDING >= threshold ? 'passed' : 'failed';
  return { name, agent, file, status: runs.length < wanted ? 'pending' : graded, score, runs };
}

function variantReport(
  plan: Plan,
  { agents: _agents, ...variant }: Variant,
  cases: readonly CaseReport[],
): VariantReport {
  const measures = eachMeasure((valueOf) => {
    const samples = cases.map(({ runs }) => runs.map(valueOf)).filter(({ length }) => length > 0);
    const freedom = sum(samples.map(({ length }) => length - 1));
    const average = mean(samples.map(mean));
    return Number.isNaN(average)
      ? undefined
      : { mean: average, spread: freedom > 0 ? Math.sqrt(sum(samples.map(squares)) / freedom) : null };
  });
  const passed = cases.every(({ status }) => status === 'passed');
  return {
    ...variant,
    passed,
    score: mean(cases.map(({ score }) => score)),
    measures,
    findings: findingsOf(plan, cases),
    cases,
  };
}

/** An attempt that broke has missed all that it should have found. */
function findingsOf(plan: Plan, cases: readonly CaseReport[]): VariantReport['findings'] {
  const lists = plan.cases.map(({ graders }) =>
    graders.flatMap((grader) => (grader.type === 'findings' ? [grader.expect.length] : [])),
  );
  if (lists.flat().length === 0) return undefined;
  const expected = sum(cases.map(({ runs }, index) => runs.length * sum(lists[index] ?? [])));
  const counts = cases.flatMap(({ runs }) =>
    runs.flatMap(({ graders }) => graders.flatMap(({ findings }) => findings ?? [])),
  );
  const [found = 0, right = 0, wrong = 0] = (['found', 'right', 'wrong'] as const).map((key) =>
    sum(counts.map((each) => each[key])),
  );
  return {
    precision: right + wrong > 0 ? right / (right + wrong) : null,
    recall: expected > 0 ? found / expected : null,
    expected,
    found,
    right,
    wrong,
  };
}

/**
 * A difference is within the noise if dealing each case's attempts to the two sides at random would often give one as
 * large. This is the normal approximation of that permutation test, stratified by case.
 */
function compare(variant: VariantReport, other: VariantReport): Comparison {
  const differences = eachMeasure((valueOf) => {
    const pairs = variant.cases
      .map(({ runs }, index) => [runs.map(valueOf), other.cases[index]?.runs.map(valueOf) ?? []] as const)
      .filter(([ours, theirs]) => ours.length > 0 && theirs.length > 0);
    const total = sum(pairs.map(([ours, theirs]) => mean(ours) - mean(theirs)));
    const variance = sum(
      pairs.map(
        ([ours, theirs]) =>
          (squares([...ours, ...theirs]) / (ours.length + theirs.length - 1)) * (1 / ours.length + 1 / theirs.length),
      ),
    );
    const by = total / pairs.length;
    return Number.isNaN(by)
      ? undefined
      : { by, withinNoise: Math.abs(total) <= Z_LIMIT * Math.sqrt(variance) + ROUNDING };
  });
  return { label: variant.label, against: other.label, differences };
}

function eachMeasure<Value>(
  compute: (valueOf: (result: AttemptResult) => number) => Value,
): Partial<Record<MeasureName, NonNullable<Value>>> {
  return Object.fromEntries(Object.entries(MEASURES).map(([name, valueOf]) => [name, compute(valueOf)]));
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

/** The sum of squared distances from the mean. */
function squares(values: readonly number[]): number {
  const middle = mean(values);
  return sum(values.map((value) => (value - middle) ** 2));
}
