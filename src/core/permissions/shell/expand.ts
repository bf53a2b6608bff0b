// Works out what the shell will make of words, from the files that exist now.
import { lstatSync, readdirSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { attempt } from '../../system/errors.ts';
import { compileGlob, escapeGlob } from '../../system/patterns.ts';
import type { Step } from './parse.ts';
import type { Piece, Word } from './words.ts';

/** An argument, or undefined where any number of unknown ones may stand. */
export type Arg = string | undefined;

/** One of the states in which a step may run. */
export interface Situation {
  /** Undefined after a `cd` to an unknown place. */
  readonly dir: string | undefined;
  readonly variables: ReadonlyMap<string, Arg>;
}

const MAX_SITUATIONS = 2000;
const MAX_MOVES = 64;
const MAX_FOLDERS = 32;
const MAX_MATCHES = 20_000;

export function situationsOf({ moves, loops }: Step, start: Situation): Situation[] {
  let dirs = [moves.length > MAX_MOVES ? undefined : start.dir];
  for (const { to, certain } of moves.length > MAX_MOVES ? [] : moves) {
    const reached = dirs.map((dir) => {
      const [path, ...others] = expand(to, { ...start, dir });
      const located = others.length > 0 ? undefined : locate(path, dir);
      return located && resolve(located);
    });
    dirs = [...new Set(certain ? reached : [...dirs, ...reached])];
    if (dirs.length > MAX_FOLDERS) dirs = [undefined];
  }
  let situations: Situation[] = dirs.map((dir) => ({ ...start, dir }));
  for (const { name, values, after } of loops) {
    const room = MAX_SITUATIONS / situations.length;
    situations = situations.flatMap((outer) => {
      const all = after === moves.length ? values.flatMap((word) => expand(word, outer)) : [];
      const known = all.length > 0 && all.length <= room ? all : [undefined];
      return known.map((value) => ({ ...outer, variables: new Map(outer.variables).set(name, value) }));
    });
  }
  return situations;
}

/** An argument as an absolute path. It is not normalised, since `link/..` is not where the link is. */
export function locate(path: Arg, dir: string | undefined): string | undefined {
  if (path === undefined) return undefined;
  if (process.platform === 'win32' && /^\/[a-z](\/|$)/i.test(path)) return `${path[1]}:/${path.slice(3)}`;
  return isAbsolute(path) ? path : dir && `${dir}/${path}`;
}

export function hasGlob(word: Word): boolean {
  return word.pieces.some((piece) => piece.kind === 'glob');
}

export function expand(word: Word, { dir, variables }: Situation): Arg[] {
  const pieces = word.pieces.map((piece): Piece => {
    if (piece.kind !== 'variable') return piece;
    const text = variables.get(piece.name);
    const isWhole = text !== undefined && (piece.quoted || /^[^\s*?[]+$/.test(text));
    return isWhole ? { kind: 'text', text } : { kind: 'unknown' };
  });
  if (!pieces.every((piece) => 'text' in piece)) return [undefined];
  const text = pieces.map((piece) => piece.text).join('');
  if (!hasGlob(word)) return [text];
  const matches = matchFiles(pieces, dir);
  return matches?.length === 0 ? [text] : (matches ?? [undefined]);
}

type Known = Extract<Piece, { text: string }>;

function matchFiles(pieces: readonly Known[], dir: string | undefined): string[] | undefined {
  let paths = [''];
  for (const [index, segment] of segmentsOf(pieces).entries()) {
    const prefixes = index === 0 ? paths : paths.map((path) => `${path}/`);
    const text = segment.map((piece) => piece.text).join('');
    if (segment.every((piece) => piece.kind === 'text')) {
      paths = prefixes.map((prefix) => prefix + text);
      continue;
    }
    const matches = attempt(() => compileGlob(segment.map(globOf).join('')));
    paths = [];
    for (const prefix of prefixes) {
      const folder = locate(prefix, dir);
      if (!matches || folder === undefined || paths.length > MAX_MATCHES) return undefined;
      // Before version 5.2, bash lets `.*` match the parent folder.
      const names = attempt(() => ['..', ...readdirSync(folder).sort()]) ?? [];
      const matching = names.filter((name) => (text.startsWith('.') || !name.startsWith('.')) && matches(name));
      for (const name of matching) paths.push(prefix + name);
    }
  }
  const exists = (path: string): boolean => attempt(() => lstatSync(locate(path, dir) ?? '')) !== undefined;
  return paths.length > MAX_MATCHES ? undefined : paths.filter(exists);
}

function segmentsOf(pieces: readonly Known[]): Known[][] {
  const segments: Known[][] = [[]];
  for (const piece of pieces) {
    for (const [index, text] of piece.text.split('/').entries()) {
      if (index > 0) segments.push([]);
      segments.at(-1)?.push({ kind: piece.kind, text });
    }
  }
  return segments;
}

function globOf({ kind, text }: Known): string {
  return kind === 'text' ? escapeGlob(text) : text;
}
