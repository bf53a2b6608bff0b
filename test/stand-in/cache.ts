import type { Usage } from '@anthropic-ai/sdk/resources/messages';
import type { ServedModel } from './models.ts';
import type { Link } from './prompt.ts';

export type InputUsage = Pick<Usage, 'input_tokens' | 'cache_creation'> & {
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
};

const LIFETIME_MS = { '5m': 300_000, '1h': 3_600_000 };
/** How many blocks before a breakpoint are searched for an entry. */
const LOOK_BACK = 20;

export class PromptCache {
  readonly #expiries = new Map<string, number>();

  /** Reads the cache as a request arrives. Its own entries become readable on `publish`, when its response begins. */
  read(model: ServedModel, chain: readonly Link[]): { usage: InputUsage; publish(): void } {
    const arrival = Date.now();
    const key = (link: Link): string => model.id + link.digest;
    const isLive = (link: Link): boolean => (this.#expiries.get(key(link)) ?? 0) > arrival;
    const written = { '5m': 0, '1h': 0 };
    const entries = new Map<string, number>();
    const breakpoints = chain.flatMap((link, index) => {
      if (!link.ttl || link.tokens < model.smallestCached) return [];
      const hit = chain.slice(Math.max(0, index - LOOK_BACK), index + 1).findLast(isLive);
      return [{ link, ttl: link.ttl, hit }];
    });

    const read = Math.max(0, ...breakpoints.map(({ hit }) => hit?.tokens ?? 0));
    let covered = read;
    for (const { link, ttl } of breakpoints) {
      written[ttl] += Math.max(0, link.tokens - covered);
      covered = Math.max(covered, link.tokens);
      entries.set(key(link), arrival + LIFETIME_MS[ttl]);
    }
    return {
      usage: {
        input_tokens: (chain.at(-1)?.tokens ?? 0) - covered,
        cache_read_input_tokens: read,
        cache_creation_input_tokens: covered - read,
        cache_creation: { ephemeral_5m_input_tokens: written['5m'], ephemeral_1h_input_tokens: written['1h'] },
      },
      publish: () => {
        for (const [entry, expiry] of entries) this.#expiries.set(entry, expiry);
      },
    };
  }
}
