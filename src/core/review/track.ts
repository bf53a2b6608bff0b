// Where the lines of an earlier text are now. A line that occurs once in both texts is an anchor, wherever it has moved
// to, and so is an edited one with a word that no other has. The rest are looked for next to the anchors around them,
// by their likeness. Whitespace never counts.
import { hasWords, type Span, similarity, squeezed, textAt, tokensOf } from '../tools/findings/lines.ts';
import { findQuote } from '../tools/findings/quote.ts';
import { compare } from './compare.ts';

export interface TrackedSpan extends Span {
  /** `reformatted` differs only in whitespace. The span of code that is `gone` is the line now in its place. */
  readonly state: 'same' | 'reformatted' | 'edited' | 'gone';
}

/** A line this much like another can be an edited version of it. */
const ALIKE = 0.5;
/** Pairing by likeness takes time by the product of the lengths. Above this, equal lines are paired first. */
const MAX_PAIRS = 40_000;
const MIN_REWRAPPED_LENGTH = 12;
const REWRAP_LINES = 15;

/** Lines counted from 0, without the end. */
type Range = readonly [from: number, to: number];
/** Scores an old and a new line from 0, for unrelated ones, to 1. Blank lines and lone brackets only break ties. */
type Likeness = (line: number, at: number) => number;

export function lineTracker(before: readonly string[], after: readonly string[]): (span: Span) => TrackedSpan {
  const find = lineFinder(before, after);
  const inFile = (index: number): number => Math.max(1, Math.min(index + 1, after.length));
  return (span) => {
    const indexes = [...before.slice(span.start - 1, span.end).keys()].map((offset) => span.start - 1 + offset);
    const telling = indexes.filter((index) => hasWords(before[index] ?? ''));
    const lead = (telling.length > 0 ? telling : indexes).find((index) => find(index) !== undefined);
    if (lead === undefined) {
      const above = before.slice(0, span.start - 1).findLastIndex((_, index) => find(index) !== undefined);
      const line = inFile(above < 0 ? 0 : (find(above)?.[1] ?? 0));
      return { start: line, end: line, state: 'gone' };
    }

    // The lines that have stayed with the first one that was found. Others may have moved far away.
    let [from, to] = find(lead) ?? [0, 0];
    for (const index of indexes) {
      const [start = -1, end = -1] = find(index) ?? [];
      if (index < lead && start >= 0 && start < from && from - start <= lead - index) from = start;
      if (index > lead && end > to && start - to <= indexes.length + 10) to = end;
    }
    const now = { start: from + 1, end: to };
    const [old, text] = [textAt(before, span), textAt(after, now)];
    const isWhole = span.end <= before.length;
    return {
      ...now,
      state: isWhole && old === text ? 'same' : squeezed(old) === squeezed(text) ? 'reformatted' : 'edited',
    };
  };
}

function lineFinder(before: readonly string[], after: readonly string[]): (index: number) => Range | undefined {
  const [old, now] = [before.map(squeezed), after.map(squeezed)];
  const likeness = likenessOf(before, after, old, now);
  const anchors = anchorsOf(before, after, likeness);
  const taken = new Set(anchors);
  /** Each old line that has been looked for, with its partner if it has one, and where it would stand if not. */
  const partners = new Map<number, { readonly at?: number; readonly near: number }>();
  const unchanged = new Set(anchors.filter((at, line) => old[line] === now[at ?? -1]));

  const pairGapAround = (index: number): void => {
    let [from, to] = [index, index + 1];
    while (from > 0 && anchors[from - 1] === undefined) from--;
    while (to < old.length && anchors[to] === undefined) to++;
    const start = (anchors[from - 1] ?? -1) + 1;
    let end = start;
    while (end < now.length && !taken.has(end)) end++;
    const paired = pairs(old, now, [from, to], [start, end], likeness);

    // After a move, the lines right above an anchor, such as a decorator, belong with it.
    const next = anchors[to] ?? now.length;
    if (next !== end) {
      let [top, first] = [to, next];
      while (top > from && old[top - 1] !== '') top--;
      while (first > 0 && !taken.has(first - 1) && now[first - 1] !== '') first--;
      for (const [line, at] of pairs(old, now, [top, to], [first, next], likeness)) {
        const rival = paired.get(line);
        if (rival === undefined || top > from || likeness(line, at) > likeness(line, rival)) paired.set(line, at);
      }
    }
    for (let [line, near] = [from, start]; line < to; line++) {
      const at = paired.get(line);
      partners.set(line, { at, near: at ?? near });
      if (at !== undefined) near = at + 1;
      if (old[line] === now[at ?? -1]) unchanged.add(at);
    }
  };

  return (index) => {
    const anchor = anchors[index];
    if (anchor === undefined && !partners.has(index)) pairGapAround(index);
    const { at = anchor, near = anchor ?? 0 } = partners.get(index) ?? {};
    const key = old[index] ?? '';
    if (key !== now[at ?? -1] && key.length >= MIN_REWRAPPED_LENGTH) {
      // A formatter may have broken the line up, or joined it to others.
      const first = Math.max(0, near - REWRAP_LINES);
      const around = now
        .slice(first, near + REWRAP_LINES)
        .map((text, offset) => (unchanged.has(first + offset) ? undefined : text));
      const match = findQuote(around, key).find(({ start, end }) => first + start - 1 <= near && near <= first + end);
      if (match) return [first + match.start - 1, first + match.end];
    }
    return at === undefined ? undefined : [at, at + 1];
  };
}

/** For each old line that is an anchor, where it is now. */
function anchorsOf(before: readonly string[], after: readonly string[], likeness: Likeness): (number | undefined)[] {
  const anchors = before.map((): number | undefined => undefined);
  const taken = new Set<number>();
  for (const keysOf of [(line: string) => [squeezed(line)], (line: string) => [...new Set(tokensOf(line))]]) {
    const onceBefore = uniqueKeys(before.map((text, line) => (anchors[line] === undefined ? keysOf(text) : [])));
    const onceNow = uniqueKeys(after.map((text, at) => (taken.has(at) ? [] : keysOf(text))));
    for (const [key, line] of onceBefore) {
      const at = onceNow.get(key);
      if (at === undefined || taken.has(at) || anchors[line] !== undefined || likeness(line, at) === 0) continue;
      anchors[line] = at;
      taken.add(at);
    }
  }
  return anchors;
}

/** The keys that only one line has, each with that line. */
function uniqueKeys(lines: readonly (readonly string[])[]): Map<string, number> {
  const [first, repeated] = [new Map<string, number>(), new Set<string>()];
  for (const [index, keys] of lines.entries()) {
    for (const key of keys) {
      if (first.has(key)) repeated.add(key);
      else if (hasWords(key)) first.set(key, index);
    }
  }
  for (const key of repeated) first.delete(key);
  return first;
}

function likenessOf(
  before: readonly string[],
  after: readonly string[],
  old: readonly string[],
  now: readonly string[],
): Likeness {
  const [oldTokens, newTokens]: [string[][], string[][]] = [[], []];
  return (line, at) => {
    if (old[line] === now[at]) return hasWords(old[line] ?? '') ? 1 : 0.2;
    const a = (oldTokens[line] ??= tokensOf(before[line] ?? ''));
    const b = (newTokens[at] ??= tokensOf(after[at] ?? ''));
    const score = similarity(a, b);
    return score >= ALIKE ? score * 0.9 : 0;
  };
}

/** Pairs old lines with new ones, in order, so that they are as alike as can be. */
function pairs(
  old: readonly string[],
  now: readonly string[],
  gap: Range,
  window: Range,
  likeness: Likeness,
): Map<number, number> {
  const paired = new Map<number, number>();
  const isSmall = ([from, to]: Range, [start, end]: Range): boolean => (to - from) * (end - start) <= MAX_PAIRS;
  const byLikeness = (lines: Range, places: Range): void => {
    if (!isSmall(lines, places)) return;
    const [[from, to], [start, end]] = [lines, places];
    const width = end - start + 1;
    const table = new Float64Array((to - from + 1) * width);
    const best = (line: number, at: number): number => table[(line - from) * width + at - start] ?? 0;
    const ifPaired = (line: number, at: number): number => {
      const score = likeness(line, at);
      return score && score + best(line + 1, at + 1);
    };
    for (let line = to - 1; line >= from; line--) {
      for (let at = end - 1; at >= start; at--) {
        table[(line - from) * width + at - start] = Math.max(
          ifPaired(line, at),
          best(line + 1, at),
          best(line, at + 1),
        );
      }
    }
    for (let [line, at] = [from, start]; line < to && at < end && best(line, at) > 0; ) {
      if (best(line, at) === ifPaired(line, at)) paired.set(line++, at++);
      else if (best(line, at) === best(line, at + 1)) at++;
      else line++;
    }
  };

  let [[line], [at]] = [gap, window];
  let [from, start] = [line, at];
  for (const { kind, lines } of isSmall(gap, window) ? [] : compare(old.slice(...gap), now.slice(...window))) {
    if (kind === 'same') {
      byLikeness([from, line], [start, at]);
      for (const offset of lines.keys()) paired.set(line + offset, at + offset);
      [from, start] = [line + lines.length, at + lines.length];
    }
    if (kind !== 'added') line += lines.length;
    if (kind !== 'removed') at += lines.length;
  }
  byLikeness([from, gap[1]], [start, window[1]]);
  return paired;
}

/** Whether one text is mostly the other, as a renamed file is. */
export function isMostlySame(before: readonly string[], after: readonly string[]): boolean {
  const keysOf = (lines: readonly string[]): string[] => lines.filter(hasWords).map(squeezed).sort();
  return similarity(keysOf(before), keysOf(after)) > ALIKE;
}
