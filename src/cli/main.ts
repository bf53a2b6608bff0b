#!/usr/bin/env node
import { existsSync } from 'node:fs';
import module from 'node:module';
import { join } from 'node:path';
import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { messageOf, UserError } from '../core/system/errors.ts';
import { deputyHomeOf } from '../core/system/workspace.ts';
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

// From Node 22 on this saves compiling the engine at each start. The home is made, owner-only, by the first run.
const home = deputyHomeOf(process.env);
if (existsSync(home)) module.enableCompileCache?.(join(home, 'cache'));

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

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    console.error(`deputy: ${printable(messageOf(error))}`);
    process.exitCode = error instanceof UserError ? 2 : 1;
  }
}
