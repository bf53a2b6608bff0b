// What Deputy knows of models without asking a server. `npm run prices` refreshes prices.json, from LiteLLM's table.
import { EFFORTS, MODEL_ALIASES, type ModelAlias } from '../../protocol/choices.ts';
import snapshot from './prices.json' with { type: 'json' };
import type { Model, Price } from './provider.ts';

export const ALIASES: Readonly<Record<ModelAlias, string>> = {
  sonnet: 'claude-sonnet-5-6',
  opus: 'claude-opus-5-6',
  haiku: 'claude-haiku-5-5',
  fable: 'claude-fable-5-2',
};

export type Facts = Required<Pick<Model, 'price' | 'contextWindow' | 'maxOutput' | 'thinking' | 'efforts' | 'caching'>>;
type Row = Pick<Facts, 'price' | 'contextWindow' | 'maxOutput'> & Partial<Facts>;

const current = (input: number, output: number, cacheRead: number): Row => ({
  price: { input, output, cacheRead },
  contextWindow: 1_000_000,
  maxOutput: 128_000,
  thinking: true,
  efforts: EFFORTS,
});

/** Models newer than the public table, whose own rows replace these once it has them. */
const NEWER: Readonly<Record<string, Row>> = {
  'claude-sonnet-5-6': current(2, 10, 0.1),
  'claude-opus-5-6': current(4, 20, 0.2),
  'claude-fable-5-2': current(8, 40, 0.2),
  // No price is published, so this is its predecessor's.
  'claude-mythos-5-2': current(10, 50, 0.25),
};

const TABLE: ReadonlyMap<string, Row> = new Map(
  Object.entries({ ...NEWER, ...(snapshot.models as Record<string, Row>) }),
);

/** Bedrock's regional inference profiles cost a tenth more than its global ones. */
const REGIONAL = /(^|\/)(us|eu|apac|au|jp)\.anthropic\./;
const REGIONAL_FACTOR = 1.1;

/** A model's name in the table, without what gateways and clouds add: `anthropic/`, `us.anthropic.`, a date, `-v1:0`. */
function tableName(id: string): string {
  const name = id
    .toLowerCase()
    .replace(/^.*\//s, '')
    .replace(/^([\w-]+\.)?anthropic\./, '')
    .replace(/([-@](\d{8}|\d{4}-\d\d-\d\d|default))?(-v\d(:\d)?)?$/, '');
  return name.startsWith('claude-') ? name.replaceAll('.', '-') : name;
}

export function factsOf(id: string): Facts | undefined {
  const row = TABLE.get(id) ?? TABLE.get(tableName(id));
  if (!row) return undefined;
  const factor = REGIONAL.test(id) ? REGIONAL_FACTOR : 1;
  const { input, output, cacheRead } = row.price;
  const price = { ...row.price, input: input * factor, output: output * factor, cacheRead: cacheRead * factor };
  return { thinking: false, efforts: [], caching: isClaude(id), ...row, price };
}

export function isClaude(id: string): boolean {
  return tableName(id).startsWith('claude-');
}

/** Anthropic's models that are not retired. */
export function claudeModels(): Model[] {
  const ids = [...TABLE.keys()].filter((id) => isClaude(id) && !successorOf(id));
  return ids.map((id) => ({ id, ...(factsOf(id) as Facts) }));
}

/** The dearest price among Claude's models and those whose names begin as this one does, such as `gpt-`. */
export function dearestPrice(id: string): Price {
  const family = `${tableName(id).split('-')[0]}-`;
  return [...TABLE]
    .filter(([name]) => (name.startsWith('claude-') || name.startsWith(family)) && !successorOf(name))
    .map(([, { price }]) => price)
    .reduce((a, b) => (b.output > a.output ? b : a));
}

export function isAlias(name: string): name is ModelAlias {
  return (MODEL_ALIASES as readonly string[]).includes(name);
}

/** The alias of the line that a full Claude id belongs to. */
export function lineOf(id: string): ModelAlias | undefined {
  return id.startsWith('claude-') ? MODEL_ALIASES.find((alias) => id.includes(alias)) : undefined;
}

const RETIRED = /^claude-(3[-.].*|(opus-4([-.][01])?|sonnet-4([-.][05])?)(-\d{8}|-latest)?)$/;
const OPUS_4_5 = { id: /^claude-opus-4[-.]5(-\d{8})?$/, retiresAt: Date.parse('2027-01-22') };

/** For a retired model, the alias of the current one of its line. */
export function successorOf(id: string): ModelAlias | undefined {
  const retired = RETIRED.test(id) || (OPUS_4_5.id.test(id) && Date.now() >= OPUS_4_5.retiresAt);
  return retired ? lineOf(id) : undefined;
}
