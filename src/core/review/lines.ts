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
