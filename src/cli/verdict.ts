import { appendFileSync } from 'node:fs';
import {
  annotationsOf,
  type Result,
  type Review,
  resultOf,
  sarifLog,
  skippedText,
  summaryOf,
} from '../core/review/index.ts';
import type { Severity } from '../protocol/findings.ts';
import { reaches } from '../protocol/findings.ts';
import type { RunTree } from '../protocol/tree.ts';
import { runsOf } from '../protocol/tree.ts';
import type { VerdictOptions } from './options.ts';
import { printJson, printOutcome, printText, runJson } from './print.ts';
import { inGitHubActions, tell } from './terminal.ts';

/** Prints a review's result, and sets the exit status if it does not pass. A resumed review has no `prepared`. */
export function reportVerdict(root: string, run: RunTree, options: VerdictOptions, prepared?: Review): Result {
  const result = resultOf(run);
  print(root, run, result, options, prepared);
  const objection = run.status === 'completed' && objectionTo(result, options.failOn);
  if (objection) {
    tell(objection);
    process.exitCode = 1;
  }
  // A gate's rejection fails the check, though the run can be resumed.
  if (run.status === 'partial' && runsOf(run).some(({ rejected }) => rejected)) process.exitCode = 1;
  return result;
}

function print(root: string, run: RunTree, result: Result, options: VerdictOptions, prepared?: Review): void {
  const { skipped = [], unchanged, excerpts } = prepared ?? {};
  if (options.sarif) printJson(sarifLog(root, result, skipped));
  else if (options.json)
    printJson({
      ...runJson(run),
      unchecked: result.unchecked,
      files: excerpts?.map(({ file }) => file),
      unchanged,
      skipped,
    });
  else printText(run.result);
  for (const file of skipped) tell(`Not reviewed: ${skippedText(file)}`);
  printOutcome(run);
  if (!inGitHubActions) return;

  // GitHub reads commands from both streams, and JSON needs stdout for itself.
  const stream = options.sarif || options.json ? process.stderr : process.stdout;
  const { GITHUB_WORKSPACE: checkout = root, GITHUB_STEP_SUMMARY: summary } = process.env;
  for (const line of annotationsOf(root, checkout, result)) stream.write(`${line}\n`);
  if (summary) appendFileSync(summary, summaryOf(run.title, result, skipped));
}

/** Why a review that ran to its end does not pass. */
function objectionTo({ findings, gaps }: Result, threshold?: Severity): string | undefined {
  if (gaps.length > 0) return `The review does not pass. ${gaps.join(' ')}`;
  const count = threshold ? findings.filter(({ finding }) => reaches(finding.severity, threshold)).length : 0;
  return count > 0 ? `${count === 1 ? '1 finding is' : `${count} findings are`} ${threshold} or worse.` : undefined;
}
