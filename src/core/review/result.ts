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
  for (const summary of runs) {
    for (const finding of summary.findings ?? []) {
      distinct.set(JSON.stringify([summary.agent, finding.file, finding.line, finding.summary]), {
        finding,
        run: summary,
      });
    }
  }
  return {
    findings: [...distinct.values()],
    answers: runs.filter((summary) => !summary.findings && summary.result.trim() && gapOf(summary) === undefined),
    gaps: runs.flatMap((summary) => gapOf(summary) ?? []),
  };
}

export function gapOf(summary: RunSummary): string | undefined {
  if (summary.status !== 'completed') return summary.reason ?? UNFINISHED;
  if (!summary.findings && !summary.result.trim())
    return `${summary.agent} gave no answer. Review again, or try another model.`;
  return summary.caveat;
}

const UNFINISHED = 'The review was stopped before its end. Resume it, or review again.';
