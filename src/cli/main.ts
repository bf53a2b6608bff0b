import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { messageOf, UserError } from '../core/system/errors.ts';
import * as agents from './commands/agents.ts';
import * as check from './commands/check.ts';
import * as commands from './commands/commands.ts';
import * as evaluate from './commands/eval.ts';
import * as languageServer from './commands/language-server.ts';
import * as mcp from './commands/mcp.ts';
import * as models from './commands/models.ts';
import * as review from './commands/review.ts';
import * as run from './commands/run.ts';
import * as runs from './commands/runs.ts';
import * as stats from './commands/stats.ts';
import * as workflow from './commands/workflow.ts';
import * as worktree from './commands/worktree.ts';
import { printable } from './terminal.ts';

const program = new Command('deputy')
  .description('Write, check and run the subagents in .claude/agents.')
  .version(version)
  .showHelpAfterError('Add --help for the options.')
  .exitOverride();
for (const { declare } of [
  run,
  review,
  workflow,
  evaluate,
  agents,
  commands,
  check,
  runs,
  stats,
  models,
  worktree,
  mcp,
  languageServer,
])
  declare(program);

// A reader such as `head` may leave early.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    console.error(`deputy: ${printable(messageOf(error))}`);
    process.exitCode = error instanceof UserError ? 2 : 1;
  }
});
