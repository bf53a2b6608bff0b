import { setTimeout as sleep } from 'node:timers/promises';
import type { Effort } from '../../../protocol/choices.ts';
import { EFFORTS } from '../../../protocol/choices.ts';
import type { RequestSettings } from '../../../protocol/events.ts';
import { formatDuration } from '../../../protocol/format.ts';
import type { Spend } from '../../../protocol/usage.ts';
import type { Block } from '../../../protocol/wire.ts';
import { toBlocks } from '../../../protocol/wire.ts';
import type { SideRequest } from '../../context/run-context.ts';
import { spendOf, worstCase } from '../../model/pricing.ts';
import type { Model, ModelRequest, Provider, Reply, ReplyListener } from '../../model/provider.ts';
import { ModelError } from '../../model/provider.ts';
import type { Scheduler } from '../../model/scheduler.ts';
import { LONGEST_HOLD_MS } from '../../model/scheduler.ts';
import { tokenBound } from '../../model/tokens.ts';
import { Budget } from './budget.ts';
import { Halt } from './halt.ts';
import type { ConversationLog } from './log.ts';

/** What the server adds to a prompt by itself. */
const HIDDEN_TOKENS = 1000;
/** A rate limit passes by itself, so it gets this many times the usual number of tries. */
const RATE_LIMIT_TRIES = 5;

/** A provider, with the scheduler that all conversations on its server share. */
export interface Connection {
  readonly provider: Provider;
  readonly scheduler: Scheduler;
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
  /** The most tokens that the prompt can have by now. */
  readonly promptBound: () => number;
  /** Called just before each try. Gives the messages to send. */
  readonly begin: (maxTokens: number) => ModelRequest['messages'];
  /** Lowers the conversation's limit of retries. */
  readonly retries?: number;
  readonly onDelta?: ReplyListener['onDelta'];
  /** Records what the reply cost, before its reservation is given back. */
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

  constructor(log: ConversationLog, connection: () => Connection, retries: number) {
    this.budget = new Budget(log);
    this.#log = log;
    this.#connection = connection;
    this.#retries = retries;
  }

  /** The model for an alias or an id. */
  model(name: string): Model {
    return this.#connection().provider.model(name);
  }

  /** Gets one reply. Pauses the run when the retries or the budget are used up. */
  async send(caller: Caller, pending: PendingRequest): Promise<SizedReply> {
    const { id, signal } = caller;
    const retries = Math.min(this.#retries, pending.retries ?? this.#retries);
    for (let attempt = 1, used = 0; ; attempt++) {
      try {
        return await this.#sendOnce(caller, pending);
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

  /** Sends one request that is no part of the run's history. */
  async ask(
    caller: Caller,
    { purpose, system, maxTokens, tools = [], ...side }: SideRequest,
  ): Promise<readonly Block[]> {
    const model = this.model(side.model);
    const content = toBlocks(side.content);
    const settings = { ...settingsFor(model, maxTokens, 'low'), thinking: false, cacheTtl: undefined };
    const reply = await this.send(caller, {
      model,
      request: { ...settings, system: [system], tools },
      promptBound: () => tokenBound([...toBlocks(system), ...content]),
      begin: () => [{ role: 'user', content }],
      retries: 2,
      onReply: (_reply, spend) => this.#log.record(caller.id, { type: 'spent', purpose, ...spend }),
    });
    return reply.content;
  }

  async #sendOnce(caller: Caller, pending: PendingRequest): Promise<SizedReply> {
    const { id, signal } = caller;
    const { model, request, onDelta = () => undefined } = pending;
    const bound = pending.promptBound();
    const cost = worstCase(model, request, bound + HIDDEN_TOKENS);
    const reservation = await this.budget.reserve(id, cost, request.maxTokens, signal);
    if (pending.promptBound() > bound) {
      // More input came while it waited for room.
      reservation.release();
      return this.#sendOnce(caller, pending);
    }
    const { maxTokens } = reservation;
    const { provider, scheduler } = this.#connection();
    try {
      const sent = { ...request, maxTokens, messages: pending.begin(maxTokens) };
      const reply = await scheduler.send(provider, sent, { signal, onDelta, onStart: () => undefined });
      pending.onReply(reply, spendOf(model, reply.usage, request.cacheTtl, reply.webSearches));
      return { ...reply, maxTokens };
    } catch (error) {
      if (error instanceof ModelError && error.usage) {
        const spend = spendOf(model, error.usage, request.cacheTtl);
        this.#log.record(id, { type: 'spent', purpose: 'Unfinished reply', ...spend });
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
