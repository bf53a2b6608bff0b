import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { readConfig } from '../../core/config/index.ts';
import type { Result, Skipped, Target } from '../../core/review/index.ts';
import { reaches, SEVERITIES, type Severity } from '../../protocol/findings.ts';
import { collect, type RunOptions, withRunOptions, workspaceOf } from '../options.ts';
import { printJson, printOutcome, printText, runJson } from '../print.ts';
import { tell } from '../terminal.ts';

interface ReviewOptions extends RunOptions {
  readonly staged?: boolean;
  readonly base?: string;
  readonly agent?: string[];
  readonly failOn?: Severity;
  readonly sarif?: boolean;
}

export function declare(program: Command): void {
  withRunOptions(program.command('review'))
    .description('review files and folders, or with no path the uncommitted changes')
    .argument('[paths...]', 'with --staged or --base, only the changes in these')
    .addOption(new Option('--staged', 'review the staged changes').conflicts('base'))
    .option('--base <ref>', 'review all changes since this branch left ref')
    .option('--agent <name>', 'the reviewer; repeat it for several (default: code-reviewer)', collect)
    .addOption(new Option('--fail-on <severity>', 'exit with 1 on a finding this severe or worse').choices(SEVERITIES))
    .addOption(new Option('--sarif', 'print the result as SARIF').conflicts('json'))
    .action(review);
}

async function review(paths: string[], options: ReviewOptions): Promise<void> {
  const [{ execute }, { commandLineHost }, { DEFAULT_REVIEWER, prepareReview }, { resultOf }, { skippedText }] =
    await Promise.all([
      import('../execute.ts'),
      import('../host.ts'),
      import('../../core/review/index.ts'),
      import('../../core/review/index.ts'),
      import('../../core/review/index.ts'),
    ]);
  const { agent: agents = [DEFAULT_REVIEWER], model, permissionMode: mode, maxTurns } = options;
  const workspace = workspaceOf(options);
  let skipped: readonly Skipped[] = [];
  // Inside `execute`, so that nothing is read or run before the project is trusted.
  const run = await execute(options, async (engine) => {
    const prepared = await prepareReview(readConfig(workspace), commandLineHost(workspace), {
      target: targetOf(paths, options),
      agents,
      model,
    });
    skipped = prepared.skipped;
    return engine.send({ ...prepared.command, mode, maxTurns });
  });

  const result = resultOf(run);
  if (options.sarif) printJson((await import('../../core/review/index.ts')).sarifLog(workspace.root, result, skipped));
  else if (options.json) printJson({ ...runJson(run), skipped });
  else printText(run.result);
  for (const file of skipped) tell(`Not reviewed: ${skippedText(file)}`);
  printOutcome(run);

  const objection = run.status === 'completed' && objectionTo(result, options.failOn);
  if (objection) {
    tell(objection);
    process.exitCode = 1;
  }
}

function targetOf(given: readonly string[], { staged, base }: ReviewOptions): Target {
  const paths = given.map((path) => resolve(path));
  const of = base === undefined ? (staged ? 'staged' : 'uncommitted') : { base };
  if (of === 'uncommitted' && paths.length > 0) return { kind: 'files', paths };
  return { kind: 'changes', folder: process.cwd(), of, paths, unsaved: [] };
}

/** Why a review that ran to its end does not pass. */
function objectionTo({ findings, answers, gaps }: Result, threshold?: Severity): string | undefined {
  if (gaps.length > 0) return `The review gave no verdict. ${gaps.join(' ')}`;
  if (threshold === undefined) return undefined;
  const count = findings.filter(({ finding }) => reaches(finding.severity, threshold)).length;
  if (count > 0) return `${count === 1 ? '1 finding is' : `${count} findings are`} ${threshold} or worse.`;
  return answers[0] && `${answers[0].agent} answered in prose, which --fail-on cannot judge. Read it, or review again.`;
}
