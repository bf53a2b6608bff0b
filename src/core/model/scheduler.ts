import { setTimeout as sleep } from 'node:timers/promises';
import { unlessAborted } from '../system/async.ts';
import { sha256 } from '../system/text.ts';
import type { ModelRequest, Provider, Reply, ReplyListener } from './provider.ts';
import { ModelError } from './provider.ts';

/** Below about a thousand tokens, waiting for a sibling costs more time than the cache saves money. */
const LARGE_PREFIX_CHARACTERS = 4096;
/** The larger the prefix, the longer the wait that it is worth. */
const WAIT_MS_PER_CHARACTER = 0.2;
const LONGEST_CACHE_WAIT_MS = 15_000;
/** A cache entry lives five minutes. */
const CACHE_WARM_MS = 240_000;
export const LONGEST_HOLD_MS = 300_000;

/** Decides when each run's request may leave, so that all runs share the rate limits and the prompt cache. */
export class Scheduler {
  #heldUntil = 0;
  /** The first request after a hold goes alone, so that the others learn from its headers. */
  #probe: Promise<void> | undefined;
  /** For each large prefix, when a request took it to the cache, and the wait for that request's reply. */
  readonly #caches = new Map<string, { readonly at: number; readonly ready: Promise<unknown> }>();

  async send(provider: Provider, request: ModelRequest, listener: ReplyListener): Promise<Reply> {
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

  /** A wait longer than the longest pauses the run that was told of it, and holds nobody. */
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
