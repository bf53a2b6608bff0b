// The turn loop: run the model's calls, ask it for its next reply, and repeat until it has nothing to answer.
// Each step is decided from the history alone, so a run goes on from wherever a pause or a crash left it.

import type { Outcome } from '../../../protocol/events.ts';
import { formatTokens } from '../../../protocol/format.ts';
import { hasMedia, textOf } from '../../../protocol/wire.ts';
import { windowAdvice } from '../../model/local.ts';
import type { Model, Reply } from '../../model/provider.ts';
import { ModelError } from '../../model/provider.ts';
import { BYTES_PER_TOKEN } from '../../model/tokens.ts';
import { allEnded } from '../../system/async.ts';
import { once } from '../../system/values.ts';
import { TOOL_SEARCH } from '../../tools/tool-search.ts';
import { Halt } from '../state/halt.ts';
import type { ModelClient, SizedReply } from '../state/model-client.ts';
import { settingsFor } from '../state/model-client.ts';
import type { Run } from '../state/run.ts';
import { deliverReports, undelivered } from '../tree/reports.ts';
import { canCompact, compact, nearsWindow } from './compaction.ts';
import { EarlyStarts, untilAdopted } from './early-starts.ts';
import { finisher } from './finish.ts';
import type { ToolServices } from './prepare.ts';
import { prepare } from './prepare.ts';
import { progressChecker } from './progress.ts';
import type { Tools } from './tool-call.ts';
import { isSequential, prepareToolCall } from './tool-call.ts';

/** How often in a row the server may pause the model's turn. */
const MAX_PAUSES = 5;
/** A small `max_tokens` keeps reservations small, which leaves room in the budget for parallel runs. */
const FIRST_MAX_TOKENS = 16_384;
/** The stop reasons of a whole reply. Any other reply is kept out of the history, and none of its calls runs. */
const WHOLE = new Set(['tool_use', 'end_turn', 'pause_turn']);

export async function runLoop(run: Run, services: ToolServices): Promise<Outcome> {
  const early = new EarlyStarts(run, services.delegation);
  try {
    return await takeTurns(
      run,
      services.client,
      early,
      once(() => prepare(run, services)),
    );
  } finally {
    early.drop();
  }
}

/** `getTools` is called only once the model is needed: a message that only mentions agents needs no system prompt. */
async function takeTurns(
  run: Run,
  client: ModelClient,
  early: EarlyStarts,
  getTools: () => Promise<Tools>,
): Promise<Outcome> {
  const { history, context } = run;
  const finish = finisher(run);
  const checkProgress = progressChecker(run);
  const getModel = modelFinder(run, client);
  const limit = { maxTokens: FIRST_MAX_TOKENS };
  let turns = 0;
  let pauses = 0;
  await run.inbox.drain();
  for (;;) {
    const isSearching = history.calls.length > 0 && history.calls.every(({ name }) => name === TOOL_SEARCH);
    if (run.summary.test?.routing && history.answered && !isSearching)
      return { ...history.product, status: 'completed' };
    if (history.openCalls.length > 0) {
      await executeToolCalls(run, await getTools(), await getModel());
      run.addMessage('note', await run.errors.news(run.context.cwd), { quiet: true });
      if (history.isDue) checkProgress();
    }
    early.drop();
    deliverReports(run.log, run.children);
    context.refreshConfig();

    if (!history.isDue) {
      await untilAdopted(run);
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
    if (pauses > MAX_PAUSES) {
      return { status: 'failed', reason: 'The model kept stopping in the middle of its turn. Resume to try again.' };
    }

    const [model, tools] = await Promise.all([getModel(), getTools()]);
    await run.acquireSlot('first');
    const { stopReason } = await nextReply(run, client, model, limit, (maxTokens) =>
      sendRequest(run, client, model, maxTokens, early, tools),
    );
    await run.acquireSlot('first');
    turns++;
    pauses = stopReason === 'pause_turn' ? pauses + 1 : 0;
  }
}

/** Gives the run's model, which the user can change at any time. Its server is asked once about each. */
function modelFinder(run: Run, client: ModelClient): () => Promise<Model> {
  let inspected: string | undefined;
  return async () => {
    const { modelName, modelSource } = run.summary;
    const id = run.model === run.summary.model ? run.model : borrowedModel(run, client);
    if (id === inspected) return client.model(id);
    const model = await client.inspect(id, run.signal);
    inspected = model.id;
    // llama.cpp answers to any name, and the views should show the model that does the work.
    if (model.local && model.id !== id && id === run.summary.model)
      run.record({ type: 'configured', model: model.id, modelName, modelSource });
    return model;
  };
}

/** The model that a skill or `opusplan` asks for. Others can write a skill, so it takes no history to another server. */
function borrowedModel(run: Run, client: ModelClient): string {
  const own = run.summary.model;
  const { id } = client.model(run.model, own);
  if (run.summary.modelName === 'opusplan' && run.model === 'opus') return id;
  if (client.serverOf(id) === client.serverOf(own)) return id;
  const text = `${id} is on another server, so this chat stays on ${own}. To move it, choose that model yourself.`;
  if (!run.history.notices.has(text)) run.record({ type: 'notice', level: 'warning', text });
  return own;
}

/** Gives each open call of the last reply its result. */
async function executeToolCalls(run: Run, tools: Tools, model: Model): Promise<void> {
  const maxLength = (model.contextWindow / 4) * BYTES_PER_TOKEN;
  const running: Promise<void>[] = [];
  for (const call of run.history.openCalls) {
    const { access, execute } = prepareToolCall(run, tools, call, maxLength);
    if (access.kind !== 'read' && run.summary.earlyStart === 'pending') await allEnded([...running, untilAdopted(run)]);
    if (isSequential(access)) {
      await allEnded(running.splice(0));
      await execute();
    } else {
      running.push(execute());
    }
  }
  await allEnded(running);
}

/** Gets a whole reply. Each remedy for one that is not whole is tried once, and a raised `limit` stays raised. */
async function nextReply(
  run: Run,
  client: ModelClient,
  model: Model,
  limit: { maxTokens: number },
  send: (maxTokens: number) => Promise<SizedReply>,
): Promise<Reply> {
  const fail = (reason: string, result = ''): Halt => new Halt({ status: 'failed', reason, result });
  const tried = new Set<string>();
  const isUntried = (remedy: string): boolean => !tried.has(remedy) && Boolean(tried.add(remedy));
  const makeRoom = async (why: string): Promise<void> => {
    if (canCompact(run) && isUntried('compaction')) return compact(run, client, model);
    throw fail(`The input is too long for ${model.id}. ${why}. ${windowAdvice(model)}`);
  };
  // A reply that waits in a batch answers the history as it is.
  if (!run.summary.batched && nearsWindow(run, model) && isUntried('compaction')) await compact(run, client, model);

  for (;;) {
    let reply: SizedReply;
    try {
      reply = await send(limit.maxTokens);
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      const { messages } = run.history;
      // A server's words for a refused image vary, so any refusal of a request with one may be about that.
      const mayBeMedia = error.kind === 'media' || error.kind === 'rejected';
      const from = mayBeMedia && (messages.slice(-1).some(hasMedia) ? 'latest' : messages.some(hasMedia) && 'all');
      if (error.kind === 'too-long') await makeRoom(error.message);
      else if (error.kind === 'stale-thinking' && isUntried('thinking')) run.record({ type: 'thinking_dropped' });
      else if (from) run.record({ type: 'media_dropped', from, reason: error.message });
      else throw error;
      continue;
    }
    if (WHOLE.has(reply.stopReason)) return reply;
    if (reply.stopReason === 'model_context_window_exceeded') {
      await makeRoom('Its window filled during the reply');
    } else if (reply.stopReason === 'max_tokens') {
      if (reply.maxTokens < Math.min(limit.maxTokens, model.maxOutput)) throw client.budget.exhausted(run.id);
      if (limit.maxTokens >= model.maxOutput) {
        const reason = `The reply was cut off at the model's limit of ${formatTokens(reply.maxTokens)} tokens. Ask for less at once.`;
        throw fail(reason, textOf(reply.content));
      }
      limit.maxTokens *= 4;
    } else if (reply.stopReason === 'refusal') {
      throw fail(`The model refused${reply.stopDetails ? ` (${reply.stopDetails})` : ''}. Reword the task.`);
    } else {
      throw fail(`The model stopped with "${reply.stopReason}", so its reply was not used. Resume to try again.`);
    }
  }
}

/** Sends the history, and journals the request and its reply. */
function sendRequest(
  run: Run,
  client: ModelClient,
  model: Model,
  maxTokens: number,
  early: EarlyStarts,
  callable: Tools,
): Promise<SizedReply> {
  const { history } = run;
  const { system = [], tools = [] } = history.prepared ?? {};
  const settings = settingsFor(model, maxTokens, run.effort, run.context.agent().cacheTtl);
  return client.send(run, {
    model,
    request: { ...settings, system, tools },
    size: () => history.tokens,
    begin(affordable, reserved) {
      early.open(callable);
      run.record({ type: 'request', ...settings, maxTokens: affordable, reserved });
      return history.messages;
    },
    onDelta: (kind, text) => run.log.stream({ type: 'delta', runId: run.id, kind, text }),
    onCall: (call) => early.offer(call),
    onFailure: () => early.drop(),
    onBatched: () => run.releaseSlot(),
    onReply({ content, stopReason }, spend) {
      if (WHOLE.has(stopReason)) early.close();
      else early.drop();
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
