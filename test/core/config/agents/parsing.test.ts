import { describe, expect, test } from 'vitest';
import { findFrontmatter } from '../../../../src/core/config/agents/frontmatter.ts';
import { positionAt } from '../../../../src/core/config/problem.ts';
import { makeProject } from '../../../support/project.ts';
import { faultsOf, fixed, meaningOf, problemsOf, withFields } from './read.ts';

const project = makeProject();

describe('valid forms load quietly', () => {
  test.each<[string, object]>([
    ['tools: Read, Grep', { tools: ['Read', 'Grep'] }],
    ['tools: Read Grep # enough', { tools: ['Read', 'Grep'] }],
    ['tools:\n- Read\n# - Bash\n- Grep', { tools: ['Read', 'Grep'] }],
    ['tools: [\n  "Read",\n  "Grep"\n]', { tools: ['Read', 'Grep'] }],
    ['tools: >-\n  Read,\n  Grep', { tools: ['Read', 'Grep'] }],
    ['tools: Task(Explore, Plan), Bash(git diff:*)', { tools: ['Agent(Explore, Plan)', 'Bash(git diff:*)'] }],
    ['tools: "*"', { tools: undefined }],
    ['tools: []', { tools: [] }],
    ['tools: {allow: [Read], deny: [Bash]}', { tools: ['Read'], disallowedTools: ['Bash'] }],
    ['tools:\n  deny: Bash', { tools: undefined, disallowedTools: ['Bash'] }],
    ['safe: &safe\n  list: &list [Read]\ntools: *list', { tools: ['Read'] }],
    ['permissionMode: manual\nmodel: inherit', { permissionMode: 'default', model: undefined }],
    ['maxTurns: "5"\nbackground: true\nomitClaudeMd: false', { maxTurns: 5, background: true, omitClaudeMd: false }],
    ['experimental:\n  cacheTtl: 1h\ndeputy: {maxBudgetUsd: 0.5}', { cacheTtl: '1h', maxBudgetUsd: 0.5 }],
    ['autoCompactWindow: 100000\ninitialPrompt: Go', { autoCompactWindow: 100_000, initialPrompt: 'Go' }],
    ['mcpServers:\n  db: {command: db}', { mcpServers: [{ name: 'db', inline: { command: 'db' } }] }],
    ['emoji: x\nobserver: y\nconstructor: z', { name: 'scout' }],
  ])('%j', (lines, expected) => {
    expect(meaningOf(withFields(lines))).toMatchObject(expected);
    expect(faultsOf(project, withFields(lines))).toEqual([]);
  });

  test.each([
    '---\n{"name": "코드 리뷰", "description": "코드를 검토합니다.", "tools": ["Read"]}\n---\nx',
    '---\n  name: 코드 리뷰\n  description: 코드를 검토합니다.\n  tools: Read\n---\nx',
    '--- \n"name": 코드 리뷰\ndescription : 코드를 검토합니다.\ntools: Read\n--- \nx',
  ])('%j', (text) => {
    expect(meaningOf(text)).toMatchObject({ name: '코드 리뷰', tools: ['Read'], prompt: 'x' });
    expect(faultsOf(project, text)).toEqual([]);
  });
});

describe('a clear meaning loads with a warning, and its fix keeps the rest of the file', () => {
  test.each<[string, object, string]>([
    ['tools: * # all of them', { tools: undefined }, 'tools: ["*"] # all of them'],
    ['tools:Read', { tools: ['Read'] }, 'tools: Read'],
    ['tools: "Read", "Grep"', { tools: ['Read', 'Grep'] }, 'tools: ["Read","Grep"]'],
    ['tools: Bash(git commit: *)', { tools: ['Bash(git commit: *)'] }, 'tools: ["Bash(git commit: *)"]'],
    ['tools:\n\t- Read # why', { tools: ['Read'] }, 'tools:\n    - Read # why'],
    ['tools: [Agent(Plan, Bash)]', { tools: ['Agent(Plan, Bash)'] }, 'tools: Agent(Plan, Bash)'],
    ['allowed-tools: read # why', { tools: ['Read'] }, 'tools: Read # why'],
    ['disallowed_tools: [bash]', { disallowedTools: ['Bash'] }, 'disallowedTools: [Bash]'],
    ['permissionMode: Plan # why', { permissionMode: 'plan' }, 'permissionMode: plan # why'],
    ['background: yes', { background: true }, 'background: true'],
    ['model: opus\n# why\nmodel: haiku', { model: 'haiku' }, '# why\nmodel: haiku'],
    ['tools: Read, Bash\ntools: Read, Edit', { tools: ['Read'] }, 'tools:\n  - Read'],
    [
      'hooks:\n  PreToolUse:\n    - matcher: Bash # why\n      command: exit 2\n      timeout: 5',
      { hooks: [{ event: 'PreToolUse', matcher: 'Bash', timeoutSeconds: 5 }] },
      'hooks:\n  PreToolUse:\n    - matcher: Bash # why\n      hooks:\n        - type: command\n          command: exit 2\n          timeout: 5',
    ],
  ])('%j', (lines, expected, repaired) => {
    const text = withFields(lines);
    expect(meaningOf(text)).toMatchObject(expected);
    expect(faultsOf(project, text).map(({ severity }) => severity)).toContain('warning');
    expect(fixed(project, text)).toBe(withFields(repaired));
    expect(faultsOf(project, withFields(repaired))).toEqual([]);
  });

  test('unindented examples become a block scalar', () => {
    const description = 'Reviews code. Examples:\n\n<example>\nContext: an edit\nuser: "Review it"\n</example>';
    const text = `---\nname: scout\ndescription: ${description}\n# Keep it narrow.\ntools: Read\n---\nReview.\n`;
    expect(meaningOf(text)).toMatchObject({ description, tools: ['Read'] });
    expect(faultsOf(project, text).map(({ start }) => positionAt(text, start).line)).toEqual([3]);
    const block = description.replace(/^(?=.)/gm, '  ');
    expect(fixed(project, text)).toBe(text.replace(description, `|-\n${block}`));
  });

  test.each([
    ['Use it for: reviews.\\nAnd more', 'Use it for: reviews.\nAnd more'],
    ['Fixes issue #12 and others', 'Fixes issue #12 and others'],
    ['"Quoted" at the start', '"Quoted" at the start'],
    ['[Draft] Reviews code', '[Draft] Reviews code'],
    ['"Runs on\nuser: here"', 'Runs on\nuser: here'],
  ])('the description %j', (written, description) => {
    const text = `---\nname: scout\ndescription: ${written}\ntools: Read\n---\nReview.\n`;
    expect(meaningOf(text)).toMatchObject({ description, tools: ['Read'] });
    expect(faultsOf(project, text)).toHaveLength(1);
    expect(faultsOf(project, fixed(project, text))).toEqual([]);
    expect(meaningOf(fixed(project, text))).toEqual(meaningOf(text));
  });

  test('a misspelt denial also denies what it looks like', () => {
    expect(meaningOf(withFields('disallowedTools: Wrtie'))?.disallowedTools).toContain('Write');
  });
});

describe('a limit that may be lost stops the agent', () => {
  test.each([
    'tools: Bash(git diff',
    'tools: All tools except Bash',
    'tools: "*, -Bash"',
    'tools: !Bash',
    'tools: {write: false}',
    'tools:\n  allow: [Read]\n  denny: [Bash]',
    'tools: true',
    'tools: *undefined',
    'tols: Read',
    'tools Read, Grep',
    'tools = Read',
    'to,ls: Read',
    '  ools: Read, Grep',
    'initialPrompt: |\n  Go\n  tools: Read',
    'tools： Read',
    '  tools: Read',
    'model: opus\n  tools: Read',
    'color: red tools: Read',
    'deniedTools: Bash',
    '<<: {tools: Read}',
    '---\ntools: Read',
    'permissionMode: readonly',
    'permissionMode: plan\npermissionMode: acceptEdits',
    'isolation: remote',
    'deputy:\n  maxBudgetUsd: cheap',
    'deputy:\n  maxBudgetUS: 1',
    'hooks:\n  PreToolUse:\n    - matcher: "("\n      command: exit 2',
    'hooks:\nPreToolUse:\n  - command: exit 2',
    'hook:\n  PreToolUse:\n    - command: exit 2',
    'hooks:\n  PreToolUse:\n    - command: echo a: b\n   - x',
  ])('%j', (lines) => {
    expect(meaningOf(withFields(lines))).toBeUndefined();
    expect(problemsOf(project, withFields(lines)).map(({ severity }) => severity)).toContain('error');
  });
});

test('a header in JavaScript is never executed', () => {
  const text = '---js\n{name: (globalThis.executed = "a"), description: "b"}\n---\nx';
  expect(faultsOf(project, text)).toMatchObject([{ severity: 'error', code: 'no-frontmatter' }]);
  expect(globalThis).not.toHaveProperty('executed');
});

test('a file saved by PowerShell gives the same agent, positions and fixes', () => {
  const plain = `${withFields('tools:\n  - read\n  - Grpe\ninitialPrompt: Go: now\nand here')}\nMore.\n`;
  const saved = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  const places = (text: string) =>
    problemsOf(project, text).map(({ code, start, end }) => [code, positionAt(text, start), text.slice(start, end)]);
  expect(meaningOf(plain)?.prompt).toBe('Look around.\n\nMore.');
  expect(meaningOf(saved(plain))).toEqual(meaningOf(plain));
  expect(places(saved(plain))).toEqual(places(plain));
  expect(fixed(project, saved(plain))).toBe(saved(fixed(project, plain)));
});

test.each([
  ['---\nname: a\n---\nbody', 'name: a\n', true],
  ['---\n---\nbody', '', true],
  ['\n---\r\nname: [\r\n---', 'name: [\r\n', true],
  ['---\nname: a\ntoo', 'name: a\ntoo', false],
])('the frontmatter of %j', (text, yaml, closed) => {
  const found = findFrontmatter(text);
  expect([text.slice(found?.start, found?.end), found?.closed]).toEqual([yaml, closed]);
});
