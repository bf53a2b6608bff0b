import matter from 'gray-matter';
import type { Entry } from './read/entry.ts';
import { yamlEntries } from './read/yaml-entries.ts';

export interface Frontmatter {
  /** Where the opening `---` starts. */
  readonly open: number;
  /** The YAML is `text.slice(start, end)`. */
  readonly start: number;
  readonly end: number;
  readonly closed: boolean;
  readonly bodyStart: number;
  readonly entries: readonly Entry[];
}

export const MAX_FRONTMATTER_LENGTH = 50_000;

// Only YAML is accepted, so gray-matter never executes a `---js` header.
const OPENING = /^(\s*)---[ \t]*(?:ya?ml[ \t]*)?\r?\n/;

/** The frontmatter of a Markdown text, also when it is invalid or half typed. */
export function findFrontmatter(text: string): Frontmatter | undefined {
  const [opening, before = ''] = OPENING.exec(text) ?? [];
  if (opening === undefined) return undefined;
  const start = opening.length;
  // gray-matter copies its whole input, so it gets only the frontmatter.
  const fence = text.indexOf('\n---', start - 1);
  const rest = text.slice(start, Math.min(fence < 0 ? Infinity : fence + 4, start + MAX_FRONTMATTER_LENGTH));
  // Without options gray-matter would cache every text. Its engine gets the YAML with the line ending before it.
  const file = matter(`---\n${rest}`, {
    engines: { yaml: (yaml) => ({ entries: yamlEntries(`${yaml.slice(1)}\n`, start) }) },
  });
  const closed = file.matter.length <= rest.length;
  const end = start + Math.min(file.matter.length, rest.length);
  const closing = /^-*[ \t]*\r?\n?/.exec(text.slice(end))?.[0] ?? '';
  const { entries = [] }: { entries?: Entry[] } = file.data;
  return { open: before.length, start, end, closed, bodyStart: end + closing.length, entries };
}
