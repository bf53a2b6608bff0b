// Rewrites src/core/model/prices.json from LiteLLM's public table. Give it a copy of that table, or it downloads one.
import { readFileSync, writeFileSync } from 'node:fs';
import * as z from 'zod';

const SOURCE = 'https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json';
const SNAPSHOT = 'src/core/model/prices.json';

/** Only their makers sell these models, so a name has one price wherever it is met. */
const CLOSED = new Set(['anthropic', 'openai', 'gemini', 'xai']);
/** Anyone can host these, so their rows keep the vendor in the name. */
const OPEN = new Set(['deepseek', 'mistral']);
const NOT_FOR_AGENTS = /^ft:|audio|search|robotics|gemma|voxtral|experimental|-beta|-exp\b/;

const Row = z.looseObject({
  litellm_provider: z.string(),
  mode: z.enum(['chat', 'responses']),
  supports_function_calling: z.literal(true),
  input_cost_per_token: z.number().positive(),
  output_cost_per_token: z.number().positive(),
  cache_read_input_token_cost: z.number().optional(),
  max_input_tokens: z.int(),
  max_output_tokens: z.int(),
  deprecation_date: z.string().optional(),
});
type Row = z.infer<typeof Row>;

const rounded = (value: number): number => Number(value.toPrecision(6));

function priceOf(row: Row): object {
  const { input_cost_per_token: input, output_cost_per_token: output, cache_read_input_token_cost: read = input } = row;
  const tier = Object.keys(row).flatMap((key) => /^input_cost_per_token_above_(\d+)k_tokens$/.exec(key)?.[1] ?? [])[0];
  const factor = (kind: string, usual: number): number =>
    rounded(Number(row[`${kind}_cost_per_token_above_${tier}k_tokens`] ?? usual) / usual);
  return {
    input: rounded(input * 1e6),
    output: rounded(output * 1e6),
    cacheRead: rounded(read * 1e6),
    longPrompt: tier && { above: Number(tier) * 1000, input: factor('input', input), output: factor('output', output) },
  };
}

function factsOf(name: string, row: Row): object {
  const isClaude = name.startsWith('claude-');
  const takesEffort = isClaude
    ? row.supports_output_config
    : row.supports_reasoning && /^(gpt-|o\d|gemini-)/.test(name);
  const highest = ['xhigh', 'max'].filter((effort) => row[`supports_${effort}_reasoning_effort`]);
  return {
    price: priceOf(row),
    contextWindow: row.max_input_tokens,
    maxOutput: row.max_output_tokens,
    thinking: (isClaude ? row.supports_adaptive_thinking : takesEffort) || undefined,
    efforts: takesEffort ? ['low', 'medium', 'high', ...highest] : undefined,
  };
}

/** The name of a row in the snapshot, if it belongs there. */
function nameOf(key: string, { litellm_provider: vendor, deprecation_date: end }: Row): string | undefined {
  // Clouds and gateways go on serving the Claude models that Anthropic has retired.
  const retired = /^anthropic\.(claude-.*-\d{8})-v\d:\d$/.exec(key)?.[1];
  if (retired) return retired;
  const name = key.replace(`${vendor}/`, '');
  if (NOT_FOR_AGENTS.test(name) || (end && end < date && vendor !== 'anthropic')) return undefined;
  return CLOSED.has(vendor) ? name : OPEN.has(vendor) ? `${vendor}/${name}` : undefined;
}

const [copy] = process.argv.slice(2);
const date = new Date().toISOString().slice(0, 10);
const table: object = JSON.parse(copy ? readFileSync(copy, 'utf8') : await (await fetch(SOURCE)).text());

const models = new Map<string, string>();
for (const [key, value] of Object.entries(table)) {
  const { data: row } = Row.safeParse(value);
  const name = row && nameOf(key, row)?.replace(/-(\d{8}|\d{4}-\d\d-\d\d)$/, '');
  // The maker's own row for the undated name wins over those of dated versions and clouds.
  const isOwn = name === key || `${row?.litellm_provider}/${name}` === key;
  if (name && (isOwn || !models.has(name))) models.set(name, JSON.stringify(factsOf(name, row)));
}
if (![...models.keys()].some((name) => name.startsWith('claude-'))) throw new Error('That is not the table of prices.');

const lines = [...models].map(([name, facts]) => `    ${JSON.stringify(name)}: ${facts}`).sort();
const head = `  "source": "${SOURCE}",\n  "date": "${date}"`;
writeFileSync(SNAPSHOT, `{\n${head},\n  "models": {\n${lines.join(',\n')}\n  }\n}\n`);
console.log(`Wrote ${models.size} models to ${SNAPSHOT}.`);
