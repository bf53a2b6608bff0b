/** Tokens by how they are billed. `inputTokens` leaves out what was read from or written to the cache. */
export interface Usage {
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly cacheReadTokens: number;
  readonly cacheWriteTokens: number;
}

/** `costUsd` is null when a model's price is unknown, which is never shown as 0. */
export interface Spend {
  readonly usage: Usage;
  readonly costUsd: number | null;
  /** What the budget was charged in place of an unknown cost. */
  readonly chargedUsd?: number;
}

export const NO_SPEND: Spend = {
  usage: { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 },
  costUsd: 0,
};

export function addSpend(a: Spend, b: Spend): Spend {
  return {
    usage: {
      inputTokens: a.usage.inputTokens + b.usage.inputTokens,
      outputTokens: a.usage.outputTokens + b.usage.outputTokens,
      cacheReadTokens: a.usage.cacheReadTokens + b.usage.cacheReadTokens,
      cacheWriteTokens: a.usage.cacheWriteTokens + b.usage.cacheWriteTokens,
    },
    costUsd: a.costUsd === null || b.costUsd === null ? null : a.costUsd + b.costUsd,
  };
}

export function promptTokens(usage: Usage): number {
  return usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
}

export function totalTokens(usage: Usage): number {
  return promptTokens(usage) + usage.outputTokens;
}

/** Journals of Deputy 0.1 hold no `chargedUsd`. They keep the rate at which they were budgeted. */
const UNPRICED_TOKENS_PER_USD = 500_000;

/** What a spend takes from a budget. */
export function chargeOf(spend: Spend): number {
  return spend.costUsd ?? spend.chargedUsd ?? totalTokens(spend.usage) / UNPRICED_TOKENS_PER_USD;
}
