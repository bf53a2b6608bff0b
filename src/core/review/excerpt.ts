// The rows of a file that a reviewer reads.

import { linesOf, type Span } from '../tools/findings/lines.ts';
import type { Stretch } from './compare.ts';

export interface Excerpt {
  /** As findings name it. */
  readonly file: string;
  /** Such as `new` or `deleted`. */
  readonly status?: string;
  readonly rows: readonly string[];
  /** The whole text that the line numbers count in. */
  readonly text: string;
  /** The lines under review. */
  readonly spans: readonly Span[];
}

const CONTEXT_LINES = 25;

/** Whether a row is selected, added or removed. */
export function isMarked(row: string): boolean {
  return /^[>+-]/.test(row);
}

export function wholeFile(file: string, text: string): Excerpt {
  const rows = linesOf(text).map((line, index) => `${index + 1}\t${line}`);
  return { file, text, rows, spans: [{ start: 1, end: rows.length }] };
}

export function selectedLines(file: string, text: string, spans: readonly Span[]): Excerpt {
  const isSelected = (line: number): boolean => spans.some(({ start, end }) => start <= line && line <= end);
  const rows = linesOf(text).map((line, index) => `${isSelected(index + 1) ? '>' : ''}${index + 1}\t${line}`);
  return { file, text, rows: nearMarks(rows), spans };
}

export function changedLines(file: string, text: string, stretches: readonly Stretch[]): Excerpt {
  const spans: Span[] = [];
  let next = 1;
  const rows = stretches.flatMap(({ kind, lines }) => {
    if (kind === 'removed') return lines.map((line) => `-\t${line}`);
    if (kind === 'added') spans.push({ start: next, end: next + lines.length - 1 });
    return lines.map((line) => `${kind === 'added' ? '+' : ''}${next++}\t${line}`);
  });
  return { file, text, rows: nearMarks(rows), spans };
}

/** The marked rows and their surroundings, with `...` for each gap between. */
function nearMarks(rows: readonly string[]): string[] {
  const kept: string[] = [];
  let upTo = 0;
  rows.forEach((row, index) => {
    if (!isMarked(row)) return;
    const from = Math.max(upTo, index - CONTEXT_LINES);
    if (from > upTo) kept.push('...');
    upTo = index + CONTEXT_LINES + 1;
    kept.push(...rows.slice(from, upTo));
  });
  return kept.length > 0 && upTo < rows.length ? [...kept, '...'] : kept;
}
