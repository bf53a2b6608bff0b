// Code as a reviewer is given it. Each row begins with a mark or a number, so no file can pass for part of the task.
import { attempt } from '../../system/errors.ts';

/** What a reviewer was shown of one file. */
export interface Listing {
  readonly lines: (string | undefined)[];
  /** The lines that a change removed. */
  readonly removed: string[];
}

const MAX_LINE = 1_000_000;

export function listingOf(file: { file: string; status?: string }, rows: readonly string[], piece?: string): string {
  const attributes = Object.entries({ path: file.file, status: file.status, piece }).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name}=${JSON.stringify(value)}`],
  );
  return [`<file ${attributes.join(' ')}>`, ...rows, '</file>'].join('\n');
}

/** Reads listings back, by file. They may be of staged, committed or unsaved text, which the disk does not have. */
export function listingsIn(text: string): Map<string, Listing> {
  const listings = new Map<string, Listing>();
  let current: Listing | undefined;
  for (const row of text.split('\n')) {
    const path = /^<file path=("(?:[^"\\]|\\.)*")/.exec(row)?.[1];
    const [, number, line = ''] = /^(?:[+>]?(\d+)|-)\t(.*)/s.exec(row) ?? [];
    if (path !== undefined) {
      const file = attempt((): string => JSON.parse(path)) ?? '';
      current = listings.get(file) ?? { lines: [], removed: [] };
      listings.set(file, current);
    } else if (row === '</file>') current = undefined;
    else if (row.startsWith('-\t')) current?.removed.push(line);
    else if (current && Number(number) <= MAX_LINE) current.lines[Number(number) - 1] = line;
  }
  return listings;
}

/** Code that a model copied, without the Markdown fences and the row numbers that it may have put around it. */
export function bareCode(text: string): string {
  const [first = '', ...rest] = text.trim().split(/\r?\n/);
  const isFenced = /^(```|~~~)/.test(first) && /^\s*(```+|~~~+)$/.test(rest.at(-1) ?? '');
  const rows = isFenced ? rest.slice(0, -1) : (/^`([^`$\n]+)`$/.exec(text)?.[1] ?? text).split(/\r?\n/);
  const isNumbered = rows.every((row) => row === '' || /^ *[+>]?\d+\t/.test(row));
  return rows.map((row) => (isNumbered ? row.slice(row.indexOf('\t') + 1) : row)).join('\n');
}
