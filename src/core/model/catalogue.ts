// Models and prices as of January 2027. Users override them in `models.json` under Deputy's home.
import { EFFORTS, type Effort, MODEL_ALIASES, type ModelAlias } from '../../protocol/choices.ts';
import type { Model, Price } from './provider.ts';

export const ALIASES: Readonly<Record<ModelAlias, string>> = {
  sonnet: 'claude-sonnet-5-6',
  opus: 'claude-opus-5-6',
  haiku: 'claude-haiku-5-5',
  fable: 'claude-fable-5-2',
};

const price = (input: number, output: number, cacheRead: number): Price => ({ input, output, cacheRead });
const CURRENT = { contextWindow: 1_000_000, maxOutput: 128_000, thinking: true, efforts: EFFORTS, caching: true };
const OLDER_EFFORTS: readonly Effort[] = ['low', 'medium', 'high'];
const OLDER = { ...CURRENT, contextWindow: 200_000, maxOutput: 64_000, efforts: OLDER_EFFORTS };
const HAIKU_4_5 = { ...OLDER, thinking: false, efforts: [], price: price(1, 5, 0.1) };

export const MODELS: readonly Model[] = [
  { ...CURRENT, id: 'claude-sonnet-5-6', price: price(2, 10, 0.1) },
  { ...CURRENT, id: 'claude-opus-5-6', price: price(4, 20, 0.2) },
  {
    ...CURRENT,
    id: 'claude-haiku-5-5',
    price: { ...price(0.1, 0.5, 0.01), longPrompt: { above: 100_000, factor: 5 } },
  },
  { ...CURRENT, id: 'claude-fable-5-2', price: price(8, 40, 0.2) },
  { ...CURRENT, id: 'claude-opus-5-5', price: price(4, 20, 0.2) },
  { ...CURRENT, id: 'claude-sonnet-5-5', price: price(2, 10, 0.1) },
  { ...OLDER, id: 'claude-opus-4-8', price: price(5, 25, 0.5) },
  { ...OLDER, id: 'claude-opus-4-7', price: price(5, 25, 0.5) },
  { ...OLDER, id: 'claude-opus-4-6', price: price(5, 25, 0.5) },
  { ...OLDER, id: 'claude-sonnet-4-6', price: price(3, 15, 0.3) },
  { ...HAIKU_4_5, id: 'claude-haiku-4-5-20251001' },
  { ...HAIKU_4_5, id: 'claude-haiku-4-5' },
];

export function isAlias(name: string): name is ModelAlias {
  return (MODEL_ALIASES as readonly string[]).includes(name);
}

const RETIRED = /^claude-(3[-.].*|(opus-4([-.][01])?|sonnet-4([-.][05])?)(-\d{8}|-latest)?)$/;
const OPUS_4_5 = { id: /^claude-opus-4[-.]5(-\d{8})?$/, retiresAt: Date.parse('2027-01-22') };

/** For a retired model, the alias of the current one of its line. */
export function successorOf(id: string): ModelAlias | undefined {
  const retired = RETIRED.test(id) || (OPUS_4_5.id.test(id) && Date.now() >= OPUS_4_5.retiresAt);
  return retired ? MODEL_ALIASES.find((alias) => id.includes(alias)) : undefined;
}
