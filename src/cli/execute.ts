import type { Feature } from '../core/config/index.ts';
import { readConfig, rememberTrust, untrustedFeatures } from '../core/config/index.ts';
import { Engine, type Host } from '../core/engine.ts';
import { UserError } from '../core/system/errors.ts';
import { useProxy } from '../core/system/network.ts';
import type { Workspace } from '../core/system/workspace.ts';
import type { Command } from '../protocol/commands.ts';
import { conversationOf } from '../protocol/summary.ts';
import type { RunTree } from '../protocol/tree.ts';
import { commandLineHost } from './host.ts';
import { type RunOptions, workspaceOf } from './options.ts';
import { showProgress } from './progress.ts';
import { confirm, hasTerminal, tell } from './terminal.ts';

/** Carries out a command until its whole conversation has ended or paused, and sets the exit status. */
export async function execute(
  options: RunOptions,
  command: Command | ((engine: Engine) => Promise<string>),
  toTrust: readonly Feature[] = [],
): Promise<RunTree> {
  const engine = await openEngine(options, toTrust);
  const runId = await (typeof command === 'function' ? command(engine) : engine.send(command));
  const conversationId = conversationOf(runId);
  const isBatched = engine.tree(conversationId).overrides?.batch;
  if (isBatched)
    tell(`A batch can take up to a day. You can leave with Ctrl+C, and go on with: deputy resume ${conversationId}`);
  let interrupted = false;
  const interrupt = (signal: NodeJS.Signals): void => {
    if (interrupted) process.exit(130);
    interrupted = true;
    // Ctrl+C is the user's Stop. A closed terminal or a job's time limit only pauses, as does leaving a batch.
    void (signal === 'SIGINT' && !isBatched ? engine.send({ type: 'stop', runId: conversationId }) : engine.close());
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, interrupt);
  const conversation = await engine.settled(conversationId);
  await engine.close();
  const run = runId === conversationId ? conversation : engine.tree(runId);
  process.exitCode = interrupted ? 130 : exitStatus(run);
  return run;
}

/** An engine that shows its progress, and puts its prompts to the user at a terminal. */
export async function openEngine(options: RunOptions, toTrust: readonly Feature[] = []): Promise<Engine> {
  const workspace = workspaceOf(options);
  if (!options.trust) await requireTrust(workspace, toTrust);
  await useProxy(process.env);
  const limits = { budgetUsd: options.maxBudgetUsd, concurrency: options.maxConcurrency };
  const host: Host = {
    ...commandLineHost(workspace, options.switchServer),
    async requireTrust(features, mayAsk) {
      if (!options.trust && features.length > 0) await requireTrust(workspace, features, mayAsk && hasTerminal);
    },
  };
  const engine = new Engine(workspace, host, () => limits);
  engine.subscribe(showProgress);
  if (hasTerminal) (await import('./ask.ts')).answerPrompts(engine);
  return engine;
}

function exitStatus({ kind, status, cause, caveat }: RunTree): number {
  // A suite that ran to its end has a caveat if a case did not pass.
  if (status === 'completed') return kind === 'eval' && caveat ? 1 : 0;
  if (status === 'partial' || status === 'paused') return 3;
  return cause === 'setup' ? 2 : 1;
}

export async function requireTrust(workspace: Workspace, more: readonly Feature[], asks = hasTerminal): Promise<void> {
  const config = readConfig(workspace);
  const features = untrustedFeatures(config, more);
  if (features.length === 0) return;
  const list = `This project can run programs or widen permissions:\n${features.map((line) => `  - ${line}`).join('\n')}`;
  if (asks) {
    tell(list);
    if (await confirm('Trust it, until these change?')) return rememberTrust(config, more);
  }
  throw new UserError(`${asks ? '' : `${list}\n`}Add --trust to use them, or --no-project-config to run without them.`);
}
