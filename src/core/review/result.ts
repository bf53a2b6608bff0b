import { type Finding, mergeReports, type ReviewReport, withoutRepeats } from '../../protocol/findings.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import type { RunTree } from '../../protocol/tree.ts';

/** Begins the key of a deep review's finder, whose findings are only candidates. */
export const FINDER = 'find-';

const UNFINISHED = 'The review was stopped before its end. Resume it, or review again.';

/** What a review came to. It found nothing only when it has neither findings nor gaps. */
export interface Result {
  readonly findings: readonly { readonly finding: Finding; readonly agent: string }[];
  /** Why some or all of the code has no verdict. */
  readonly gaps: readonly string[];
  /** What the reviewers say that they could not check. */
  readonly unchecked?: string;
}

export function resultOf(review: RunTree): Result {
  const isLed = review.kind === 'review';
  // A review that was paused or stopped has merged nothing yet.
  const { findings, unchecked } = isLed && !review.findings ? reportOf(review.children) : mergeReports([review]);
  return {
    findings: findings.map(({ agent = review.agent, ...finding }) => ({ finding, agent })),
    gaps: [gapOf(review) ?? []].flat(),
    unchecked,
  };
}

/** Several runs' reports as one, with the agent of each finding. */
export function reportOf(runs: readonly RunSummary[]): ReviewReport {
  const report = mergeReports(
    runs.map(({ key, agent, findings, remarks, unchecked }) =>
      key?.startsWith(FINDER)
        ? { unchecked }
        : { findings: findings?.map((each) => ({ ...each, agent })), remarks, unchecked },
    ),
  );
  // The pieces of a long file overlap, so one agent may report the same thing twice.
  return { ...report, findings: withoutRepeats(report.findings) };
}

/** Why a reviewer's run gives no verdict. */
export function gapOf({ status, reason, findings, agent, caveat, rejected }: RunSummary): string | undefined {
  if (status !== 'completed') return (rejected && caveat) || (reason ?? UNFINISHED);
  if (!findings) return `${agent} handed in no findings report. Review again, or try another model.`;
  return rejected === false ? undefined : caveat;
}
