// The turn loop: run the model's calls, ask it for its next reply, and repeat until it has nothing to answer.
// Each step is decided from the history alone, so a run goes on from wherever a pause or a crash left it.

import type { Outcome } from '../../../protocol/events.ts';
import { formatTokens } from '../../../protocol/format.ts';
import { callsOf, textOf } from '../../../protocol/wire.ts';
import type { Model, Reply } from '../../model/provider.ts';
import { ModelError } from '../../model/provider.ts';
import type { Access } from '../../permissions/access.ts';
import { allEnded } from '../../system/async.ts';
import { Halt } from '../state/halt.ts';
import type { ModelClient, SizedReply } from '../state/model-client.ts';
import { settingsFor } from '../state/model-client.ts';
import type { Run } from '../state/run.ts';
import { deliverReports, undelivered } from '../tree/reports.ts';
import { canCompact, compact, nearsWindow } from './compaction.ts';
import { finisher } from './finish.ts';
import type { Tools } from './prepare.ts';
import { closeOpenCalls, prepareToolCall } from './tool-call.ts';

/** How often in a row the model may stop with its turn unfinished and no call to run. */
const MAX_STALLS = 5;
/** A small `max_tokens` keeps reservations small, which leaves room in the budget for parallel runs. */
const FIRST_MAX_TOKENS = 16_384;
/** The stop reasons of a whole reply. Any other reply is kept out of the history, and none of its calls runs. */
const WHOLE = new Set(['tool_use', 'end_turn', 'stop_sequence', 'pause_turn']);
/** Calls that can change something run alone, in the order given. The others run together. */
const SEQUENTIAL = new Set<Access['kind']>(['write', 'shell', 'mcp']);

/** `getTools` is called only once the model is needed: a message that only mentions agents needs no system prompt. */
export async function runLoop(run: Run, client: ModelClient, getTools: () => Promise<Tools>): Promise<Outcome> {
  const { history, context } = run;
  const finish = finisher(run);
  const limit = { maxTokens: FIRST_MAX_TOKENS };
  let turns = 0;
  let stalls = 0;
  await run.inbox.drain();
  for (;;) {
    if (run.summary.test?.routing && history.answered) return { ...history.product, status: 'completed' };
    if (history.openCalls.length > 0) await executeToolCalls(run, await getTools());
    deliverReports(run.log, run.children);
    context.refreshConfig();

    if (!history.isDue) {
      const hasReports = (): boolean => run.children.some((child) => undelivered(run.log, child));
      await run.waitUntil(() => history.isDue || hasReports() || run.isIdle);
      const outcome = history.isDue || hasReports() || !run.isIdle ? undefined : await finish();
      if (outcome && run.tryClose()) return outcome;
      continue;
    }

    if (turns >= (run.maxTurns ?? context.agent().maxTurns ?? Number.POSITIVE_INFINITY)) {
      const reason = `It reached its limit of ${turns} ${turns === 1 ? 'turn' : 'turns'}. Resume it to go on.`;
      return { ...history.product, status: 'partial', reason };
    }
    if (stalls > MAX_STALLS) {
      return { status: 'failed', reason: 'The model kept stopping in the middle of its turn. Resume to try again.' };
    }

    await getTools();
    await run.acquireSlot('first');
    const { stopReason, content } = await nextReply(run, client, limit);
    turns++;
    const hasStrayCalls = stopReason !== 'tool_use' && callsOf(content).length > 0;
    if (hasStrayCalls) closeOpenCalls(run, `the reply ended with ${stopReason} and not tool_use.`);
    stalls = hasStrayCalls || stopReason === 'pause_turn' ? stalls + 1 : 0;
  }
}

/** Gives each open call of the last reply its result. */
async function executeToolCalls(run: Run, tools: Tools): Promise<void> {
  const running: Promise<void>[] = [];
  for (const call of run.history.openCalls) {
    const { access, execute } = prepareToolCall(run, tools, call);
    if (SEQUENTIAL.has(access.kind)) {
      await allEnded(running.splice(0));
      await execute();
    } else {
      running.push(execute());
    }
  }
  await allEnded(running);
}

/** Gets a whole reply. Each remedy for one that is not whole is tried once, and a raised `limit` stays raised. */
async function nextReply(run: Run, client: ModelClient, limit: { maxTokens: number }): Promise<Reply> {
  const fail = (reason: string, result = ''): Halt => new Halt({ status: 'failed', reason, result });
  const model = client.model(run.summary.model);
  let isCompacted = nearsWindow(run, model);
  let isThinkingDropped = false;
  if (isCompacted) await compact(run, client, model);

  for (;;) {
    const reply = await sendRequest(run, client, model, limit.maxTokens).catch((error: unknown) => {
      const kind = error instanceof ModelError && error.kind;
      if (kind === 'too-long' || (kind === 'stale-thinking' && !isThinkingDropped)) return kind;
      throw error;
    });
    if (reply === 'stale-thinking') {
      isThinkingDropped = true;
      run.record({ type: 'thinking_dropped' });
    } else if (reply === 'too-long' || reply.stopReason === 'model_context_window_exceeded') {
      if (isCompacted || !canCompact(run)) {
        throw fail(`The input is too long for ${model.id}. Give it less at once, or pick a model with more context.`);
      }
      isCompacted = true;
      await compact(run, client, model);
    } else if (reply.stopReason === 'max_tokens') {
      if (reply.maxTokens < Math.min(limit.maxTokens, model.maxOutput)) throw client.budget.exhausted(run.id);
      if (limit.maxTokens >= model.maxOutput) {
        const reason = `The reply was cut off at the model's limit of ${formatTokens(reply.maxTokens)} tokens. Ask for less at once.`;
        throw fail(reason, textOf(reply.content));
      }
      limit.maxTokens *= 4;
    } else if (reply.stopReason === 'refusal') {
      throw fail(`The model refused${reply.stopDetails ? ` (${reply.stopDetails})` : ''}. Reword the task.`);
    } else if (!WHOLE.has(reply.stopReason)) {
      throw fail(`The model stopped with "${reply.stopReason}", so its reply was not used. Resume to try again.`);
    } else {
      return reply;
    }
  }
}

/** Sends the history, and journals the request and its reply. */
function sendRequest(run: Run, client: ModelClient, model: Model, maxTokens: number): Promise<SizedReply> {
  const { history } = run;
  const { system = [], tools = [] } = history.prepared ?? {};
  const settings = settingsFor(model, maxTokens, run.summary.effort, run.context.agent().cacheTtl);
  return client.send(run, {
    model,
    request: { ...settings, system, tools },
    promptBound: () => history.mostTokens,
    begin(affordable) {
      run.record({ type: 'request', ...settings, maxTokens: affordable });
      return history.messages;
    },
    onDelta: (kind, text) => run.log.stream({ type: 'delta', runId: run.id, kind, text }),
    onReply({ content, stopReason }, spend) {
      const kept = stopReason === 'refusal' ? [] : content;
      run.record({
        type: 'reply',
        content: kept,
        stopReason,
        ...spend,
        ...(!WHOLE.has(stopReason) && { discarded: true }),
      });
    },
  });
}
