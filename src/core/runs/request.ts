import { setTimeout as sleep } from 'node:timers/promises';
import type { Effort } from '../../protocol/choices.ts';
import { EFFORTS } from '../../protocol/choices.ts';
import type { RequestSettings } from '../../protocol/events.ts';
import { formatDuration } from '../../protocol/format.ts';
import type { Spend } from '../../protocol/usage.ts';
import { type Block, toBlocks } from '../../protocol/wire.ts';
import { spendOf, worstCase } from '../model/pricing.ts';
import { type Model, ModelError, type ModelRequest, type Reply } from '../model/provider.ts';
import { LONGEST_HOLD_MS } from '../model/scheduler.ts';
import { weigh } from '../model/weigh.ts';
import type { Consultation } from '../scope.ts';
import { Halt } from './halt.ts';
import type { Shared } from './shared.ts';

/** What the server adds to a prompt by itself. */
const HIDDEN_TOKENS = 1000;
/** A rate limit passes by itself, so it gets this many times the usual patience. */
const RATE_LIMIT_PATIENCE = 5;

export interface Sender {
  readonly id: string;
  readonly shared: Shared;
  readonly signal: AbortSignal;
}

export interface Errand {
  readonly model: Model;
  /** Its `maxTokens` is a wish, which the budget may lower. */
  readonly request: Omit<ModelRequest, 'messages'>;
  /** The most tokens that the prompt can have by now. */
  readonly promptBound: () => number;
  /** Called just before each try, for the messages to send. */
  readonly begin: (maxTokens: number) => ModelRequest['messages'];
  readonly retries: number;
  readonly onDelta?: (kind: 'text' | 'thinking', text: string) => void;
  /** Records what the reply cost, before its reservation is given back. */
  readonly pay: (reply: Reply, spend: Spend) => void;
}

export interface SizedReply extends Reply {
  /** The room that it was given. */
  readonly maxTokens: number;
}

/** Gets one reply: within the budget, in the scheduler's order, and through passing faults. */
export async function send(sender: Sender, errand: Errand): Promise<SizedReply> {
  const { id, shared, signal } = sender;
  for (let attempt = 1, patience = 0; ; attempt++) {
    try {
      return await tryOnce(sender, errand);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof ModelError)) throw error;
      if (error.trouble === 'blocked') throw new Halt({ status: 'paused', cause: 'api', reason: error.message });
      if (error.trouble !== 'transient' && error.trouble !== 'rate-limit') throw error;
      patience += error.trouble === 'rate-limit' ? 1 : RATE_LIMIT_PATIENCE;
      const delayMs = error.retryAfterMs ?? backoff(attempt);
      if (patience > errand.retries * RATE_LIMIT_PATIENCE || delayMs > LONGEST_HOLD_MS) {
        const when = delayMs > LONGEST_HOLD_MS ? `in ${formatDuration(delayMs)}` : 'to try again';
        const reason = `No reply after ${attempt} ${attempt === 1 ? 'try' : 'tries'}: ${error.message}. Resume ${when}.`;
        throw new Halt({ status: 'paused', cause: 'api', reason });
      }
      shared.log.record(id, { type: 'retry', attempt, delayMs, reason: error.message });
      await sleep(delayMs, undefined, { signal });
    }
  }
}

function backoff(attempt: number): number {
  return Math.round(Math.min(250 * 2 ** (attempt - 1), 20_000) * (0.5 + Math.random() / 2));
}

async function tryOnce(sender: Sender, errand: Errand): Promise<SizedReply> {
  const { id, shared, signal } = sender;
  const { model, request, onDelta = () => undefined } = errand;
  const bound = errand.promptBound();
  const cost = worstCase(model, request, bound + HIDDEN_TOKENS);
  const reservation = await shared.budget.reserve(id, cost, request.maxTokens, signal);
  if (errand.promptBound() > bound) {
    // More input came while it waited for room.
    reservation.release();
    return tryOnce(sender, errand);
  }
  const { maxTokens } = reservation;
  try {
    const sent = { ...request, maxTokens, messages: errand.begin(maxTokens) };
    const reply = await shared.scheduler.send(shared.provider, sent, { signal, onDelta, onStart: () => undefined });
    errand.pay(reply, spendOf(model, reply.usage, request.cacheTtl, reply.webSearches));
    return { ...reply, maxTokens };
  } catch (error) {
    if (error instanceof ModelError && error.usage) {
      const spend = spendOf(model, error.usage, request.cacheTtl);
      shared.log.record(id, { type: 'spent', purpose: 'Unfinished reply', ...spend });
    }
    throw error;
  } finally {
    reservation.release();
  }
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

export function payFor({ id, shared }: Sender, purpose: string): Errand['pay'] {
  return (_reply, spend) => shared.log.record(id, { type: 'spent', purpose, ...spend });
}

export async function consult(sender: Sender, consultation: Consultation): Promise<readonly Block[]> {
  const { purpose, system, maxTokens, tools = [] } = consultation;
  const model = sender.shared.provider.model(consultation.model);
  const content = toBlocks(consultation.content);
  const settings = { ...settingsFor(model, maxTokens, 'low'), thinking: false, cacheTtl: undefined };
  const reply = await send(sender, {
    model,
    request: { ...settings, system: [system], tools },
    promptBound: () => weigh([...toBlocks(system), ...content]),
    begin: () => [{ role: 'user', content }],
    retries: Math.min(2, sender.shared.limits.retries),
    pay: payFor(sender, purpose),
  });
  return reply.content;
}
