// Agent, command and skill files: Markdown whose frontmatter follows a table of fields.

import { existsSync, readFileSync } from 'node:fs';
import { Location } from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { URI } from 'vscode-uri';
import { isScalar, parseDocument } from 'yaml';
import {
  checkAgentText,
  checkContexts,
  checkSkillText,
  hookScripts,
  isSkillFile,
  placementIn,
} from '../core/authoring/index.ts';
import {
  FIELDS,
  fieldNamed,
  findFrontmatter,
  readConfig,
  SKILL_FIELDS,
  skillFieldNamed,
} from '../core/config/index.ts';
import { completionsAt } from './completion.ts';
import { type Cursor, cursorAt } from './cursor.ts';
import { type Kind, rangeOf, type Source } from './kind.ts';
import { commandsFor, entriesOf } from './lenses.ts';
import type { Term } from './term.ts';
import { type FieldTable, termAt, termsAt } from './vocabulary.ts';

export const agentFile: Kind = {
  ...assistance({ fields: FIELDS, fieldNamed }),
  check: checkAgentText,
  owns: (config, file) =>
    !isSkillFile(config, file) &&
    // A plugin that is being written is installed nowhere yet.
    (placementIn(config, 'agents', file) !== undefined || checkContexts(config)(file).origin.source === 'plugin'),
  lenses: (source) =>
    entriesOf(source).flatMap((entry) => commandsFor(entry).map((command) => ({ offset: 0, command }))),
};

export const skillFile: Kind = {
  ...assistance({ fields: SKILL_FIELDS, fieldNamed: skillFieldNamed }),
  check: checkSkillText,
  owns: isSkillFile,
  lenses({ workspace, file }) {
    const skill = readConfig(workspace)
      .skills()
      .find((each) => each.file === file);
    if (!skill?.userInvocable || skill.fault) return [];
    return [
      { offset: 0, command: { title: 'Run in Chat', command: 'deputy.runCommand', arguments: [{ name: skill.name }] } },
    ];
  },
};

/** Completion, hover and go to definition in frontmatter with these fields. */
function assistance(table: FieldTable): Pick<Kind, 'complete' | 'hover' | 'define'> {
  return {
    complete(source, offset, abilities) {
      const cursor = cursorIn(source, offset);
      return cursor ? completionsAt(source, (place) => termsAt(source, table, place), cursor, abilities) : [];
    },
    hover(source, offset) {
      const cursor = cursorIn(source, offset);
      const term = cursor && termAt(source, table, cursor);
      return cursor && term && { contents: term.doc, range: rangeOf(source.document, cursor.word) };
    },
    define(source, offset) {
      const cursor = cursorIn(source, offset);
      if (!cursor) return undefined;
      const isScript = cursor.path.includes('command');
      return locationOf(isScript ? scriptAt(source, cursor) : termAt(source, table, cursor)?.target);
    },
  };
}

function cursorIn({ document }: Source, offset: number): Cursor | undefined {
  const text = document.getText();
  const frontmatter = findFrontmatter(text);
  if (!frontmatter || (frontmatter.closed && offset >= frontmatter.end)) return undefined;
  return cursorAt(text, frontmatter, offset);
}

function locationOf(target: Term['target']): Location | undefined {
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
