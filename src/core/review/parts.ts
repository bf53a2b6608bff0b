import type { Excerpt } from './excerpt.ts';

/** What one reviewer reads. */
export interface Part {
  readonly files: readonly string[];
  readonly code: string;
}

/** In characters: some 35,000 tokens, which leaves a small model room to think and to read more. */
const PART_SIZE = 120_000;
/** Rows that a file's next piece repeats, so that a fault at the cut is seen whole. */
const OVERLAP_ROWS = 20;
export const LONGEST_ROW = 20_000;

/** Packs files into parts in their order, which keeps neighbours together. Only a file larger than a part is cut. */
export function splitIntoParts(excerpts: readonly Excerpt[]): Part[] {
  const parts: { files: string[]; code: string }[] = [];
  for (const excerpt of excerpts) {
    for (const piece of piecesOf(excerpt)) {
      const last = parts.at(-1);
      if (last && last.code.length + piece.length <= PART_SIZE) {
        last.files.push(excerpt.file);
        last.code += `\n\n${piece}`;
      } else {
        parts.push({ files: [excerpt.file], code: piece });
      }
    }
  }
  return parts;
}

export function sizeOf(rows: readonly string[]): number {
  return rows.reduce((size, row) => size + row.length + 1, 0);
}

export function tagged({ file, status }: Excerpt, rows: readonly string[], piece?: string): string {
  const attributes = Object.entries({ path: file, status, piece }).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name}=${JSON.stringify(value)}`],
  );
  return [`<file ${attributes.join(' ')}>`, ...rows, '</file>'].join('\n');
}

function piecesOf(excerpt: Excerpt): string[] {
  let rows: string[] = [];
  let size = 0;
  const pieces = [rows];
  for (const row of excerpt.rows) {
    if (size + row.length > PART_SIZE) {
      const repeated = rows.slice(-OVERLAP_ROWS);
      rows = sizeOf(repeated) <= LONGEST_ROW ? repeated : [];
      size = sizeOf(rows);
      pieces.push(rows);
    }
    rows.push(row);
    size += row.length + 1;
  }
  const count = pieces.length;
  return pieces.map((piece, index) => tagged(excerpt, piece, count > 1 ? `${index + 1} of ${count}` : undefined));
}
