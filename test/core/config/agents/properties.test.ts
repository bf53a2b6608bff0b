import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import type { Agent } from '../../../../src/core/config/agents/agent.ts';
import { findFrontmatter } from '../../../../src/core/config/agents/frontmatter.ts';
import { simpleValue } from '../../../../src/core/config/agents/read/simple-value.ts';
import { TOOL_NAMES } from '../../../../src/core/config/agents/tool-names.ts';
import { makeProject } from '../../../support/project.ts';
import { faultsOf, fixed, meaningOf } from './read.ts';

const project = makeProject();
const RUNS = { seed: 3, numRuns: 1800 };

const some = (...choices: string[]) => fc.constantFrom(...choices);
const fileOf = (...entries: fc.Arbitrary<string>[]) =>
  fc
    .tuple(...entries)
    .chain((lines) => fc.shuffledSubarray(lines.filter(Boolean), { minLength: lines.filter(Boolean).length }))
    .map((lines) => `---\n${lines.join('\n')}\n---\n\nLook around.\n`);

const limitedFile = fileOf(
  some('name: scout'),
  some('description: Finds things', 'description: "Finds things"', 'description: |\n  Finds\n  things'),
  some('', 'model: haiku', 'color: red', 'tags:\n  - quick', '# A note'),
  some(
    'tools: Read, Grep',
    'tools: [Read, Grep]',
    'tools:\n  - Read\n  - Grep',
    'tools: Read, Bash(git diff:*)',
    'tools:\n  allow: [Read, Write]\n  deny: [Edit]',
    'disallowedTools: Write, Bash',
    'disallowedTools:\n  - Write\n  - Bash',
  ),
);

// "#" is left out: to comment a limit out is to remove it on purpose.
const stray = some(...' \t\n:,-[]{}()"\'|>&!?*\\%@`x：\u00a0\u200b'.split(''), '\n---\n', '\n\n', '  ');
const slip = fc.tuple(fc.nat(), stray, some('insert', 'delete', 'replace', 'swap', 'upper', 'indent', 'unindent'));

function mangled(text: string, [seed, character, kind]: [number, string, string]): string {
  const at = seed % (text.length - 14);
  const [before, here, after] = [text.slice(0, at), text.charAt(at), text.slice(at + 1)];
  const line = before.lastIndexOf('\n') + 1;
  if (kind === 'indent') return `${text.slice(0, line)}  ${text.slice(line)}`;
  if (kind === 'unindent') return text.slice(0, line) + text.slice(line).trimStart();
  if (kind === 'swap') return before + after.charAt(0) + here + after.slice(1);
  const middle = { insert: character + here, replace: character, upper: here.toUpperCase() }[kind];
  return before + (middle ?? '') + after;
}

/** The built-in tools that an agent may call with any input. */
function reach({ tools, disallowedTools }: Agent): string[] {
  const names = TOOL_NAMES.map(({ name }) => name);
  const covers = (rules: readonly string[], name: string) =>
    rules.some((rule) => !rule.includes('(') && new RegExp(`^${rule.replaceAll('*', '.*')}$`, 'i').test(name));
  return names.filter((name) => covers(tools ?? names, name) && !covers(disallowedTools, name));
}

test('no mangling of a file widens its tools unnoticed', async () => {
  let loaded = 0;
  await fc.assert(
    fc.property(limitedFile, fc.array(slip, { minLength: 1, maxLength: 2 }), (text, slips) => {
      const changed = slips.reduce(mangled, text);
      const [before, after] = [meaningOf(text), meaningOf(changed)];
      if (!before) throw new Error('The file was valid.');
      if (after) loaded++;
      const gained = after ? reach(after).filter((tool) => !reach(before).includes(tool)) : [];
      if (gained.length > 0) expect(faultsOf(project, changed), JSON.stringify(changed)).not.toEqual([]);
    }),
    RUNS,
  );
  expect(loaded).toBeGreaterThan(RUNS.numRuns / 4);
});

const prose = fc
  .array(
    some(
      'word',
      'Use: it',
      '#12',
      '"q"',
      "it's",
      '\\n',
      '\n<example>\nuser: "hi"\n</example>',
      '\n  more',
      '日本語',
      '[a]',
    ),
  )
  .map((words) => ['Finds', ...words].join(' '));
const sloppyFile = fileOf(
  some('name: scout', 'Name: scout', 'name:scout'),
  prose.map((text) => `description: ${text}`),
  some(
    '',
    'tools: *',
    'allowed-tools: read grep',
    'tools:\n\t- Read',
    'tools: [Agent(a, b), bash]',
    'tools: {allow: Read, deny: edit}',
  ),
  some('', 'tools: Read, Bash(a: b)', 'tools: [Read, Grep', 'disallowed-tools: Write', 'disallowedTools:\nbash'),
  some('', 'model: Opus', 'model: opus\nmodel: haiku', 'max_turns: 3', 'permission-mode: accept-edits # why'),
  some('', 'version: a: b', 'tag: a\ntag: b', '# A note', 'background: Yes'),
);
const savedFile = fc
  .tuple(some('', '\uFEFF', '\n'), sloppyFile, some('\n', '\r\n'))
  .map(([start, text, newline]) => (start + text).replaceAll('\n', newline));

test('applying all fixes gives strict YAML with the same meaning', async () => {
  const sorted = (agent?: Agent) =>
    agent && { ...agent, hash: '', tools: agent.tools?.toSorted(), disallowedTools: agent.disallowedTools.toSorted() };
  await fc.assert(
    fc.property(savedFile, (text) => {
      const before = meaningOf(text);
      fc.pre(before !== undefined);
      const after = fixed(project, text);
      const { start, end } = findFrontmatter(after) ?? {};
      expect(after).toMatch(/^\uFEFF?---/);
      expect(parse(after.slice(start, end))).toMatchObject({ name: 'scout', description: before?.description });
      expect(sorted(meaningOf(after))).toEqual(sorted(before));
      expect(fixed(project, after)).toBe(after);
    }),
    { ...RUNS, numRuns: RUNS.numRuns / 6 },
  );
});

test('the shortcut for simple values agrees with the YAML parser', async () => {
  const piece = some(
    'a',
    'é',
    'b c',
    ' ',
    ':',
    ',',
    '#',
    '"',
    "'",
    '\\n',
    '\\',
    '-',
    '1',
    '0',
    'true',
    'Null',
    '*',
    ']',
    '\u00a0',
  );
  const word = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join(''));
  const joined = (start: string, between: string[], end = '') =>
    fc
      .tuple(fc.array(word, { minLength: 1, maxLength: 3 }), some(...between))
      .map(([words, gap]) => start + words.join(gap) + end);
  const value = fc.oneof(
    joined(' ', [' ', '\n  ']),
    joined(' "', [' '], '"'),
    joined(' [', [', ', ','], ']'),
    joined('\n  - ', ['\n  - ', '\n    ']),
    joined('\n  k: ', ['\n  m: ', '\n\n  m:\n    k: ', '\n  m:\n    - ', '\n  m: |\n    ', '\n k: ', '\n   m: ']),
    joined(' |\n  ', ['\n  ', '\n\n   ', '\n ']),
  );
  let taken = 0;
  await fc.assert(
    fc.property(value, (text) => {
      const simple = simpleValue(text);
      if (simple === undefined) return;
      taken++;
      expect(simple).toEqual(parse(`key:${text}\n`).key);
    }),
    { ...RUNS, numRuns: 5000 },
  );
  expect(taken).toBeGreaterThan(RUNS.numRuns / 20);
});
