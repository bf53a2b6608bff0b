import { setTimeout as sleep } from 'node:timers/promises';
import { unlessAborted } from '../system/async.ts';
import { sha256 } from '../system/text.ts';
import type { Model, ModelRequest, Provider, Reply, ReplyListener } from './provider.ts';
import { ModelError } from './provider.ts';

/** Below about a thousand tokens, waiting for a sibling costs more time than the cache saves money. */
const LARGE_PREFIX_CHARACTERS = 4096;
/** A larger prefix saves more money, so it is worth a longer wait. */
const WAIT_MS_PER_CHARACTER = 0.2;
const LONGEST_CACHE_WAIT_MS = 15_000;
/** A cache entry lives five minutes. */
const CACHE_WARM_MS = 240_000;
export const LONGEST_HOLD_MS = 300_000;

/** The part of a shared window that is set aside for a reply. Few replies reach their `max_tokens`. */
const USUAL_REPLY_TOKENS = 2048;

/** What a request takes of a server whose room is limited. */
export interface Load {
  readonly model: Model;
  readonly promptTokens: number;
}

interface Flight {
  readonly tokens: number;
  /** Whether another request was under way at the same time. */
  overlapped: boolean;
}

/** Decides when each request to one server may leave, so that all runs share its rate limits, cache and room. */
export class Scheduler {
  #heldUntil = 0;
  /** The first request after a hold goes alone, so that the others learn from its headers. */
  #probe: Promise<void> | undefined;
  /** For each large prefix, when a request took it to the cache, and the wait for that request's reply. */
  readonly #caches = new Map<string, { readonly at: number; readonly ready: Promise<unknown> }>();

  readonly #flights = new Set<Flight>();
  readonly #waiters = new Set<() => void>();
  /** Set once requests that ran together have filled the server's window. */
  #oneAtATime = false;

  async send(provider: Provider, request: ModelRequest, load: Load, listener: ReplyListener): Promise<Reply> {
    const flight = { tokens: load.promptTokens + Math.min(request.maxTokens, USUAL_REPLY_TOKENS), overlapped: false };
    while (!this.#hasRoom(flight, load.model)) {
      await unlessAborted(new Promise<void>((resolve) => this.#waiters.add(resolve)), listener.signal);
    }
    this.#flights.add(flight);
    if (this.#flights.size > 1) for (const each of this.#flights) each.overlapped = true;
    try {
      return await this.#sendWithinLimits(provider, request, listener);
    } catch (error) {
      if (!(error instanceof ModelError && error.kind === 'window-shared')) throw error;
      this.#oneAtATime ||= flight.overlapped;
      const { usage } = error;
      throw flight.overlapped
        ? new ModelError('transient', "the server's window cannot hold several requests", { usage, retryAfterMs: 0 })
        : new ModelError('too-long', error.message, { usage });
    } finally {
      this.#flights.delete(flight);
      for (const wake of this.#waiters) wake();
      this.#waiters.clear();
    }
  }

  /** By default, llama.cpp's slots share one window. */
  #hasRoom({ tokens }: Flight, { concurrency = Number.POSITIVE_INFINITY, local, contextWindow }: Model): boolean {
    if (this.#flights.size === 0) return true;
    if (this.#oneAtATime || this.#flights.size >= concurrency) return false;
    return (
      local !== 'llama.cpp' || [...this.#flights].reduce((sum, other) => sum + other.tokens, tokens) <= contextWindow
    );
  }

  async #sendWithinLimits(provider: Provider, request: ModelRequest, listener: ReplyListener): Promise<Reply> {
    const { signal } = listener;
    let begin = (): void => undefined;
    const begun = new Promise<void>((resolve) => {
      begin = resolve;
    });
    const release = (): void => {
      if (this.#probe === begun) this.#probe = undefined;
      begin();
    };
    const onStart = (holdMs: number): void => {
      if (holdMs > 0) this.#hold(holdMs);
      else if (this.#probe === begun && this.#heldUntil <= Date.now()) this.#heldUntil = 0;
      release();
      listener.onStart(holdMs);
    };
    try {
      const sibling = this.#cacheWriter(request, begun);
      if (sibling) await unlessAborted(sibling, signal);
      for (let wait = this.#rateLimit(signal); wait; wait = this.#rateLimit(signal)) await wait;
      if (this.#heldUntil > 0) this.#probe = begun;
      return await provider.send(request, { ...listener, onStart });
    } catch (error) {
      if (error instanceof ModelError && error.kind === 'rate-limit') this.#hold(error.retryAfterMs ?? 1000);
      throw error;
    } finally {
      release();
    }
  }

  /** A wait beyond the limit pauses the run that was told of it, and does not hold the others. */
  #hold(ms: number): void {
    if (ms <= LONGEST_HOLD_MS) this.#heldUntil = Math.max(this.#heldUntil, Date.now() + ms);
  }

  #rateLimit(signal: AbortSignal): Promise<unknown> | undefined {
    signal.throwIfAborted();
    if (this.#heldUntil > Date.now()) return sleep(this.#heldUntil - Date.now(), undefined, { signal });
    return this.#probe && unlessAborted(this.#probe, signal);
  }

  /** A cache entry can be read once its first reply has begun, so a run's first request waits for that sibling's. */
  #cacheWriter(request: ModelRequest, begun: Promise<void>): Promise<unknown> | undefined {
    const { cacheTtl, messages, model, tools, system } = request;
    const prefix = cacheTtl && messages.length === 1 ? JSON.stringify([model, tools, system[0]]) : '';
    if (prefix.length < LARGE_PREFIX_CHARACTERS) return undefined;
    const key = sha256(prefix);
    const known = this.#caches.get(key);
    if (known && Date.now() - known.at < CACHE_WARM_MS) return known.ready;
    const patience = Math.min(prefix.length * WAIT_MS_PER_CHARACTER, LONGEST_CACHE_WAIT_MS);
    this.#caches.set(key, { at: Date.now(), ready: Promise.race([begun, sleep(patience, undefined, { ref: false })]) });
    return undefined;
  }
}
