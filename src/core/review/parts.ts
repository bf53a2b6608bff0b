import { listingOf } from '../tools/findings/listing.ts';
import { type Excerpt, isMarked } from './excerpt.ts';

/** What one reviewer reads. */
export interface Part {
  readonly files: readonly string[];
  /** The code, with the rules and pointers that go with it. */
  readonly code: string;
}

export interface Item {
  readonly excerpt: Excerpt;
  /** Files often share these, and a part holds each once. */
  readonly rules: readonly string[];
  readonly pointers: readonly string[];
}

/** Rows that a file's next piece repeats, so that a fault at the cut is seen whole. */
const OVERLAP_ROWS = 20;
const OVERLAP_SHARE = 0.15;
const POINTER_SHARE = 0.15;
const RULES = "The project's rules for these files. A breach is a finding.";

export function sizeOf(rows: readonly string[]): number {
  return rows.reduce((size, row) => size + Buffer.byteLength(row) + 2, 0);
}

/** The first rows that fit in so many bytes. */
export function within(rows: readonly string[], bytes: number): string[] {
  let left = bytes;
  return rows.filter((row) => (left -= sizeOf([row])) >= 0);
}

/** The bytes that are left for a file's rows in a part of its own. */
export function roomForRows({ excerpt, rules, pointers }: Item, room: number): number {
  const beside = [RULES, ...rules, listingOf(excerpt, [], '9999 of 9999'), ...within(pointers, room * POINTER_SHARE)];
  return room - sizeOf(beside);
}

/** Packs files into parts of `room` bytes in their order, which keeps neighbours together. Only a larger file is cut. */
export function splitIntoParts(items: readonly Item[], room: number): Part[] {
  const parts: { files: Set<string>; rules: Set<string>; pieces: string[]; size: number }[] = [];
  for (const item of items) {
    for (const piece of piecesOf(item, room)) {
      let part = parts.at(-1);
      const added = (): number => sizeOf([piece, ...item.rules.filter((rule) => !part?.rules.has(rule))]);
      if (!part || part.size + added() > room) {
        part = { files: new Set(), rules: new Set(), pieces: [], size: sizeOf([RULES]) };
        parts.push(part);
      }
      part.size += added();
      part.files.add(item.excerpt.file);
      part.pieces.push(piece);
      for (const rule of item.rules) part.rules.add(rule);
    }
  }
  return parts.map(({ files, rules, pieces }) => ({
    files: [...files],
    code: [...(rules.size > 0 ? [RULES, ...rules] : []), ...pieces].join('\n\n'),
  }));
}

function piecesOf(item: Item, room: number): string[] {
  const { excerpt, pointers } = item;
  const most = roomForRows(item, room);
  let piece = { rows: [] as string[], repeats: 0, size: 0 };
  const all = [piece];
  for (const row of excerpt.rows) {
    const size = sizeOf([row]);
    if (piece.size + size > most) {
      const rows = within(piece.rows.slice(-OVERLAP_ROWS).reverse(), Math.min(most * OVERLAP_SHARE, most - size));
      piece = { rows: rows.reverse(), repeats: rows.length, size: sizeOf(rows) };
      all.push(piece);
    }
    piece.rows.push(row);
    piece.size += size;
  }
  // A piece that adds only context is not worth a request.
  const pieces = excerpt.rows.some(isMarked)
    ? all.filter(({ rows, repeats }) => rows.slice(repeats).some(isMarked))
    : all;
  return pieces.map(({ rows }, index) => {
    const listing = listingOf(excerpt, rows, pieces.length > 1 ? `${index + 1} of ${pieces.length}` : undefined);
    return [listing, ...within(pointers, room * POINTER_SHARE)].join('\n');
  });
}
