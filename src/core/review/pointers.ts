// Where to look next, in a line each. Reviewers do worse with pasted context, and can read what they need.
import { resolve } from 'node:path';
import { headline } from '../../protocol/format.ts';
import { shownPath } from '../system/paths.ts';
import { ripgrep } from '../system/ripgrep.ts';
import { linesOf, overlap } from '../tools/findings/lines.ts';
import { type Excerpt, isMarked } from './excerpt.ts';
import type { Sources } from './source.ts';

/** An error or warning that the editor shows. */
export interface Diagnostic {
  readonly line: number;
  readonly message: string;
}

const SEARCH_MS = 5000;
const MAX_SYMBOLS = 200;
const MAX_SYMBOLS_PER_FILE = 8;
const MAX_PLACES = 6;
const MAX_DIAGNOSTICS = 10;
const LONGEST_DEFINITION = 300;

const NAME = String.raw`([\p{L}_][\p{L}\p{N}_]{2,})`;
const DEFINITIONS = [
  String.raw`^\s*(?:\w+(?:\(\w+\))? )*(?:function\*?|def|fn|fun|func(?: \([^)]*\))?|class|interface|struct|enum|trait|type) (?:self\.)?${NAME}`,
  String.raw`^(?:export |pub )?(?:(?:const|let|var|val|static) )?${NAME}(?::[^=]*)? =`,
  // A method, or a function in a language that has no keyword for one.
  String.raw`^\s*(?!(?:if|else|for|foreach|while|switch|catch|return|await|using)\b)(?:[\w<>[\],*&:]+ )*\*?${NAME}\([^;'"\x60>]*\)[^;=]*\{\s*$`,
].map((source) => new RegExp(source, 'u'));

/** Gives each excerpt's pointers. `diagnostics` is asked only of a text as it was reviewed. */
export async function pointersOf(
  sources: Sources,
  excerpts: readonly Excerpt[],
  diagnostics?: (path: string, text: string) => readonly Diagnostic[],
): Promise<(excerpt: Excerpt) => string[]> {
  const symbols = new Map(excerpts.map((excerpt) => [excerpt, changedSymbols(excerpt)]));
  const uses = await usesOf(sources, [...new Set([...symbols.values()].flat())].slice(0, MAX_SYMBOLS));
  return (excerpt) => {
    const { file, text, spans } = excerpt;
    const problems = (diagnostics?.(resolve(sources.workspace.root, file), text) ?? [])
      .filter(({ line }) => spans.some((span) => overlap(span, { start: line, end: line })))
      .slice(0, MAX_DIAGNOSTICS)
      .map(({ line, message }) => `The editor says of line ${line}: ${headline(message, 200)}`);
    const used = (symbols.get(excerpt) ?? []).flatMap((name) => {
      const places: string[] = [];
      for (const use of uses.get(name) ?? []) {
        if (use.file !== file && sources.visible(use.path) && places.push(`${use.file}:${use.line}`) > MAX_PLACES)
          break;
      }
      const more = places.length > MAX_PLACES ? ' and more' : '';
      return places.length > 0 ? `\`${name}\` also occurs at ${places.slice(0, MAX_PLACES).join(', ')}${more}` : [];
    });
    return [...problems, ...used];
  };
}

/** The names that the marked rows define, and those of the definitions around them. */
function changedSymbols({ rows, text }: Excerpt): string[] {
  if (!rows.some(isMarked)) return [];
  const lines = linesOf(text);
  const names = new Set<string>();
  let open: { readonly name: string; readonly depth: number }[] = [];
  let read = 0;
  const pass = (line: string): void => {
    const depth = line.search(/[^\s]/);
    if (depth < 0 || /^\s*[{)]/.test(line)) return;
    open = open.filter((outer) => outer.depth < depth);
    const name = definedBy(line);
    if (name) open.push({ name, depth });
  };
  for (const row of rows) {
    const number = Number(/^[+>]?(\d+)/.exec(row)?.[1] ?? 0);
    while (read < number) pass(lines[read++] ?? '');
    const name = isMarked(row) && ((number === 0 && definedBy(row.slice(2))) || open.at(-1)?.name);
    if (name && name !== 'constructor' && names.add(name).size === MAX_SYMBOLS_PER_FILE) break;
  }
  return [...names];
}

function definedBy(line: string): string | undefined {
  if (line.length > LONGEST_DEFINITION) return undefined;
  return DEFINITIONS.map((pattern) => pattern.exec(line)?.[1]).find(Boolean);
}

interface Use {
  readonly path: string;
  readonly file: string;
  readonly line: number;
}

async function usesOf(sources: Sources, names: readonly string[]): Promise<Map<string, Use[]>> {
  const uses = new Map(names.map((name): [string, Use[]] => [name, []]));
  if (names.length === 0) return uses;
  const { root } = sources.workspace;
  const options = ['--line-number', '--only-matching', '--word-regexp', '--max-count=20', '--max-filesize=1M'];
  const patterns = names.map((name) => `--regexp=${name}`);
  // A review does not wait long for its pointers, or fail without them.
  const searcher = { ...sources, signal: AbortSignal.timeout(SEARCH_MS) };
  const { output } = await ripgrep(searcher, [...options, '--glob=!node_modules', ...patterns], root).catch(() => ({
    output: '',
  }));
  const found = [...new Set(output.split('\n'))].map((row) => /^(.+)\0(\d+):(.+)$/.exec(row) ?? []);
  for (const [, path = '', line, name = ''] of found) {
    uses.get(name)?.push({ path, file: shownPath(root, path), line: Number(line) });
  }
  for (const list of uses.values())
    list.sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
  return uses;
}
