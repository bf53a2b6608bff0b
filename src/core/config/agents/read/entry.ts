import type { Span, TextEdit } from '../../problem.ts';

export type Path = readonly (string | number)[];

/** Why the text of an entry is not what strict YAML would need for its plain meaning. */
export interface Flaw {
  readonly code: 'invalid-yaml' | 'comment-cuts-text';
  readonly message: string;
  /** Makes it strict YAML of the same meaning. Absent when the meaning is not clear, and then there is no value. */
  readonly repair?: TextEdit & { readonly title: string };
}

/** One key with its value, in frontmatter or in JSON. */
export interface Entry {
  readonly key: string;
  readonly span: Span;
  readonly keySpan: Span;
  readonly valueSpan: Span;
  /** The text of `valueSpan`. */
  readonly source: string;
  /** Parses the value when it is first needed. */
  read(): { readonly value?: unknown; readonly flaw?: Flaw };
  /** The value, or with `key` its key, at a path below this entry. */
  locate(path: Path, part?: 'key'): Span;
  /** Replaces the entry by others. */
  rewrite(fields: Record<string, unknown>): TextEdit;
}

/** Where a word stands in an entry's value, looking from an offset on. The whole value when it is not found. */
export function spanOfWord({ source, valueSpan }: Entry, word: string, from = valueSpan.start): Span {
  const isPart = (index: number): boolean => /[\w/.-]/.test(source.charAt(index));
  const inComment = (index: number): boolean =>
    /(^|\s)#/.test(source.slice(source.lastIndexOf('\n', index) + 1, index));
  for (let at = source.indexOf(word, from - valueSpan.start); at >= 0 && word; at = source.indexOf(word, at + 1)) {
    if (isPart(at - 1) || isPart(at + word.length) || inComment(at)) continue;
    return { start: valueSpan.start + at, end: valueSpan.start + at + word.length };
  }
  return valueSpan;
}
