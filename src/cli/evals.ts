// `deputy eval`, `deputy route` and `deputy improve`.
import { existsSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Config, findAgent } from '../core/config/index.ts';
import type { Engine } from '../core/engine.ts';
import * as evals from '../core/evals/index.ts';
import { readEvents } from '../core/journal/index.ts';
import { messageOf, UserError } from '../core/system/errors.ts';
import { writeAtomically } from '../core/system/files.ts';
import { shownPath } from '../core/system/paths.ts';
import { unifiedDiff } from '../core/system/text.ts';
import type { Update } from '../protocol/commands.ts';
import { formatCost } from '../protocol/format.ts';
import { execute } from './execute.ts';
import { commandLineHost } from './host.ts';
import { configOf, type RunOptions } from './options.ts';
import { printJson, printText } from './print.ts';
import { tell } from './terminal.ts';

export interface ImproveOptions extends RunOptions {
  readonly runs?: number;
}

export interface EvalOptions
  extends Omit<ImproveOptions, 'model'>,
    Pick<evals.SuiteOptions, 'threshold' | 'against' | 'deep' | 'judgeModel'> {
  readonly model?: string[];
  readonly case?: string[];
  readonly tag?: string[];
  readonly agent?: string;
  readonly shard?: { readonly index: number; readonly count: number };
  readonly junit?: string;
  readonly fresh?: boolean;
}

export interface RouteOptions extends RunOptions {
  readonly should?: string;
  readonly shouldNot?: string;
}

export async function evaluate(path: string | undefined, { model: models, ...options }: EvalOptions): Promise<void> {
  const config = await configOf(options);
  const { root } = config.workspace;
  const { shard, junit, against } = options;
  const chosen = evals.selectCases(entriesAt(config, path), {
    names: options.case,
    tags: options.tag,
    agent: options.agent,
  });
  const cases = evals
    .soundCases(config, chosen)
    .filter((_, index) => !shard || index % shard.count === shard.index - 1);
  // Written first, so that a wrong path costs nothing and no earlier result is left in place.
  if (junit) writeJUnit(junit, evals.reportJUnit(root, []));
  if (cases.length === 0) {
    if (options.json) printJson({ score: null, costUsd: 0, cases: [] });
    return tell('This shard has no cases.');
  }

  const plan = await planOf(config, cases, { ...options, models });
  if (against && plan.variants.every(({ agents = [] }) => agents.length === 0)) {
    tell(`No agent file has changed since ${against}, so any difference is noise.`);
  }
  const report = await runSuite(config, plan, options);
  if (junit) writeJUnit(junit, evals.reportJUnit(root, report.variants));
  if (options.json) printJson(evals.reportJson(report));
  else printText(evals.reportText(report));
  for (const each of report.main.cases) {
    if (each.status === 'failed' || each.status === 'error') tell(`\n${each.name}: ${evals.failureText(root, each)}`);
  }
  tell(`\n${evals.verdictText(report)} Run ${report.runId}.`);
}

export async function route(request: string, options: RouteOptions): Promise<void> {
  const config = await configOf(options);
  const question = evals.routingQuestion(config, request);
  const wishes = [options.should, options.shouldNot].map((name) => name && findAgent(config, name).name);
  const plan = await planOf(config, [question], { models: options.model ? [options.model] : [] });
  const report = await runSuite(config, plan, { ...options, fresh: true });
  const [result] = report.main.cases[0]?.runs ?? [];
  if (!result) return;
  if (result.error) throw new Error(result.error);
  if (options.json) printJson({ id: result.runId, agents: result.delegatedTo, costUsd: report.costUsd });
  else printText(result.delegatedTo.join('\n') || 'No agent: the main model would begin by itself.');
  for (const [index, agent] of wishes.entries()) {
    if (agent)
      tell(
        `Saved ${shownPath(config.workspace.root, evals.saveRoutingCase(config.workspace, request, agent, index === 0))}`,
      );
  }
}

export async function improve(agent: string, options: ImproveOptions): Promise<void> {
  const config = await configOf(options);
  const { root } = config.workspace;
  const entries = evals.caseFolders(join(root, evals.SUITE_FOLDER)).map((folder) => evals.readCase(config, folder));
  const cases = evals.soundCases(
    config,
    entries.filter((entry) => entry.agent === agent),
  );
  const whole = await planOf(config, evals.routingCases(cases), {
    ...options,
    models: options.model ? [options.model] : [],
  });
  const plan = evals.improvementPlan(config, whole, agent);
  const report = await runSuite(config, plan, options);
  if (!report.isComplete || !report.proposal || !plan.improve) return;
  const diff = await unifiedDiff(shownPath(root, plan.improve.file), plan.improve.text, report.proposal.text);
  if (options.json) return printJson({ ...evals.reportJson(report), diff });
  printText(diff.replace(/\n$/, ''));
  tell(`\nScored on ${plan.cases.length} cases that its writer did not see:\n\n${evals.reportText(report)}`);
  tell('\nNothing was changed. To take it, give the diff to `git apply`.');
}

function entriesAt(config: Config, path = evals.SUITE_FOLDER): evals.CaseEntry[] {
  const folders = existsSync(path) ? evals.caseFolders(realpathSync.native(path)) : [];
  if (folders.length > 0) return folders.map((folder) => evals.readCase(config, folder));
  throw new UserError(`${path} holds no test case. A case is a folder with a prompt.md, a case.yaml or a deputy.yaml.`);
}

async function planOf(
  config: Config,
  cases: readonly evals.TestCase[],
  options: evals.SuiteOptions & RunOptions,
): Promise<evals.Plan> {
  const git = await commandLineHost(config.workspace).git();
  return evals.planSuite(config, git, cases, { ...options, concurrency: options.maxConcurrency });
}

async function runSuite(
  config: Config,
  plan: evals.Plan,
  options: RunOptions & { fresh?: boolean },
): Promise<evals.Report> {
  const start = async (engine: Engine): Promise<string> => {
    engine.subscribe(showResult(engine));
    const { permissionMode: mode, maxBudgetUsd: budgetUsd, fresh } = options;
    const { id, resumed } = await evals.startSuite(engine, plan, { mode, budgetUsd, fresh });
    const budget = formatCost(engine.tree(id).budgetUsd ?? null);
    tell(`${evals.suiteTitle(plan)}. Attempts: ${evals.attemptsIn(plan)}. Budget: ${budget}.`);
    if (resumed) tell(`This goes on with run ${id}, and keeps what that has paid for. Add --fresh to start over.`);
    return id;
  };
  const run = await execute(options, start, evals.featuresOfSuite(config, plan));
  if (run.status !== 'completed') {
    const more = run.cause === 'budget' ? ' with a higher --max-budget-usd' : '';
    tell(
      `${run.reason ?? run.status}${evals.isResumable(run) ? `\nTo go on, give the same command again${more}.` : ''}`,
    );
  }
  return evals.reportOf(run, readEvents(config.workspace, run.id));
}

function showResult(engine: Engine): (update: Update) => void {
  return (update) => {
    const result = evals.attemptResultIn(update);
    if (!result?.runId || (result.graders.length === 0 && !result.error)) return;
    const verdict = result.error ? 'error' : result.score === 1 ? 'passed' : 'failed';
    tell(`  ${verdict.padEnd(6)} ${engine.tree(result.runId).title}`);
  };
}

function writeJUnit(file: string, text: string): void {
  try {
    writeAtomically(resolve(file), text);
  } catch (error) {
    throw new UserError(`Cannot write ${file} (${messageOf(error)}). Give --junit another path.`);
  }
}
