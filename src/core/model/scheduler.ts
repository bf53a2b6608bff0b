import { setTimeout as sleep } from 'node:timers/promises';
import { unlessAborted } from '../abort.ts';
import { sha256 } from '../workspace.ts';
import type { ModelRequest, Provider, Reply, ReplyListener } from './provider.ts';
import { ModelError } from './provider.ts';

/** Below about a thousand tokens, waiting for a sibling costs more time than the cache saves money. */
const LARGE_PREFIX_CHARACTERS = 4096;
/** A cache entry lives five minutes. */
const CACHE_WARM_MS = 240_000;
export const LONGEST_HOLD_MS = 300_000;

/** Decides when each run's request may leave, so that all runs share the rate limits and the prompt cache. */
export class Scheduler {
  #heldUntil = 0;
  /** The first request after a hold goes alone, so that the others learn from its headers. */
  #probe: Promise<void> | undefined;
  readonly #cacheWrites = new Map<string, Promise<void>>();
  readonly #cachedAt = new Map<string, number>();

  async send(provider: Provider, request: ModelRequest, listener: ReplyListener): Promise<Reply> {
    const { signal } = listener;
    const prefix = largePrefix(request);
    for (let wait = this.#obstacle(prefix, signal); wait; wait = this.#obstacle(prefix, signal)) await wait;

    let clear = (): void => undefined;
    const begun = new Promise<void>((resolve) => {
      clear = resolve;
    });
    if (this.#heldUntil > 0) this.#probe = begun;
    if (prefix && Date.now() - (this.#cachedAt.get(prefix) ?? 0) > CACHE_WARM_MS) this.#cacheWrites.set(prefix, begun);
    const release = (): void => {
      if (this.#probe === begun) this.#probe = undefined;
      if (prefix && this.#cacheWrites.get(prefix) === begun) this.#cacheWrites.delete(prefix);
      clear();
    };
    const onStart = (holdMs: number): void => {
      if (holdMs > 0) this.#hold(holdMs);
      else if (this.#probe === begun && this.#heldUntil <= Date.now()) this.#heldUntil = 0;
      if (prefix) this.#cachedAt.set(prefix, Date.now());
      release();
      listener.onStart(holdMs);
    };
    try {
      return await provider.send(request, { ...listener, onStart });
    } catch (error) {
      if (error instanceof ModelError && error.trouble === 'rate-limit') this.#hold(error.retryAfterMs ?? 1000);
      throw error;
    } finally {
      release();
    }
  }

  /** A wait longer than the longest pauses the run that was told of it, and holds nobody. */
  #hold(ms: number): void {
    if (ms <= LONGEST_HOLD_MS) this.#heldUntil = Math.max(this.#heldUntil, Date.now() + ms);
  }

  #obstacle(prefix: string | undefined, signal: AbortSignal): Promise<unknown> | undefined {
    signal.throwIfAborted();
    if (this.#heldUntil > Date.now()) return sleep(this.#heldUntil - Date.now(), undefined, { signal });
    const ahead = this.#probe ?? (prefix === undefined ? undefined : this.#cacheWrites.get(prefix));
    return ahead && unlessAborted(ahead, signal);
  }
}

/** Names the prefix of a run's first request, when siblings would gain by sharing its cache entry. */
function largePrefix({ cacheTtl, messages, model, tools, system }: ModelRequest): string | undefined {
  if (!cacheTtl || messages.length > 1) return undefined;
  const prefix = JSON.stringify([model, tools, system[0]]);
  return prefix.length >= LARGE_PREFIX_CHARACTERS ? sha256(prefix) : undefined;
}
