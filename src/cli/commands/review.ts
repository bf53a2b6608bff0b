import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import type { Review, Target } from '../../core/review/index.ts';
import { UserError } from '../../core/system/errors.ts';
import { DEFAULT_REVIEWER } from '../../protocol/findings.ts';
import { formatCost } from '../../protocol/format.ts';
import {
  batchOption,
  collect,
  configOf,
  type RunOptions,
  type VerdictOptions,
  withRunOptions,
  withVerdictOptions,
  workspaceOf,
} from '../options.ts';
import { confirm, hasTerminal, tell } from '../terminal.ts';

interface ReviewOptions extends RunOptions, VerdictOptions {
  readonly staged?: boolean;
  readonly base?: string;
  readonly commit?: string;
  readonly agent?: string[];
  readonly focus?: string;
  readonly deep?: boolean;
  readonly fresh?: boolean;
  readonly configFrom?: string;
  readonly allowEmpty?: boolean;
}

export function declare(program: Command): void {
  withVerdictOptions(withRunOptions(program.command('review')))
    .description('review files and folders, or with no path the uncommitted changes')
    .argument('[paths...]', 'with --staged, --base or --commit, only the changes in these')
    .addOption(new Option('--staged', 'review the staged changes').conflicts(['base', 'commit']))
    .addOption(new Option('--base <ref>', 'review all changes since this branch left ref').conflicts('commit'))
    .option('--commit <ref>', 'review one commit, or a range A..B')
    .option('--agent <name>', 'the reviewer; repeat it for several (default: code-reviewer)', collect)
    .option('--focus <text>', 'what to look at most')
    .option('--deep', 'use a finder for each kind of fault, then a verifier')
    .option('--fresh', 'also read the files that are unchanged since an earlier review')
    .option('--config-from <ref>', "take the project's agents and rules from this commit")
    .addOption(batchOption())
    .option('--allow-empty', 'exit with 0 when there is nothing to review')
    .action((paths: string[], options: ReviewOptions) =>
      review(paths, options).catch(async (error: unknown) => {
        const { NothingToReview } = await import('../../core/review/index.ts');
        if (options.allowEmpty && error instanceof NothingToReview) tell(error.message);
        else throw error;
      }),
    );
}

async function review(paths: string[], given: ReviewOptions): Promise<void> {
  const [{ execute }, { commandLineHost }, { configFrom, prepareReview, rememberReview }] = await Promise.all([
    import('../execute.ts'),
    import('../host.ts'),
    import('../../core/review/index.ts'),
  ]);
  const { agent: agents = [DEFAULT_REVIEWER], model, focus, deep, permissionMode: mode, maxTurns } = given;
  const host = commandLineHost(workspaceOf(given));
  const configFolders =
    given.configFrom === undefined ? undefined : await configFrom(workspaceOf(given), host, given.configFrom);
  const options = { ...given, configFolders };
  const workspace = workspaceOf(options);

  let prepared!: Review;
  // Inside `execute`, so that nothing is read or run before the project is trusted.
  const run = await execute(options, async (engine) => {
    const request = { target: targetOf(paths, options), agents, model, focus, deep, incremental: !options.fresh };
    prepared = await prepareReview(await configOf(options), host, request);
    await introduce(prepared, options);
    return engine.send({ ...prepared.command, mode, maxTurns });
  });

  const { reportVerdict } = await import('../verdict.ts');
  rememberReview(workspace, prepared.keys, reportVerdict(workspace.root, run, options, prepared));
}

function targetOf(given: readonly string[], { staged, base, commit }: ReviewOptions): Target {
  const paths = given.map((path) => resolve(path));
  const of =
    base !== undefined ? { base } : commit !== undefined ? { commits: commit } : staged ? 'staged' : 'uncommitted';
  if (of === 'uncommitted' && paths.length > 0) return { kind: 'files', paths };
  return { kind: 'changes', folder: process.cwd(), of, paths, unsaved: [] };
}

/** Says what will be read, and for a deep review what it will cost. */
async function introduce(
  { command, warnings, unchanged, excerpts, estimate }: Review,
  { deep }: ReviewOptions,
): Promise<void> {
  tell(command.title);
  for (const warning of warnings) tell(`warning: ${warning}`);
  if (unchanged.length > 0) {
    tell(
      `Unchanged since an earlier review, and not read again: ${unchanged.length} of ${excerpts.length} files. --fresh reads all.`,
    );
  }
  if (!deep || estimate.runs === 0) return;
  const cost = estimate.costUsd === null ? 'at a cost that is unknown' : `for about ${formatCost(estimate.costUsd)}`;
  tell(`It takes ${estimate.runs} runs, ${cost}. Reading further code costs more, up to the budget.`);
  if (hasTerminal && !(await confirm('Go on?'))) throw new UserError('The review was declined.');
}
