// One attempt at a case: its folder, its run and its grades.
import type { StartCommand } from '../../protocol/commands.ts';
import { DEFAULT_REVIEWER } from '../../protocol/findings.ts';
import { isOrchestrated, type RunSummary } from '../../protocol/summary.ts';
import type { TestSetup } from '../../protocol/test-setup.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { runsOf } from '../../protocol/tree.ts';
import { textOf } from '../../protocol/wire.ts';
import { sandboxOf } from '../approval/sandbox.ts';
import { runInWorktree } from '../approval/worktree-commands.ts';
import { agentNameOf, findAgent } from '../config/agents/discover.ts';
import { configUnder } from '../config/test-setup.ts';
import type { RunContext } from '../context/run-context.ts';
import { ModelError } from '../model/provider.ts';
import { prepareReview } from '../review/prepare.ts';
import type { Orchestration } from '../runs/conversation/orchestration.ts';
import { Halt } from '../runs/state/halt.ts';
import { messageOf } from '../system/errors.ts';
import { unbound } from '../system/git.ts';
import { type ProcessResult, ProcessScope } from '../system/process.ts';
import type { TestCase } from './cases.ts';
import { AttemptFolder } from './folder.ts';
import { type Grade, grade, unexpectedMockCall } from './graders.ts';
import type { Plan, Variant } from './plan.ts';
import judgeInstructions from './prompts/judge.md';
import { agentsCalled, callsIn, eventsOfTree } from './trace.ts';

/** Claude Code's limit for its own format, and the limit for an agent whose file sets none. */
const MAX_TURNS = { plain: 10, agent: 50 };

export interface AttemptResult {
  /** Absent when it could not start. */
  readonly runId?: string;
  /** From 0 to 1: the weighted share of the graders that passed. */
  readonly score: number;
  /** Why it has no grades. */
  readonly error?: string;
  readonly note?: string;
  readonly graders: readonly Grade[];
  readonly costUsd: number | null;
  readonly durationMs: number;
  /** The agents that it delegated to. */
  readonly delegatedTo: readonly string[];
}

export interface Job {
  /** Names the attempt in the suite. It is also a folder's name. */
  readonly key: string;
  readonly title: string;
  readonly testCase: TestCase;
  readonly variant: Variant;
}

/** Gives an error as a result, unless it stops the whole suite. */
export async function runAttempt(orchestration: Orchestration, plan: Plan, job: Job): Promise<AttemptResult> {
  const { context } = orchestration;
  const { key, testCase, variant } = job;
  const routing = testCase.shouldTrigger !== undefined;
  const folder = routing ? undefined : new AttemptFolder(context, key, testCase, plan.snapshot);
  const test: TestSetup = { ...testCase.setup, folder: folder?.place, routing, agents: variant.agents };
  let facts: Omit<AttemptResult, 'score' | 'graders'> = { costUsd: 0, durationMs: 0, delegatedTo: [] };

  const runAndGrade = async (): Promise<AttemptResult> => {
    const run = await orchestration.attempt(key, testCase.timeoutSeconds * 1000, async () => {
      await folder?.prepare();
      return { title: job.title, test, command: await commandOf(context, job, test) };
    });
    const events = eventsOfTree(context.workspace, run);
    facts = {
      runId: run.id,
      costUsd: run.total.costUsd,
      durationMs: run.activeMs,
      delegatedTo: agentsCalled(callsIn(events)).map((name) => agentNameOf(configUnder(test, context.config()), name)),
      note: noteOn(run),
    };
    if (run.cause === 'setup') throw new Halt({ status: 'failed', cause: 'setup', reason: run.reason });
    const error = errorOf(run, testCase) ?? unexpectedMockCall({ events, testCase });
    if (error) return { ...facts, score: 0, graders: [], error };

    const graders = await grade({
      run,
      events,
      testCase,
      folder,
      delegatedTo: facts.delegatedTo,
      execute: (command, timeoutMs) => execute(context, test, command, timeoutMs),
      vote: (vote, content) =>
        orchestration.once(`vote/${key}/${vote}`, async () =>
          textOf(
            await orchestration.ask({
              purpose: `Judge of ${job.title}`,
              model: plan.judgeModel,
              system: judgeInstructions,
              content,
              maxTokens: 1000,
            }),
          ),
        ),
    });
    const weight = (some: readonly Grade[]): number => some.reduce((sum, each) => sum + each.weight, 0);
    return { ...facts, graders, score: 1 - weight(graders.filter(({ passed }) => !passed)) / (weight(graders) || 1) };
  };

  const result = await orchestration.once(`result/${key}`, () =>
    runAndGrade().catch((error: unknown) => {
      context.signal.throwIfAborted();
      if (error instanceof Halt) throw error;
      if (error instanceof ModelError && error.kind === 'setup') {
        const about = facts.runId ? 'The judge, which --judge-model names, cannot run. ' : '';
        throw new Halt({ status: 'failed', cause: 'setup', reason: about + error.message });
      }
      return { ...facts, score: 0, graders: [], error: messageOf(error) };
    }),
  );
  // A folder that cannot be removed now goes when the suite's run is deleted.
  await folder?.remove().catch(() => {});
  return result;
}

async function commandOf(context: RunContext, { testCase, variant }: Job, test: TestSetup): Promise<StartCommand> {
  const { agent, prompt, review, graders, isPlain } = testCase;
  const model = variant.model ?? testCase.model;
  const config = configUnder(test, context.config());
  if (review && test.folder) {
    const { cwd } = test.folder;
    const inFolder = { ...config, workspace: { ...config.workspace, root: cwd, folders: [cwd] } };
    const target = { kind: 'changes', folder: cwd, of: 'uncommitted', paths: [], unsaved: [] } as const;
    const request = { target, agents: [agent ?? DEFAULT_REVIEWER], model, deep: variant.deep };
    return {
      ...(await prepareReview(inFolder, context.host, request)).command,
      maxTurns: testCase.maxTurns ?? MAX_TURNS.agent,
    };
  }
  if (agent === undefined || test.routing) {
    return {
      type: 'chat',
      content: prompt,
      model,
      maxTurns: testCase.maxTurns ?? MAX_TURNS[isPlain ? 'plain' : 'agent'],
    };
  }
  const report = graders.some(({ type }) => type === 'findings') ? ({ kind: 'findings' } as const) : undefined;
  const maxTurns = testCase.maxTurns ?? findAgent(config, agent).maxTurns ?? MAX_TURNS.agent;
  return { type: 'launch', agent, task: prompt, model, report, maxTurns };
}

function errorOf(run: RunSummary, { isPlain, timeoutSeconds }: TestCase): string | undefined {
  const { status, reason = status, maxTurns = Number.POSITIVE_INFINITY } = run;
  if (status === 'completed') return undefined;
  // Claude Code grades what a run did up to its last turn, and its suites rely on that.
  if (status === 'partial' && run.requests >= maxTurns)
    return isPlain ? undefined : `It did not finish in ${maxTurns} turns. Raise \`max_turns\`.`;
  // It answered, after rules or hooks refused its changes. That may be just what the case tests.
  const isAnswer = run.result && !run.report && !isOrchestrated(run);
  if (status === 'partial' && isAnswer && !run.cause && run.unasked === 0) return undefined;
  const isLate = status === 'cancelled' && run.updatedAt - run.startedAt >= timeoutSeconds * 1000 - 50;
  if (isLate) return `It did not finish in ${timeoutSeconds} s. Raise \`timeout_seconds\`.`;
  // A graded attempt cannot go on, so advice to resume it is left out.
  return reason.replace(/ (Resume|Extend it|Tell it)\b[^.]*\.$/, '');
}

function noteOn(run: RunTree): string | undefined {
  const refused = runsOf(run).reduce((sum, { unasked }) => sum + unasked, 0);
  return refused > 0
    ? `Calls refused because a test cannot ask for approval: ${refused}. An allow rule approves them.`
    : undefined;
}

/** A grader's command runs what the agent wrote, so it gets the same sandbox. What it leaves running ends with it. */
async function execute(suite: RunContext, test: TestSetup, command: string, timeoutMs: number): Promise<ProcessResult> {
  if (!test.folder) throw new Error('A routing case has no folder to run a command in.');
  const { path, cwd } = test.folder;
  const processes = new ProcessScope();
  const cleanUps: Parameters<RunContext['onEnd']>[0][] = [];
  const context: RunContext = {
    ...suite,
    cwd,
    worktree: { ownerId: suite.id, path, branch: '' },
    processes,
    config: () => configUnder(test, suite.config()),
    // The attempt's own journal says whether there is a sandbox.
    record() {},
    onEnd: (cleanUp) => void cleanUps.push(cleanUp),
  };
  const env = { ...unbound(context.config().settings().env), PWD: cwd };
  const request = { command: `exec 2>&1; ${command}`, cwd, env, timeoutMs, signal: suite.signal, scope: processes };
  try {
    const sandbox = await sandboxOf(context);
    return await (sandbox ? sandbox.run(context, request) : runInWorktree(context, request, false));
  } finally {
    await processes.close();
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
