// A request as the service sees it: one chain of blocks, in the order tools, system, messages.
import { hash } from 'node:crypto';
import type { CacheControlEphemeral } from '@anthropic-ai/sdk/resources/messages';
import { blocksOf, type Request } from './request.ts';

export interface Link {
  readonly role: string;
  readonly block: Readonly<Record<string, unknown>>;
  /** Identifies the prompt up to and including this block. */
  readonly digest: string;
  /** The tokens up to and including this block. */
  readonly tokens: number;
  /** The lifetime of the cache breakpoint on this block. */
  readonly ttl?: '5m' | '1h';
}

export const CHARACTERS_PER_TOKEN = 4;
const ATTACHMENT_TOKENS = 1500;

export function tokensIn(text: string): number {
  return Math.ceil(text.length / CHARACTERS_PER_TOKEN);
}

export function chainOf(request: Request): Link[] {
  const chain: Link[] = [];
  const add = (role: string, part: object): void => {
    const { cache_control: marker, ...block } = part as { cache_control?: CacheControlEphemeral | null };
    // The order of a block's own keys means nothing to the service, and neither does a null.
    const fields = Object.entries(block).filter(([, value]) => value !== null);
    const json = JSON.stringify(fields.sort(([a], [b]) => (a < b ? -1 : 1)));
    const before = chain.at(-1);
    chain.push({
      role,
      block,
      digest: hash('sha1', `${before?.digest}${role}${json}`),
      tokens: (before?.tokens ?? 0) + blockTokens(json),
      ttl: marker ? (marker.ttl ?? '5m') : undefined,
    });
  };
  for (const tool of request.tools ?? []) add('tools', tool);
  for (const block of blocksOf(request.system)) add('system', block);
  for (const { role, content } of request.messages) for (const block of blocksOf(content)) add(role, block);

  const last = chain.at(-1);
  if (last && request.cache_control) chain[chain.length - 1] = { ...last, ttl: request.cache_control.ttl ?? '5m' };
  return chain;
}

function blockTokens(json: string): number {
  if (!json.includes('"base64"')) return tokensIn(json);
  const parts = json.split(/"data":"[^"]*"/);
  return tokensIn(parts.join('')) + (parts.length - 1) * ATTACHMENT_TOKENS;
}

/** Binds a thinking block to everything before it. */
export function signature(before: Link | undefined, thinking: unknown): string {
  return hash('sha1', `${before?.digest}${String(thinking)}`, 'base64');
}
