// Models quote code well and count lines badly, so a finding is placed by its quote.
import { type Lines, type Span, squeezed } from './lines.ts';

export interface Match extends Span {
  /** Whether the quote covers its first and last line whole. */
  readonly whole: boolean;
}

/** A match of whole lines beats one of part of a line that is up to this much nearer. */
const WHOLE_BONUS = 2.5;

const indexes = new WeakMap<Lines, { readonly text: string; readonly ends: readonly number[] }>();

/** The places where a quote stands, whatever its whitespace, the nearest to a line first. */
export function findQuote(lines: Lines, quote: string, near = 1): Match[] {
  const wanted = squeezed(quote);
  if (wanted === '') return [];
  const { text, ends } = indexOf(lines);
  const matches: Match[] = [];
  let first = 0;
  let last = 0;
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, ends[first])) {
    while ((ends[first] ?? Infinity) <= at) first++;
    while ((ends[last] ?? Infinity) < at + wanted.length) last++;
    const whole = at === (ends[first - 1] ?? 0) && at + wanted.length === ends[last];
    matches.push({ start: first + 1, end: last + 1, whole });
  }
  const distance = ({ start, end, whole }: Match): number =>
    Math.max(start - near, near - end, 0) - (whole ? WHOLE_BONUS : 0);
  return matches.sort((a, b) => distance(a) - distance(b));
}

/** The text without whitespace, and where each line ends in it. A hole is a space, which no quote can match. */
function indexOf(lines: Lines): { readonly text: string; readonly ends: readonly number[] } {
  let index = indexes.get(lines);
  if (!index) {
    const keys = Array.from(lines, (line) => (line === undefined ? ' ' : squeezed(line)));
    let length = 0;
    index = { text: keys.join(''), ends: keys.map((key) => (length += key.length)) };
    indexes.set(lines, index);
  }
  return index;
}
