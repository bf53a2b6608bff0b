import type { Command } from 'commander';

const RUN = ['[run-id]', 'the run, or its conversation (default: the only one that fits)'] as const;
const FILES = ['[files...]', 'only these'] as const;

export function declare(program: Command): void {
  const actions = (): Promise<typeof import('../worktree-actions.ts')> => import('../worktree-actions.ts');
  const worktree = program.command('worktree').description("review, apply or discard agents' work");
  worktree
    .command('list', { isDefault: true })
    .description('list the worktrees that hold work')
    .option('--all', 'include discarded ones')
    .option('--json', 'print them as JSON')
    .action(async (options) => (await actions()).list(options));
  worktree
    .command('diff')
    .description("show the agent's changes as a patch")
    .argument(...RUN)
    .action(async (runId) => (await actions()).diff(runId));
  worktree
    .command('apply')
    .description('merge the changes into your files; a conflict changes nothing')
    .argument(...RUN)
    .argument(...FILES)
    .option('--resolved <files...>', 'files in conflict that you have put right, which stay as they are')
    .action(async (runId, files, options) => (await actions()).apply(runId, files, options.resolved));
  worktree
    .command('branch')
    .description('commit the changes to a new branch, without your uncommitted files')
    .argument(...RUN)
    .option('--name <branch>', "the branch (default: from the run's title)")
    .option('-m, --message <text>', "the commit's message (default: the run's title)")
    .action(async (runId, options) => (await actions()).branch(runId, options));
  worktree
    .command('undo')
    .description('take back the last apply')
    .argument(...RUN)
    .action(async (runId) => (await actions()).undo(runId));
  worktree
    .command('discard')
    .description('remove the worktree and its branch; this can be recovered')
    .argument(...RUN)
    .action(async (runId) => (await actions()).discard(runId));
  worktree
    .command('recover')
    .description('bring back a discarded worktree')
    .argument(...RUN)
    .action(async (runId) => (await actions()).recover(runId));
  worktree
    .command('revert')
    .description('take back what a run without a worktree changed')
    .argument('<run-id>')
    .argument(...FILES)
    .option('--all', 'also what changed while a command ran, even if the command did not name the file')
    .action(async (runId, files, options) => (await actions()).revert(runId, files, options));
}
