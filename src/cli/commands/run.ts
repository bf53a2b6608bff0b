import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import type { Engine } from '../../core/engine.ts';
import { conversationOf } from '../../protocol/summary.ts';
import type { VerdictOptions } from '../options.ts';
import { type RunOptions, withRunOptions, withVerdictOptions, workspaceOf } from '../options.ts';
import { printRun } from '../print.ts';
import { hasTerminal } from '../terminal.ts';
import { agents } from './agents.ts';

export function declare(program: Command): void {
  withRunOptions(program.command('run'))
    .description('run a conversation; a leading @name calls that agent directly')
    .argument('[prompt]', 'the message, or - to read it from stdin; without one, a terminal holds a conversation')
    .option('--agent <name>', 'hold the whole conversation as this agent')
    .option('--worktree', 'work in a git worktree, and leave your files as they are')
    .action(async (prompt: string | undefined, options: RunOptions & { agent?: string; worktree?: boolean }) => {
      const { execute } = await import('../execute.ts');
      const { agent, model, permissionMode: mode, maxTurns } = options;
      const content = await messageOf(prompt);
      if (content.trim() === '/agents') return agents(undefined, options);
      const isolation = options.worktree ? 'worktree' : undefined;
      const chat = { type: 'chat', agent, model, mode, maxTurns, isolation } as const;
      if (isConversation(prompt, options)) return (await import('../converse.ts')).converse(options, chat);
      printRun(await execute(options, { ...chat, content }), options);
    });

  withVerdictOptions(withRunOptions(program.command('resume')))
    .description('go on with a run, with a new message if it has completed')
    .argument('<run-id>')
    .argument('[message]', 'or - to read it from stdin')
    .option('--switch-server', 'go on with the server that is set up now, and send the history to it')
    .action(async (runId: string, message: string | undefined, options: RunOptions & VerdictOptions) => {
      const { execute } = await import('../execute.ts');
      const content = await messageOf(message);
      const { readTree } = await import('../../core/journal/index.ts');
      // A conversation that began without the project's configuration goes on without it, and so needs no trust.
      const first = readTree(workspaceOf(), conversationOf(runId));
      const kept = first.overrides?.projectConfig === false ? { ...options, projectConfig: false } : options;
      if (
        isConversation(message, options) &&
        first.id === runId &&
        first.kind === 'chat' &&
        first.status === 'completed'
      ) {
        const { model, permissionMode: mode, maxTurns } = options;
        const [agent, isolation] = [
          first.asAgent ? first.agent : undefined,
          first.worktreeOf ? 'worktree' : undefined,
        ] as const;
        const { converse } = await import('../converse.ts');
        return converse(kept, { type: 'chat', agent, model, mode, maxTurns, isolation }, (engine) =>
          configure(engine, runId, options).then(() => runId),
        );
      }
      const run = await execute(kept, (engine) => resume(engine, runId, content, options));
      if (!options.failOn && !options.sarif) return printRun(run, options);
      (await import('../verdict.ts')).reportVerdict(workspaceOf().root, run, options);
    });
}

function isConversation(message: string | undefined, { json }: RunOptions): boolean {
  return message === undefined && hasTerminal && !json;
}

async function messageOf(argument = ''): Promise<string> {
  return argument === '-' ? text(process.stdin) : argument;
}

export async function resume(
  engine: Engine,
  runId: string,
  content: string,
  options: RunOptions,
  plan?: unknown,
): Promise<string> {
  const { maxTurns } = options;
  await configure(engine, runId, options);
  return engine.send(
    content ? { type: 'message', runId, content, maxTurns } : { type: 'resume', runId, maxTurns, plan },
  );
}

async function configure(engine: Engine, runId: string, options: RunOptions): Promise<void> {
  const { model, permissionMode: mode, maxBudgetUsd: budgetUsd } = options;
  if (model) await engine.send({ type: 'configure', runId, model });
  if (mode) await engine.send({ type: 'configure', runId: conversationOf(runId), mode });
  const capped = engine.tree(runId).budgetUsd === undefined ? conversationOf(runId) : runId;
  if (budgetUsd) await engine.send({ type: 'configure', runId: capped, budgetUsd });
}
