import type { EndStatus, Outcome } from '../../protocol/events.ts';
import { findingsText } from '../../protocol/findings.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import type { Orchestrator } from '../runs/conversation/orchestration.ts';
import { launchesOf, type Plan } from './plan.ts';
import { gapOf, resultOfReviewers } from './result.ts';

/** Leads a review that has several agents or several parts. */
export const orchestrateReview: Orchestrator = async (plan, orchestration) => {
  const launches = launchesOf(plan as Plan);
  if (!(await orchestration.preview(launches))) return { status: 'cancelled', reason: 'The review was declined.' };
  const runs = launches.map((launch, index) => orchestration.launch(`part-${index + 1}`, launch, { retry: true }));
  return outcomeOf(await Promise.all(runs));
};

function outcomeOf(runs: readonly RunSummary[]): Outcome {
  const { findings: reported, answers, gaps } = resultOfReviewers(runs);
  const findings = reported.map(({ finding }) => finding);
  // An empty list says that the code is clean, which takes a report from every reviewer.
  const listsFindings = findings.length > 0 || answers.length + gaps.length === 0;
  const sections = [
    ...(listsFindings ? [findingsText(findings)] : []),
    ...answers.map((summary) => `${summary.agent} answered in prose (${summary.title}):\n\n${summary.result}`),
  ];
  const product = { result: sections.join('\n\n'), ...(listsFindings && { findings }) };
  if (gaps.length === 0) return { status: 'completed', ...product };

  const unfinished = runs.filter((summary) => gapOf(summary) !== undefined);
  const status: EndStatus = unfinished.every((summary) => summary.status === 'partial') ? 'partial' : 'failed';
  const reasons = [...new Set(gaps)].map((gap) => {
    const affected = unfinished.filter((summary) => gapOf(summary) === gap);
    return `${affected.map((summary) => `${summary.agent} (${summary.title})`).join(', ')}: ${gap}`;
  });
  return {
    status,
    ...product,
    reason: `${unfinished.length} of ${runs.length} reviewers gave no verdict.\n${reasons.join('\n')}`,
    cause: unfinished.find((summary) => summary.cause === 'setup')?.cause,
  };
}
