import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Hover, Location } from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { URI } from 'vscode-uri';
import { isScalar, parseDocument } from 'yaml';
import { checkAgentText, checkContexts, hookScripts } from '../core/authoring/index.ts';
import { findFrontmatter } from '../core/config/index.ts';
import { isInside } from '../core/system/paths.ts';
import { completionsAt } from './completion.ts';
import { type Cursor, cursorAt } from './cursor.ts';
import { type Kind, rangeOf, type Source } from './kind.ts';
import { commandsFor, entriesOf } from './lenses.ts';
import type { Term } from './term.ts';
import { termAt } from './vocabulary.ts';

export const agentFile: Kind = {
  check: checkAgentText,
  owns: (config, file) =>
    config.sources.some(({ folder }) => isInside(join(folder, 'agents'), file)) ||
    // A plugin that is being written is installed nowhere yet.
    checkContexts(config)(file).origin.source === 'plugin',
  complete(source, offset, abilities) {
    const cursor = cursorIn(source, offset);
    return cursor ? completionsAt(source, cursor, abilities) : [];
  },
  hover,
  define,
  lenses: (source) =>
    entriesOf(source).flatMap((entry) => commandsFor(entry).map((command) => ({ offset: 0, command }))),
};

function cursorIn({ document }: Source, offset: number): Cursor | undefined {
  const text = document.getText();
  const frontmatter = findFrontmatter(text);
  if (!frontmatter || (frontmatter.closed && offset >= frontmatter.end)) return undefined;
  return cursorAt(text, frontmatter, offset);
}

function hover(source: Source, offset: number): Hover | undefined {
  const cursor = cursorIn(source, offset);
  const term = cursor && termAt(source.workspace, cursor);
  return cursor && term && { contents: term.doc, range: rangeOf(source.document, cursor.word) };
}

function define(source: Source, offset: number): Location | undefined {
  const cursor = cursorIn(source, offset);
  if (!cursor) return undefined;
  const target = cursor.path.includes('command') ? scriptAt(source, cursor) : termAt(source.workspace, cursor)?.target;
  if (!target || !existsSync(target.file)) return undefined;
  const uri = URI.file(target.file).toString();
  const at = target.offset ?? 0;
  const text = at > 0 ? new TextDecoder().decode(readFileSync(target.file)) : '';
  return Location.create(uri, rangeOf(TextDocument.create(uri, '', 0, text), { start: at, end: at }));
}

function scriptAt({ workspace }: Source, { value }: Cursor): Term['target'] {
  // Quotes around the whole command are YAML's, and any others the shell's.
  const { contents, errors } = parseDocument(value);
  const [script] = hookScripts(workspace, errors.length === 0 && isScalar(contents) ? String(contents.value) : value);
  return script && { file: script.path };
}
