/** Lines counted from 1, both ends included. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** A text's lines as an editor counts them, without the empty one after a final line break. */
export function linesOf(text: string): string[] {
  const lines = text.split(/\r\n|\r|\n/);
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

export function overlap(a: Span, b: Span): boolean {
  return a.start <= b.end && b.start <= a.end;
}

/** A file's lines, with holes where only part of it is known. */
export type Lines = readonly (string | undefined)[];

export function textAt(lines: Lines, { start, end }: Span): string {
  return lines.slice(start - 1, end).join('\n');
}

/** Code without its whitespace, which formatters and models change freely. */
export function squeezed(text: string): string {
  return text.replace(/\s+/g, '');
}

/** False for a blank line or a closing bracket, which could be anywhere. */
export function hasWords(text: string): boolean {
  return /[\p{L}\p{N}]/u.test(text);
}

export function tokensOf(text: string): string[] {
  return (text.match(/[\p{L}\p{N}_$]+|\S/gu) ?? []).sort();
}

/** The share of their tokens that two pieces of code have in common, from 0 to 1. */
export function similarity(a: readonly string[], b: readonly string[]): number {
  let shared = 0;
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    const [x = '', y = ''] = [a[i], b[j]];
    if (x === y) shared++;
    if (x <= y) i++;
    if (x >= y) j++;
  }
  return shared && (2 * shared) / (a.length + b.length);
}
