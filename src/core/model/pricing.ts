import { chargeOf, promptTokens, type Spend, type Usage } from '../../protocol/usage.ts';
import { dearestPrice, factsOf } from './catalogue.ts';
import type { Model, ModelRequest } from './provider.ts';

const WEB_SEARCH_USD = 0.01;
const BATCH_FACTOR = 0.5;

/** A model with no price has no cost to show. The budget is charged its list price, or else the dearest one. */
export function spendOf(model: Model, usage: Usage, cacheTtl: ModelRequest['cacheTtl'], webSearches = 0): Spend {
  const price = model.price ?? factsOf(model.id)?.price ?? dearestPrice(model.id);
  const { longPrompt } = price;
  const factors = longPrompt && promptTokens(usage) > longPrompt.above ? longPrompt : { input: 1, output: 1 };
  const fresh = usage.inputTokens + usage.cacheWriteTokens * (cacheTtl === '1h' ? 2 : 1.25);
  const input = (fresh * price.input + usage.cacheReadTokens * price.cacheRead) * factors.input;
  const tokensUsd = (input + usage.outputTokens * price.output * factors.output) / 1e6;
  const usd = tokensUsd * (model.isBatched ? BATCH_FACTOR : 1) + webSearches * WEB_SEARCH_USD;
  return model.price ? { usage, costUsd: usd } : { usage, costUsd: null, chargedUsd: usd };
}

/** The most that a request can take from a budget: its prompt with no cache hit, and each token of its reply. */
export interface WorstCase {
  readonly promptUsd: number;
  readonly usdPerOutputToken: number;
}

export function worstCase(
  model: Model,
  request: Pick<ModelRequest, 'tools' | 'cacheTtl'>,
  maxPromptTokens: number,
): WorstCase {
  const searches = request.tools.reduce((sum, tool) => sum + ('max_uses' in tool ? (tool.max_uses ?? 0) : 0), 0);
  // The results of a search join the prompt on the server, and are billed as input.
  const cacheWriteTokens = Math.min(maxPromptTokens + searches * 30_000, model.contextWindow);
  const charge = (outputTokens: number): number => {
    const usage = { inputTokens: 0, cacheReadTokens: 0, cacheWriteTokens, outputTokens };
    return chargeOf(spendOf(model, usage, request.cacheTtl, searches));
  };
  return { promptUsd: charge(0), usdPerOutputToken: charge(1) - charge(0) };
}
