// Kept apart from the product's catalogue on purpose: a mistake there must not be repeated here.
export interface ServedModel {
  readonly id: string;
  readonly contextWindow: number;
  readonly maxOutput: number;
  /** The shortest prefix that is cached, in tokens. */
  readonly smallestCached: number;
  /** The values of `thinking.type` that it takes. */
  readonly thinking: readonly string[];
  readonly efforts: readonly string[];
  readonly forcedTools: boolean;
}

const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'];
const ALWAYS_THINKS = {
  contextWindow: 1_000_000,
  maxOutput: 128_000,
  smallestCached: 512,
  thinking: ['adaptive'],
  efforts: EFFORTS,
  forcedTools: false,
};
const MAY_THINK = { ...ALWAYS_THINKS, thinking: ['adaptive', 'disabled'] };
const OLDER = { ...MAY_THINK, contextWindow: 200_000, maxOutput: 64_000, efforts: ['low', 'medium', 'high', 'max'] };
const HAIKU_4_5 = { ...OLDER, smallestCached: 4096, thinking: ['enabled', 'disabled'], efforts: [], forcedTools: true };

export const MODELS: readonly ServedModel[] = [
  { ...ALWAYS_THINKS, id: 'claude-opus-5-6' },
  { ...ALWAYS_THINKS, id: 'claude-sonnet-5-6' },
  { ...ALWAYS_THINKS, id: 'claude-fable-5-2' },
  { ...MAY_THINK, id: 'claude-haiku-5-5', forcedTools: true },
  { ...ALWAYS_THINKS, id: 'claude-opus-5-5' },
  { ...MAY_THINK, id: 'claude-sonnet-5-5' },
  { ...OLDER, id: 'claude-opus-4-8', smallestCached: 1024 },
  { ...OLDER, id: 'claude-opus-4-7', smallestCached: 2048 },
  { ...OLDER, id: 'claude-opus-4-6', smallestCached: 4096 },
  { ...OLDER, id: 'claude-sonnet-4-6', smallestCached: 1024 },
  { ...HAIKU_4_5, id: 'claude-haiku-4-5-20251001' },
  { ...HAIKU_4_5, id: 'claude-haiku-4-5' },
];

/** A model as llama.cpp or Ollama would serve it: no cache, no thinking. */
export function localModel(id: string): ServedModel {
  return { ...ALWAYS_THINKS, id, smallestCached: Number.POSITIVE_INFINITY, thinking: [], efforts: [] };
}

/** A row of `GET /v1/models`. */
export function modelInfo(model: ServedModel): object {
  const support = (names: readonly string[], among: readonly string[]): object =>
    Object.fromEntries(names.map((name) => [name, { supported: among.includes(name) }]));
  return {
    type: 'model',
    id: model.id,
    display_name: model.id,
    created_at: '2026-10-01T00:00:00Z',
    line: /opus|sonnet|haiku|fable/.exec(model.id)?.[0] ?? null,
    lifecycle: 'active',
    deprecated_at: null,
    retires_at: null,
    max_input_tokens: model.contextWindow,
    max_tokens: model.maxOutput,
    capabilities: {
      thinking: { supported: model.thinking.length > 0, types: support(['adaptive', 'enabled'], model.thinking) },
      effort: { supported: model.efforts.length > 0, ...support(EFFORTS, model.efforts) },
    },
  };
}
