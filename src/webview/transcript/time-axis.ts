export type Span = readonly [from: number, to: number];

/** A run's `activeTimes` in pairs. A span that has not ended lasts until `now`. */
export function spansOf(times: readonly number[], now: number): Span[] {
  return times.flatMap((from, place): Span[] =>
    place % 2 === 0 ? [[from, times[place + 1] ?? Math.max(from, now)]] : [],
  );
}

/** Gives the function that places a time of these spans from 0 to 1, on an axis without the gaps between them. */
export function timeAxis(spans: readonly Span[]): (time: number) => number {
  const stretches: { from: number; offset: number }[] = [];
  let end = Number.NEGATIVE_INFINITY;
  let length = 0;
  for (const [from, to] of spans.toSorted((a, b) => a[0] - b[0])) {
    if (from > end) stretches.push({ from, offset: length });
    length += Math.max(0, to - Math.max(from, end));
    end = Math.max(end, to);
  }
  return (time) => {
    const { from = time, offset = 0 } = stretches.findLast((stretch) => stretch.from <= time) ?? {};
    return (offset + time - from) / Math.max(1, length);
  };
}
