import type { Finding } from '../../protocol/findings.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import type { RunTree } from '../../protocol/tree.ts';

/** What a review came to. It found nothing only when all three lists are empty. */
export interface Result {
  readonly findings: readonly { readonly finding: Finding; readonly run: RunSummary }[];
  /** The reviewers that answered in prose. */
  readonly answers: readonly RunSummary[];
  /** Why some or all of the code has no verdict. */
  readonly gaps: readonly string[];
}

export function resultOf(review: RunTree): Result {
  if (review.kind !== 'review') return resultOfReviewers([review]);
  const result = resultOfReviewers(review.children);
  return review.status === 'completed' ? result : { ...result, gaps: [review.reason ?? UNFINISHED] };
}

export function resultOfReviewers(runs: readonly RunSummary[]): Result {
  // The pieces of a long file overlap, so one agent may report the same thing twice.
  const distinct = new Map<string, Result['findings'][number]>();
  for (const run of runs) {
    for (const finding of run.findings ?? []) {
      distinct.set(JSON.stringify([run.agent, finding.file, finding.line, finding.summary]), { finding, run });
    }
  }
  return {
    findings: [...distinct.values()],
    answers: runs.filter((run) => !run.findings && run.result.trim() && gapOf(run) === undefined),
    gaps: runs.flatMap((run) => gapOf(run) ?? []),
  };
}

export function gapOf(run: RunSummary): string | undefined {
  if (run.status !== 'completed') return run.reason ?? UNFINISHED;
  if (!run.findings && !run.result.trim()) return `${run.agent} gave no answer. Review again, or try another model.`;
  return run.caveat;
}

const UNFINISHED = 'The review was stopped before its end. Resume it, or review again.';
