// Gathers a conversation's requests into batches. A run's journal names its request before the batch is sent, so that
// a resume collects the reply and never pays for it again, wherever the process ended.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { BatchedRequest } from '../../../protocol/events.ts';
import { type BatchApi, ModelError, type ModelRequest, type Reply } from '../../model/provider.ts';
import { unlessAborted } from '../../system/async.ts';
import { messageOf } from '../../system/errors.ts';
import { Halt } from './halt.ts';
import type { ConversationLog } from './log.ts';

/** A batch leaves once no request has joined it for this long. */
const QUIET_MS = 500;
/** The API takes 256 MB, and a character can take three bytes. */
const MAX_CHARACTERS = 64_000_000;
const POLL_MS = { first: 250, longest: 60_000 };
const MAX_POLL_FAILURES = 10;
/** How far the server's clock may be behind this one. */
const CLOCK_SKEW_MS = 15 * 60_000;

type Results = Map<string, Reply | ModelError>;

interface Item {
  readonly runId: string;
  readonly signal: AbortSignal;
  readonly request: ModelRequest;
  readonly usd: number;
}

interface Gathering {
  readonly items: Item[];
  characters: number;
  readonly timer: NodeJS.Timeout;
  readonly sent: Promise<void>;
  send(): void;
}

export class Batcher {
  readonly #log: ConversationLog;
  /** The batch that is being gathered for each model. */
  readonly #gathering = new Map<string, Gathering>();
  readonly #results = new Map<string, Promise<Results>>();
  #waiting = 0;
  /** Ends the requests to the server once no run waits for them. */
  #idle = new AbortController();
  /** While replies cannot be collected, their cost is unknown, so nothing more is sent. */
  #trouble: Halt | undefined;

  constructor(log: ConversationLog) {
    this.#log = log;
  }

  /** Sends a request with the next batch, unless the run has one in a batch already, and waits for its reply. */
  async replyTo(
    api: BatchApi,
    runId: string,
    signal: AbortSignal,
    fresh?: Pick<Item, 'request' | 'usd'>,
  ): Promise<Reply> {
    this.#waiting++;
    try {
      if (fresh) await unlessAborted(this.#gather(api, { runId, signal, ...fresh }), signal);
      const { batched } = this.#log.run(runId);
      const results = batched && (await unlessAborted(this.#resultsOf(api, batched), signal));
      const result = results?.get(batched?.id ?? '') ?? new ModelError('transient', 'its batch did not arrive');
      results?.delete(batched?.id ?? '');
      if (result instanceof ModelError) throw result;
      return result;
    } catch (error) {
      // The server bills no request that failed.
      if (error instanceof ModelError && !signal.aborted) this.#log.record(runId, { type: 'batched' });
      throw error;
    } finally {
      if (--this.#waiting === 0) this.#rest();
    }
  }

  #rest(): void {
    this.#idle.abort();
    this.#idle = new AbortController();
    this.#results.clear();
    for (const { timer } of this.#gathering.values()) clearTimeout(timer);
    this.#gathering.clear();
  }

  #gather(api: BatchApi, item: Item): Promise<void> {
    const { model } = item.request;
    let batch = this.#gathering.get(model);
    if (!batch) {
      const items: Item[] = [];
      let release = (): void => undefined;
      const sent = new Promise<void>((resolve) => {
        release = resolve;
      }).then(() => this.#send(api, items));
      const send = (): void => {
        clearTimeout(timer);
        this.#gathering.delete(model);
        release();
      };
      const timer = setTimeout(send, QUIET_MS);
      batch = { items, characters: 0, timer, sent, send };
      this.#gathering.set(model, batch);
    }
    batch.items.push(item);
    batch.characters += JSON.stringify(item.request).length;
    if (batch.characters > MAX_CHARACTERS) batch.send();
    else batch.timer.refresh();
    return batch.sent;
  }

  async #send(api: BatchApi, gathered: readonly Item[]): Promise<void> {
    if (this.#trouble) throw this.#trouble;
    const items = gathered.filter(({ signal }) => !signal.aborted).map((item) => ({ ...item, id: randomUUID() }));
    if (items.length === 0) return;
    const batch = { sentAt: Date.now(), size: items.length };
    const record = (batchId?: string): void => {
      for (const { runId, signal, id, request, usd } of items) {
        const batched = { id, model: request.model, maxTokens: request.maxTokens, usd, ...batch, batchId };
        if (!signal.aborted) this.#log.record(runId, { type: 'batched', batched });
      }
    };
    record();
    try {
      record(await api.create(new Map(items.map(({ id, request }) => [id, request])), this.#idle.signal));
    } catch (error) {
      // Only a refusal shows that there is no batch. After anything else it is looked for.
      if (!(error instanceof ModelError) || !['transient', 'aborted'].includes(error.kind)) throw error;
    }
  }

  #resultsOf(api: BatchApi, batched: BatchedRequest): Promise<Results> {
    const key = batched.batchId ?? `${batched.model} ${batched.sentAt}`;
    const results = this.#results.get(key) ?? this.#collect(api, batched, this.#idle.signal);
    this.#results.set(key, results);
    return results;
  }

  /** A batch whose id never came is among those of its size that were made since. With none, the results are empty. */
  async #collect(api: BatchApi, { id, batchId, sentAt, size }: BatchedRequest, signal: AbortSignal): Promise<Results> {
    let candidates = batchId === undefined ? undefined : new Set([batchId]);
    for (let round = 0, failures = 0; candidates?.size !== 0; round++) {
      await sleep(Math.min(POLL_MS.first * 1.5 ** round, POLL_MS.longest), undefined, { signal });
      try {
        candidates ??= new Set(await api.find(sentAt - CLOCK_SKEW_MS, size, signal));
        for (const candidate of candidates) {
          const results = await api.results(candidate, signal);
          if (results?.has(id)) return results;
          if (results && batchId) throw new ModelError('transient', 'its results are incomplete');
          if (results) candidates.delete(candidate);
        }
        failures = 0;
      } catch (error) {
        signal.throwIfAborted();
        const mayPass = error instanceof ModelError && ['transient', 'rate-limit'].includes(error.kind);
        if (mayPass && ++failures < MAX_POLL_FAILURES) continue;
        const reason = `A batch cannot be collected now, and Resume tries again: ${messageOf(error)}`;
        this.#trouble = new Halt({ status: 'paused', cause: 'api', reason });
        throw this.#trouble;
      }
    }
    return new Map();
  }
}
