// Runs that code leads instead of a model: workflows, and reviews in several parts.

import { randomUUID } from 'node:crypto';
import type { Outcome, ToolResult } from '../../../protocol/events.ts';
import { type Launch, REVISED_PLAN } from '../../../protocol/launch.ts';
import type { RunSummary } from '../../../protocol/summary.ts';
import { hasEnded, isLive } from '../../../protocol/summary.ts';
import { type RunTree, treeOf } from '../../../protocol/tree.ts';
import type { Block } from '../../../protocol/wire.ts';
import type { RunContext, SideRequest } from '../../context/run-context.ts';
import type { Model } from '../../model/provider.ts';
import { UserError } from '../../system/errors.ts';
import { sha256 } from '../../system/text.ts';
import { bash } from '../../tools/bash.ts';
import type { ConversationLog } from '../state/log.ts';
import type { ModelClient } from '../state/model-client.ts';
import type { Run } from '../state/run.ts';
import type { Delegation } from '../tree/children.ts';
import { previewFanOut, waitForChild } from '../tree/children.ts';
import type { AttemptSpawn } from '../tree/identity.ts';
import { enterWorktreeOf } from '../tree/worktree.ts';
import { executeToolCall, haltedByHook } from '../turn/tool-call.ts';

/**
 * What an orchestrator can do. After a pause or a crash it runs again from its start, and work under a
 * key that was used before gives its stored result. An error that one of these throws must be let through.
 */
export interface Orchestration {
  readonly context: RunContext;
  /** How often the run has ended before. A pause does not count. */
  readonly ends: number;
  /** Runs a subagent to its end. With `retry`, one that failed or was stopped before this resume gets another go. */
  launch(key: string, launch: Launch, options?: { readonly retry?: boolean }): Promise<RunSummary>;
  /** Runs an attempt at a test case to its end, its time limit, or a pause of its own making. One that was stopped earlier goes on. */
  attempt(key: string, timeoutMs: number, prepare: () => Promise<Omit<AttemptSpawn, 'key'>>): Promise<RunTree>;
  /** Sends a request of its own. Unlike `context.askModel`, it pauses the run when the budget is spent. */
  ask(request: SideRequest): Promise<readonly Block[]>;
  /** What the server says of a model. */
  model(name: string): Promise<Model>;
  /** Does work whose JSON result is kept in the journal. */
  once<Value>(key: string, work: () => Promise<Value>): Promise<Value>;
  /** What `once` has kept under a key, if anything. */
  recall(key: string): unknown;
  /** Gives a function that tells whether the user has resumed a run whose result `launch` gave after this call. */
  watchRetries(): () => boolean;
  /** Runs a shell command behind the permission rules and hooks, in an earlier run's worktree if one is named. */
  shell(command: string, options?: { readonly worktreeOf?: string; readonly timeoutMs?: number }): Promise<ToolResult>;
  /** Shows a large fan-out to the user, once. Gives false when they decline; a model that they pick is applied. */
  preview(launches: readonly Pick<Launch, 'agent' | 'model'>[]): Promise<boolean>;
}

export type Orchestrator = (plan: unknown, orchestration: Orchestration) => Promise<Outcome>;

export async function orchestrate(
  run: Run,
  orchestrator: Orchestrator,
  delegation: Delegation,
  client: ModelClient,
): Promise<Outcome> {
  try {
    return await orchestrator(
      run.history.steps.get(REVISED_PLAN) ?? run.history.plan,
      orchestrationOf(run, delegation, client),
    );
  } finally {
    await run.waitUntil(() => !run.hasLiveChildren);
  }
}

export function revisePlan(log: ConversationLog, runId: string, plan: unknown): void {
  const { kind, status } = log.run(runId);
  if (kind !== 'workflow') throw new UserError(`${runId} is not the run of a workflow.`);
  if (isLive(status)) throw new UserError('The workflow is still running. Stop it, or wait for its end.');
  log.record(runId, { type: 'step', key: REVISED_PLAN, value: plan });
}

function orchestrationOf(run: Run, delegation: Delegation, client: ModelClient): Orchestration {
  const children = new Map(run.children.map((child) => [child.key, child.id]));
  const retriable = new Set(
    run.children.filter(({ status }) => hasEnded(status) && status !== 'completed').map(({ id }) => id),
  );
  let userModel: string | undefined;
  const given = new Map<string, RunSummary>();
  return {
    context: run.context,
    ends: run.summary.ends,

    async launch(key, launch, options) {
      run.signal.throwIfAborted();
      const id = children.get(key) ?? delegation.spawn(run, { ...launch, key, userModel, maxTurns: run.maxTurns });
      children.set(key, id);
      if (options?.retry && retriable.delete(id)) delegation.resume(id);
      const child = await waitForChild(run, id);
      given.set(id, child);
      return child;
    },

    async attempt(key, timeoutMs, prepare) {
      const id = children.get(key) ?? delegation.spawn(run, { ...(await prepare()), key });
      run.signal.throwIfAborted();
      if (retriable.delete(id) && run.log.run(id).status !== 'partial') delegation.resume(id);
      const stop = (): unknown => isLive(run.log.run(id).status) && delegation.stop(id);
      // The wait for a batch says nothing of the agent.
      const timer = run.log.workspace.overrides.batch ? undefined : setTimeout(stop, timeoutMs);
      // An agent that goes in circles, or spends a budget of its own, must not pause the other attempts.
      const isStuck = ({ status, cause }: RunSummary): boolean =>
        status === 'paused' &&
        (cause === 'loop' ||
          (cause === 'budget' &&
            run.log
              .family(id)
              .some((each) => each.cause === 'budget' && client.budget.tightest(each.id).id !== run.id)));
      const summary = await waitForChild(run, id, isStuck).finally(() => clearTimeout(timer));
      const tree = treeOf(id, run.log.family(id)) as RunTree;
      if (summary.status === 'paused') delegation.stop(id);
      return tree;
    },

    ask: (request) => client.ask(run, request),

    model: (name) => client.inspect(name, run.signal),

    once: (key, work) => run.once(key, work),

    recall: (key) => run.history.steps.get(key),

    watchRetries() {
      given.clear();
      const isRetried = ({ id, ends }: RunSummary): boolean =>
        !hasEnded(run.log.run(id).status) || run.log.run(id).ends > ends;
      return () => [...given.values()].some(isRetried);
    },

    async shell(command, { worktreeOf, timeoutMs } = {}) {
      const entered = worktreeOf === undefined ? undefined : await enterWorktreeOf(run, worktreeOf);
      try {
        const context = entered ? { ...run.context, cwd: entered.cwd, worktree: entered.state } : run.context;
        const call = { id: randomUUID(), input: bash.input.parse({ command, timeout: timeoutMs }) };
        const { result, halt } = await executeToolCall(run, context, bash, call);
        run.signal.throwIfAborted();
        if (halt !== undefined) throw haltedByHook(halt);
        return result;
      } finally {
        await entered?.leave();
      }
    },

    async preview(launches) {
      const answer = await previewFanOut(run, client, sha256(JSON.stringify(launches)), launches);
      userModel = answer.model ?? userModel;
      return answer.proceed;
    },
  };
}
