import type { EndStatus, Outcome } from '../../protocol/events.ts';
import { findingsText } from '../../protocol/findings.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import type { Conductor } from '../runs/conduct.ts';
import { launchesOf, type Plan } from './plan.ts';
import { gapOf, resultOfReviewers } from './result.ts';

/** Leads a review that has several agents or several parts. */
export const conductReview: Conductor = async (plan, conduct) => {
  const launches = launchesOf(plan as Plan);
  if (!(await conduct.preview(launches))) return { status: 'cancelled', reason: 'The review was declined.' };
  const runs = launches.map((launch, index) => conduct.launch(`part-${index + 1}`, launch, { retry: true }));
  return outcomeOf(await Promise.all(runs));
};

function outcomeOf(runs: readonly RunSummary[]): Outcome {
  const { findings: reported, answers, gaps } = resultOfReviewers(runs);
  const findings = reported.map(({ finding }) => finding);
  // An empty list says that the code is clean, which takes a report from every reviewer.
  const listsFindings = findings.length > 0 || answers.length + gaps.length === 0;
  const sections = [
    ...(listsFindings ? [findingsText(findings)] : []),
    ...answers.map((run) => `${run.agent} answered in prose (${run.title}):\n\n${run.result}`),
  ];
  const product = { result: sections.join('\n\n'), ...(listsFindings && { findings }) };
  if (gaps.length === 0) return { status: 'completed', ...product };

  const unfinished = runs.filter((run) => gapOf(run) !== undefined);
  const status: EndStatus = unfinished.every((run) => run.status === 'partial') ? 'partial' : 'failed';
  const reasons = [...new Set(gaps)].map((gap) => {
    const affected = unfinished.filter((run) => gapOf(run) === gap);
    return `${affected.map((run) => `${run.agent} (${run.title})`).join(', ')}: ${gap}`;
  });
  return {
    status,
    ...product,
    reason: `${unfinished.length} of ${runs.length} reviewers gave no verdict.\n${reasons.join('\n')}`,
    cause: unfinished.find((run) => run.cause === 'setup')?.cause,
  };
}
