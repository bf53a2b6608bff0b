const LIMITS = ['requests', 'input-tokens', 'output-tokens'];

/** How long a response's headers ask the next request to wait, if they do. */
export function holdOf(headers: Headers | undefined): number | undefined {
  if (!headers) return undefined;
  const untilDate = (date: string | null): number => Math.max(0, Date.parse(date ?? '') - Date.now()) || 0;
  const retryAfter = headers.get('retry-after');
  if (retryAfter !== null) return Number(retryAfter) >= 0 ? Number(retryAfter) * 1000 : untilDate(retryAfter);
  const spent = LIMITS.filter((limit) => headers.get(`anthropic-ratelimit-${limit}-remaining`) === '0');
  if (spent.length === 0) return undefined;
  return Math.max(...spent.map((limit) => untilDate(headers.get(`anthropic-ratelimit-${limit}-reset`))));
}
