import { setTimeout as sleep } from 'node:timers/promises';
import type { Effort } from '../../../protocol/choices.ts';
import { EFFORTS } from '../../../protocol/choices.ts';
import type { RequestSettings } from '../../../protocol/events.ts';
import { formatDuration } from '../../../protocol/format.ts';
import type { Spend, Usage } from '../../../protocol/usage.ts';
import { NO_SPEND, promptTokens } from '../../../protocol/usage.ts';
import type { Block } from '../../../protocol/wire.ts';
import { toBlocks } from '../../../protocol/wire.ts';
import type { SideRequest } from '../../context/run-context.ts';
import { cleanReply, cleanRequest, wasPromptCut } from '../../model/clean.ts';
import { spendOf, worstCase } from '../../model/pricing.ts';
import type { Model, ModelRequest, Provider, Reply, ReplyListener } from '../../model/provider.ts';
import { ModelError } from '../../model/provider.ts';
import { orOwnModel, serverFor } from '../../model/router.ts';
import type { Scheduler } from '../../model/scheduler.ts';
import { LONGEST_HOLD_MS } from '../../model/scheduler.ts';
import type { PromptSize } from '../../model/tokens.ts';
import { tokensOfBlocks } from '../../model/tokens.ts';
import { unlessAborted } from '../../system/async.ts';
import { Batcher } from './batcher.ts';
import { Budget, type Reservation } from './budget.ts';
import { Halt } from './halt.ts';
import type { ConversationLog } from './log.ts';

/** What the server adds to a prompt by itself. */
const HIDDEN_TOKENS = 1000;
/** A rate limit passes by itself, so it gets this many times the usual number of tries. */
const RATE_LIMIT_TRIES = 5;

/** Room for a side request's reasoning, which many models cannot be kept from. */
const REASONING_TOKENS = 8192;

/** A provider, with the schedulers that all conversations on each of its servers share. */
export interface Connection {
  readonly provider: Provider;
  readonly schedulerOf: (server: string) => Scheduler;
}

/** The run that sends a request and pays for it. */
export interface Caller {
  readonly id: string;
  readonly signal: AbortSignal;
}

/** A request whose messages are taken at the last moment, since more input can arrive while it waits. */
export interface PendingRequest {
  readonly model: Model;
  /** The budget may lower its `maxTokens`. */
  readonly request: Omit<ModelRequest, 'messages'>;
  readonly size: () => PromptSize;
  /** Called just before each try. Gives the messages to send. */
  readonly begin: (maxTokens: number, reserved: Spend) => ModelRequest['messages'];
  /** Lets the request go in a batch, if the conversation uses them. It is called as the long wait begins. */
  readonly onBatched?: () => void;
  /** Lowers the conversation's limit of retries. */
  readonly retries?: number;
  readonly onDelta?: ReplyListener['onDelta'];
  readonly onCall?: ReplyListener['onCall'];
  /** Called when a try has failed, before the wait for the next one. */
  readonly onFailure?: () => void;
  /** Records a reply and its cost. After a Stop it gets the text that had come, with the stop reason `interrupted`. */
  readonly onReply: (reply: Reply, spend: Spend) => void;
}

export interface SizedReply extends Reply {
  /** The `max_tokens` of its request. */
  readonly maxTokens: number;
}

/** Sends a conversation's requests: within its budget, in the scheduler's order, and with retries. */
export class ModelClient {
  readonly budget: Budget;
  readonly #log: ConversationLog;
  readonly #connection: () => Connection;
  readonly #retries: number;
  readonly #batcher: Batcher;
  /** What is set aside for the requests that resumed runs have in a batch. */
  readonly #held = new Map<string, Reservation>();

  constructor(log: ConversationLog, connection: () => Connection, retries: number) {
    this.budget = new Budget(log);
    this.#log = log;
    this.#connection = connection;
    this.#retries = retries;
    this.#batcher = new Batcher(log);
  }

  /** Keeps a resumed run's siblings from spending what its batched request may cost. Gives the function that ends that. */
  holdBatched(runId: string): () => void {
    const { batched } = this.#log.run(runId);
    if (batched) this.#held.set(runId, this.budget.hold(runId, batched.usd, batched.maxTokens));
    return () => {
      this.#held.get(runId)?.release();
      this.#held.delete(runId);
    };
  }

  /** The model for an alias or an id. `own` stands in for an alias that no provider is set up for. */
  model(name: string, own?: string): Model {
    const { provider } = this.#connection();
    return provider.model(orOwnModel(provider, name, own));
  }

  serverOf(name: string): string | undefined {
    return serverFor(this.#connection().provider, name);
  }

  /** A model with the limits that its server reports now. */
  async inspect(name: string, signal: AbortSignal): Promise<Model> {
    const { provider } = this.#connection();
    if (provider.inspect) await unlessAborted(provider.inspect(name), signal);
    return provider.model(name);
  }

  /** Gets one reply. Pauses the run when the retries or the budget are used up. */
  async send(caller: Caller, pending: PendingRequest): Promise<SizedReply> {
    const { id, signal } = caller;
    const retries = Math.min(this.#retries, pending.retries ?? this.#retries);
    for (let attempt = 1, used = 0; ; attempt++) {
      try {
        const isBatched = pending.onBatched && this.#log.workspace.overrides.batch;
        return await (isBatched ? this.#sendInBatch(caller, pending) : this.#sendOnce(caller, pending));
      } catch (error) {
        signal.throwIfAborted();
        if (!(error instanceof ModelError)) throw error;
        if (error.kind === 'blocked') throw new Halt({ status: 'paused', cause: 'api', reason: error.message });
        if (error.kind !== 'transient' && error.kind !== 'rate-limit') throw error;
        used += error.kind === 'rate-limit' ? 1 : RATE_LIMIT_TRIES;
        const delayMs = error.retryAfterMs ?? backoff(attempt);
        if (used > retries * RATE_LIMIT_TRIES || delayMs > LONGEST_HOLD_MS) {
          const when = delayMs > LONGEST_HOLD_MS ? `in ${formatDuration(delayMs)}` : 'to try again';
          const reason = `No reply after ${attempt} ${attempt === 1 ? 'try' : 'tries'}: ${error.message}. Resume ${when}.`;
          throw new Halt({ status: 'paused', cause: 'api', reason });
        }
        this.#log.record(id, { type: 'retry', attempt, delayMs, reason: error.message });
        await sleep(delayMs, undefined, { signal });
      }
    }
  }

  /** Sends one request that is no part of the run's history. Throws a ModelError unless the reply is whole. */
  async ask(caller: Caller, side: SideRequest): Promise<readonly Block[]> {
    const { purpose, system, maxTokens, tools = [], timeoutMs } = side;
    const signal = timeoutMs
      ? AbortSignal.any([caller.signal, AbortSignal.timeout(Math.ceil(timeoutMs))])
      : caller.signal;
    try {
      const own = this.#log.lineage(caller.id).find(({ model }) => model)?.model;
      const model = await this.inspect(this.model(side.model, own).id, signal);
      const content = toBlocks(side.content);
      const request = {
        ...settingsFor(model, maxTokens + REASONING_TOKENS, 'low'),
        cacheTtl: undefined,
        system: [system],
        tools,
      };
      const size = { ...tokensOfBlocks([...toBlocks(system), ...content]), least: 0 };
      const reply = await this.sendAside(
        { id: caller.id, signal },
        purpose,
        { model, request, retries: 2 },
        [{ role: 'user', content }],
        size,
      );
      if (reply.stopReason === 'end_turn' || reply.stopReason === 'pause_turn') return reply.content;
      throw new ModelError('rejected', `${model.id} did not finish its answer (${reply.stopReason}).`);
    } catch (error) {
      if (caller.signal.aborted || !signal.aborted) throw error;
      throw new ModelError('aborted', `It timed out after ${formatDuration(timeoutMs ?? 0)}.`);
    }
  }

  /** Like `send`, for fixed messages beside the history. Only their cost is journalled, under `purpose`. */
  sendAside(
    caller: Caller,
    purpose: string,
    pending: Pick<PendingRequest, 'model' | 'request' | 'retries'>,
    messages: ModelRequest['messages'],
    size: PromptSize,
  ): Promise<SizedReply> {
    return this.send(caller, {
      ...pending,
      size: () => size,
      begin: (_maxTokens, reserved) => {
        this.#log.record(caller.id, { type: 'side_request', reserved });
        return messages;
      },
      onReply: (_reply, spend) => this.#log.record(caller.id, { type: 'spent', purpose, ...spend }),
    });
  }

  async #reserve({ id, signal }: Caller, pending: PendingRequest): Promise<Reservation> {
    const { model, request } = pending;
    for (;;) {
      const { most } = pending.size();
      const cost = worstCase(model, request, most + HIDDEN_TOKENS);
      const reservation = await this.budget.reserve(id, cost, request.maxTokens, signal);
      if (pending.size().most <= most) return reservation;
      // More input came while it waited for room.
      reservation.release();
    }
  }

  /** Sends the request with the next batch, or collects the reply of the one that the run sent before a resume. */
  async #sendInBatch(caller: Caller, pending: PendingRequest): Promise<SizedReply> {
    const { id, signal } = caller;
    const { provider } = this.#connection();
    const { batched } = this.#log.run(id);
    const model = { ...(batched ? provider.model(batched.model) : pending.model), isBatched: true };
    const api = await provider.batches?.(model.id);
    if (!api) throw new ModelError('setup', `${model.id} takes no batches. Start again without --batch.`);
    const reservation = (batched && this.#held.get(id)) || (await this.#reserve(caller, { ...pending, model }));
    try {
      const { maxTokens, usd } = reservation;
      const messages = batched ? [] : pending.begin(maxTokens, NO_SPEND);
      const request = cleanRequest({ ...pending.request, maxTokens, messages }, model);
      pending.onBatched?.();
      const raw = await this.#batcher.replyTo(api, id, signal, batched ? undefined : { request, usd });
      const reply = cleanReply(raw, request, pending.size().likely);
      pending.onReply(reply, spendOf(model, reply.usage, request.cacheTtl));
      return { ...reply, maxTokens };
    } finally {
      reservation.release();
    }
  }

  async #sendOnce(caller: Caller, pending: PendingRequest): Promise<SizedReply> {
    const { id, signal } = caller;
    const { model, request } = pending;
    const reservation = await this.#reserve(caller, pending);
    const size = pending.size();
    const { maxTokens } = reservation;
    const { provider, schedulerOf } = this.#connection();
    const costOf = (usage: Usage, searches = 0): Spend => spendOf(model, usage, request.cacheTtl, searches);
    let streamed = '';
    const onDelta: ReplyListener['onDelta'] = (kind, text) => {
      if (kind === 'text') streamed += text;
      pending.onDelta?.(kind, text);
    };
    try {
      const reserved = costOf({ ...NO_SPEND.usage, inputTokens: size.likely, outputTokens: maxTokens });
      const sent = cleanRequest({ ...request, maxTokens, messages: pending.begin(maxTokens, reserved) }, model);
      const load = { model, promptTokens: size.likely };
      const scheduler = schedulerOf(serverFor(provider, model.id) ?? '');
      const raw = await scheduler.send(provider, sent, load, {
        signal,
        onDelta,
        onCall: pending.onCall,
        onStart: () => undefined,
      });
      if (wasPromptCut(raw, model, size)) {
        const cut = `The server cut the prompt to ${promptTokens(raw.usage)} tokens, so its answer was not used`;
        throw new ModelError('too-long', cut, { usage: raw.usage });
      }
      const reply = cleanReply(raw, sent, size.likely);
      pending.onReply(reply, costOf(reply.usage, reply.webSearches));
      return { ...reply, maxTokens };
    } catch (error) {
      pending.onFailure?.();
      const told = error instanceof ModelError ? error.usage : undefined;
      // Some APIs count the prompt only at the end of the reply, and bill it all the same.
      const usage = told && promptTokens(told) === 0 ? { ...told, inputTokens: size.likely } : told;
      if (signal.aborted && streamed.trim()) {
        const reply = { content: toBlocks(streamed), stopReason: 'interrupted', usage: usage ?? NO_SPEND.usage };
        pending.onReply(reply, costOf(reply.usage));
      } else if (usage) {
        this.#log.record(id, { type: 'spent', purpose: 'Unfinished reply', ...costOf(usage) });
      }
      throw error;
    } finally {
      reservation.release();
    }
  }
}

function backoff(attempt: number): number {
  return Math.round(Math.min(250 * 2 ** (attempt - 1), 20_000) * (0.5 + Math.random() / 2));
}

/** The settings that a model takes, nearest to those wanted. */
export function settingsFor(
  model: Model,
  maxTokens: number,
  effort?: Effort,
  ttl: '5m' | '1h' = '5m',
): RequestSettings {
  return {
    model: model.id,
    maxTokens: Math.min(maxTokens, model.maxOutput),
    thinking: model.thinking,
    effort: effort && model.efforts.findLast((level) => EFFORTS.indexOf(level) <= EFFORTS.indexOf(effort)),
    cacheTtl: model.caching ? ttl : undefined,
  };
}
