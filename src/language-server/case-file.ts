// The files of a test case. What may stand where comes from their schemas.
import { activeAgents, findFrontmatter, readConfig, TOOL_NAMES } from '../core/config/index.ts';
import { checkCaseText, kindOfFile, termsAt } from '../core/evals/index.ts';
import { completionsAt } from './completion.ts';
import { type Cursor, cursorAt } from './cursor.ts';
import { type Kind, rangeOf, type Source } from './kind.ts';
import { key, reference, type Term, value } from './term.ts';

export const caseFile: Kind = {
  check: checkCaseText,
  owns: (_config, file) => kindOfFile(file) !== undefined,
  complete(source, offset, abilities) {
    const cursor = cursorIn(source, offset);
    return cursor ? completionsAt(source, (place) => termsOf(source, place.path, cursor), cursor, abilities) : [];
  },
  hover(source, offset) {
    const cursor = cursorIn(source, offset);
    const term = cursor && termsOf(source, cursor.path, cursor).find(({ name }) => name === cursor.word.text);
    return term?.doc.value && cursor ? { contents: term.doc, range: rangeOf(source.document, cursor.word) } : undefined;
  },
};

function cursorIn({ document, file }: Source, offset: number): Cursor | undefined {
  const text = document.getText();
  const yaml = file.endsWith('.yaml') ? { start: 0, end: text.length } : findFrontmatter(text);
  return yaml && cursorAt(text, yaml, offset);
}

function termsOf(source: Source, path: readonly string[], cursor: Cursor): Term[] {
  const kind = kindOfFile(source.file);
  const last = path.at(-1) ?? '';
  if (kind === 'deputy' && last === 'agent') {
    return activeAgents(readConfig(source.workspace)).map(({ name, description, file }) =>
      reference(name, description, file ? { file } : undefined),
    );
  }
  if (['tool', 'before', 'after'].includes(last)) return TOOL_NAMES.map(({ name }) => value(name, ''));
  const terms = kind ? termsAt(kind, path, last === 'type' ? undefined : graderTypeAt(source, cursor)) : [];
  return terms
    .filter(({ isKey }) => !isKey || cursor.role !== 'value')
    .map(({ name, doc, isKey, inList }) => (isKey ? key(name, doc, { inList }) : value(name, doc)));
}

/** The `type` of the grader that the cursor is in: that of its list item, or in a grader's file the only one. */
function graderTypeAt({ document, file }: Source, { word }: Cursor): string | undefined {
  const text = document.getText();
  const indent = file.endsWith('.yaml') ? /^graders:.*\r?\n(?:\s*#.*\n)*([ \t]*)-/m.exec(text)?.[1] : undefined;
  const starts =
    indent === undefined ? [] : [...text.matchAll(new RegExp(`^${indent}-`, 'gm'))].map(({ index }) => index);
  const item = text.slice(
    starts.findLast((start) => start <= word.start),
    starts.find((start) => start > word.start),
  );
  return /\btype: *["']?(\w+)/.exec(item)?.[1];
}
