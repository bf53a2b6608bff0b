// Where the cursor is in YAML that is being typed. It goes by indentation, because such text seldom parses.
import type { Span } from '../core/config/problem.ts';

export interface Cursor {
  /** The keys that lead here. Inside a rule's parentheses the last one is the tool, as in `Agent(`. */
  readonly path: readonly string[];
  /** `key` before a colon, and `open` on the first word of a line that has none yet. */
  readonly role: 'key' | 'value' | 'open';
  /** Whether the line begins a list item. */
  readonly item: boolean;
  readonly word: Span & { readonly text: string };
  /** The line after its key, as written. */
  readonly value: string;
  /** The other keys of the mapping that the line belongs to. */
  readonly siblings: readonly string[];
}

interface Line {
  readonly start: number;
  readonly text: string;
  /** Where the content begins, after any dashes. */
  readonly column: number;
  readonly item: boolean;
  readonly key?: string;
  /** Where the value begins, or the content when there is no key. */
  readonly valueColumn: number;
}

const LINE = /^(?<lead>[ \t]*(?<dash>- +)*)(?:["']?(?<key>[\w.-]+)["']?:(?=\s|$))?/;
const SEPARATOR = /[\s,|()[\]{}"']/;

/** Undefined outside the YAML and in a comment. */
export function cursorAt(text: string, yaml: Span, offset: number): Cursor | undefined {
  if (offset < yaml.start || offset > yaml.end) return undefined;
  const lines = linesOf(text, yaml);
  const index = lines.findLastIndex((line) => line.start <= offset);
  const line = lines[index];
  if (!line) return undefined;
  const column = offset - line.start;
  if (/(^|\s)#/.test(line.text.slice(0, column))) return undefined;
  if (column < line.column && !isBlank(line)) return undefined;

  const here = isBlank(line) ? { ...line, column, valueColumn: column } : line;
  const above = lines.slice(0, index).reverse().filter(hasContent);
  const below = lines.slice(index + 1).filter(hasContent);
  const path = parentsOf(here, above);
  const value = line.text.slice(here.valueColumn).trim();
  const common = { item: here.item, value, siblings: siblingsOf(here, above, below) };
  if (here.key !== undefined && column < here.valueColumn) {
    const start = line.start + line.text.indexOf(here.key, here.column);
    return { ...common, path, role: 'key', word: { start, end: start + here.key.length, text: here.key } };
  }
  if (here.key !== undefined) path.push(here.key);
  const tool = enclosingTool(line.text.slice(here.valueColumn, column));
  if (tool !== undefined) path.push(`${tool}(`);
  const word = wordAt(here, column);
  const open = here.key === undefined && word.start === here.start + here.column;
  return { ...common, path, role: open ? 'open' : 'value', word };
}

function linesOf(text: string, yaml: Span): Line[] {
  let next = yaml.start;
  return text
    .slice(yaml.start, yaml.end)
    .split('\n')
    .map((raw) => {
      const start = next;
      next += raw.length + 1;
      const match = LINE.exec(raw);
      const { lead = '', dash, key } = match?.groups ?? {};
      return { start, text: raw, column: lead.length, item: Boolean(dash), key, valueColumn: match?.[0].length ?? 0 };
    });
}

const isBlank = (line: Line): boolean => line.text.trim() === '';
const hasContent = (line: Line): boolean => /^\s*[^\s#]/.test(line.text);

function parentsOf(line: Line, above: readonly Line[]): string[] {
  const path: string[] = [];
  let { column } = line;
  for (const earlier of above) {
    if (earlier.key === undefined || earlier.column >= column) continue;
    path.unshift(earlier.key);
    column = earlier.column;
  }
  return path;
}

function siblingsOf(line: Line, above: readonly Line[], below: readonly Line[]): string[] {
  const keys: (string | undefined)[] = [];
  for (const earlier of line.item ? [] : above) {
    if (earlier.column < line.column) break;
    if (earlier.column !== line.column) continue;
    keys.push(earlier.key);
    if (earlier.item) break;
  }
  for (const later of below) {
    if (later.column < line.column || (later.column === line.column && later.item)) break;
    if (later.column === line.column) keys.push(later.key);
  }
  return keys.filter((key) => key !== undefined);
}

/** The tool whose parentheses are still open at the end of the text. */
function enclosingTool(before: string): string | undefined {
  const open = before.lastIndexOf('(');
  return open > before.lastIndexOf(')') ? before.slice(0, open).split(SEPARATOR).at(-1) : undefined;
}

function wordAt(line: Line, column: number): Cursor['word'] {
  let start = column;
  let end = column;
  while (start > line.valueColumn && !SEPARATOR.test(line.text.charAt(start - 1))) start--;
  while (end < line.text.length && !SEPARATOR.test(line.text.charAt(end))) end++;
  return { start: line.start + start, end: line.start + end, text: line.text.slice(start, end) };
}
