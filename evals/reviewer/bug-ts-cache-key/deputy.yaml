description: The cache gives one currency's price for another.
review: true
runs: 1
timeout_seconds: 1800
files:
  prices.ts: |
    const cache = new Map<string, number>();

    export function price(sku: string, currency: string, lookUp: (sku: string, currency: string) => number): number {
      const key = JSON.stringify([sku, currency]);
      if (!cache.has(key)) cache.set(key, lookUp(sku, currency));
      return cache.get(key) as number;
    }
changes:
  prices.ts: |
    const cache = new Map<string, number>();

    export function price(sku: string, currency: string, lookUp: (sku: string, currency: string) => number): number {
      const key = sku;
      if (!cache.has(key)) cache.set(key, lookUp(sku, currency));
      return cache.get(key) as number;
    }
graders:
  - { type: findings, only: true, expect: [{ file: prices.ts, line: 4, end_line: 6 }] }
