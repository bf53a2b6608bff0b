import type { EndStatus, Outcome } from '../../protocol/events.ts';
import { type Finding, mergeReports, reportText } from '../../protocol/findings.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import type { Orchestration, Orchestrator } from '../runs/conversation/orchestration.ts';
import { allEnded } from '../system/async.ts';
import { clip, sha256 } from '../system/text.ts';
import { sizeOf } from './parts.ts';
import { launchesOf, listed, type Plan, verifierOf } from './plan.ts';
import { FINDER, gapOf, reportOf } from './result.ts';

/** Leads a review that has several runs, or that takes findings over from an earlier one. */
export const orchestrateReview: Orchestrator = async (stored, orchestration) => {
  const plan = stored as Plan;
  if (plan.candidateRoom !== undefined) {
    const runs = await allEnded(plan.parts.map((_, part) => findAndVerify(orchestration, plan, part)));
    return outcomeOf(plan, runs.flat());
  }
  const launches = launchesOf(plan);
  if (!(await orchestration.preview(launches))) return { status: 'cancelled', reason: 'The review was declined.' };
  const runs = launches.map((launch, index) => orchestration.launch(`part-${index + 1}`, launch, { retry: true }));
  return outcomeOf(plan, await allEnded(runs));
};

/** One part of a deep review. Its cost was shown before the review began, so there is no preview. */
async function findAndVerify(orchestration: Orchestration, plan: Plan, part: number): Promise<RunSummary[]> {
  const finders = await allEnded(
    launchesOf(plan, [part]).map((launch, index) =>
      orchestration.launch(`${FINDER}${part + 1}-${index + 1}`, launch, { retry: true }),
    ),
  );
  const verifiers = batchesOf(
    finders.flatMap(({ findings = [] }) => findings),
    plan.candidateRoom ?? 0,
  ).map((candidates) => {
    // A finder that is retried adds candidates, which need a new verifier.
    const key = `verify-${part + 1}-${sha256(candidates.join('\n')).slice(0, 12)}`;
    return orchestration.launch(key, verifierOf(plan, part, candidates), { retry: true });
  });
  return [...finders, ...(await allEnded(verifiers))];
}

/** Candidates as rows of JSON, in batches that fit. They go by place, so that one verifier sees those to be merged. */
function batchesOf(findings: readonly Finding[], room: number): string[][] {
  const rows = findings
    .toSorted((a, b) => (a.file === b.file ? (a.line ?? 0) - (b.line ?? 0) : a.file < b.file ? -1 : 1))
    .map((finding) => {
      const whole = JSON.stringify(finding);
      const { file, line, severity, summary } = finding;
      return sizeOf([whole]) <= room
        ? whole
        : JSON.stringify({ file, line, severity, summary: clip(summary, room / 4) });
    });
  const batches: string[][] = [];
  for (const row of new Set(rows)) {
    const last = batches.at(-1);
    if (last && sizeOf([...last, row]) <= room) last.push(row);
    else batches.push([row]);
  }
  return batches;
}

function outcomeOf({ earlier }: Plan, runs: readonly RunSummary[]): Outcome {
  const report = mergeReports([earlier ?? {}, reportOf(runs)]);
  const unfinished = runs.filter((summary) => gapOf(summary) !== undefined);
  if (unfinished.length === 0) return { status: 'completed', ...report, result: reportText(report) };

  // An empty list says that the code is clean, which takes a report from every reviewer.
  const product = report.findings.length > 0 ? report : undefined;
  const answers = unfinished.flatMap(({ agent, title, result, findings }) =>
    !findings && result.trim() ? `${agent} (${title}) wrote:\n\n${result}` : [],
  );
  const status: EndStatus = unfinished.every((summary) => summary.status === 'partial') ? 'partial' : 'failed';
  const reasons = [...new Set(unfinished.map(gapOf))].map((gap) => {
    const affected = unfinished.filter((summary) => gapOf(summary) === gap);
    return `${listed(affected.map((summary) => `${summary.agent} (${summary.title})`))}: ${gap}`;
  });
  return {
    status,
    ...product,
    result: [...(product ? [reportText(product)] : []), ...answers].join('\n\n'),
    reason: `${unfinished.length} of ${runs.length} reviewers gave no verdict.\n${reasons.join('\n')}`,
    cause: unfinished.find((summary) => summary.cause === 'setup')?.cause,
  };
}
