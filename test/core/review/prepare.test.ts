import { rmSync, symlinkSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Changes } from '../../../src/core/review/changes.ts';
import { wholeFile } from '../../../src/core/review/excerpt.ts';
import type { Target } from '../../../src/core/review/gather.ts';
import { splitIntoParts } from '../../../src/core/review/parts.ts';
import { prepareReview } from '../../../src/core/review/prepare.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject, type Project } from '../../support/project.ts';

const numbered = (count: number): string => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join('');

async function prepare(
  project: Project,
  target: Target,
  unsaved: Record<string, string> = {},
  agents = ['code-reviewer'],
) {
  const texts = new Map(Object.entries(unsaved).map(([file, text]) => [project.path(file), text]));
  const documents = { unsaved: (path: string) => texts.get(path), replace: async () => false };
  const { host } = await useEngine(project, () => '', { documents });
  const review = await prepareReview(project.config, host, { target, agents });
  return {
    ...review,
    rows: Object.fromEntries(review.excerpts.map(({ file, rows }) => [file, rows])),
    statuses: Object.fromEntries(review.excerpts.map(({ file, status }) => [file, status])),
    reasons: Object.fromEntries(review.skipped.map(({ file, reason }) => [file, reason])),
  };
}

const files = (project: Project, ...paths: string[]): Target => ({
  kind: 'files',
  paths: paths.map((file) => project.path(file)),
});

function changes(project: Project, of: Changes['of'], more: { paths?: string[]; unsaved?: string[] } = {}): Target {
  const { paths = [], unsaved = [] } = more;
  return {
    kind: 'changes',
    folder: project.dir,
    of,
    paths: paths.map((file) => project.path(file)),
    unsaved: unsaved.map((file) => project.path(file)),
  };
}

describe('files', () => {
  test.each([
    ['plain', 'a\n\nb\n'],
    ['a byte order mark and CRLF', '\uFEFFa\r\n\r\nb\r\n'],
    ['CR and no final line break', 'a\r\rb'],
  ])('numbers the lines of a file with %s', async (_name, text) => {
    const project = makeProject({ 'a.js': text });
    expect((await prepare(project, files(project, 'a.js'))).rows).toEqual({ 'a.js': ['1\ta', '2\t', '3\tb'] });
  });

  test('reads unsaved edits in place of the disk', async () => {
    const project = makeProject({ 'a.js': 'saved' });
    expect((await prepare(project, files(project, '.'), { 'a.js': 'typed' })).rows).toEqual({ 'a.js': ['1\ttyped'] });
  });

  test('names each file of a folder that it leaves out, other than ignored ones', async () => {
    const project = makeProject({
      '.gitignore': 'out\n',
      'out/built.js': 'x',
      'src/한글 name.js': 'x',
      'src/.env': 'TOKEN=1',
      'src/logo.png': new Uint8Array([137, 80, 0, 1]),
      'src/big.txt': 'x\n'.repeat(600_000),
      'src/bundle.js': 'x'.repeat(30_000),
      'src/yarn.lock': 'x',
    });
    const { rows, reasons } = await prepare(project, files(project, '.'));
    expect(Object.keys(rows)).toEqual(['.gitignore', 'src/한글 name.js']);
    expect(reasons).toEqual({
      'src/.env': expect.stringContaining('secrets'),
      'src/logo.png': expect.stringContaining('binary'),
      'src/big.txt': expect.stringContaining('1 MB'),
      'src/bundle.js': expect.stringContaining('line of over'),
      'src/yarn.lock': expect.stringContaining('generated'),
    });
    expect((await prepare(project, files(project, 'src/yarn.lock'))).rows).toHaveProperty(['src/yarn.lock']);
  });

  test('keeps back what a rule denies to any one reviewer, also behind a link', async () => {
    const project = makeProject({
      '.claude/agents/narrow.md': agentFile('narrow', { disallowedTools: 'Read(private/**)' }),
      'private/plan.txt': 'x',
    });
    symlinkSync('private/plan.txt', project.path('link.txt'));
    for (const path of ['private/plan.txt', 'link.txt', 'private']) {
      await expect(prepare(project, files(project, path), {}, ['code-reviewer', 'narrow'])).rejects.toThrow(/a rule/);
    }
  });

  test('refuses a missing file, an empty one and too much code', async () => {
    const big = Object.fromEntries(
      Array.from({ length: 9 }, (_, index) => [`big/${index}`, `${'x'.repeat(999)}\n`.repeat(1000)]),
    );
    const project = makeProject({ 'empty.js': '', ...big });
    await expect(prepare(project, files(project, 'nope.js'))).rejects.toThrow(/nope.js does not exist/);
    await expect(prepare(project, files(project, 'empty.js'))).rejects.toThrow(/nothing to review in empty.js/);
    await expect(prepare(project, files(project, 'big'))).rejects.toThrow(/at most 8 MB/);
  });

  test('marks a selection among its surroundings', async () => {
    const project = makeProject({ 'a.js': '' });
    const spans = [{ start: 50, end: 51 }];
    const review = await prepare(project, {
      kind: 'selection',
      path: project.path('a.js'),
      text: numbered(100),
      spans,
    });
    const rows = review.rows['a.js'] ?? [];
    expect(rows.filter((row) => row.startsWith('>'))).toEqual(['>50\tline 50', '>51\tline 51']);
    expect([...rows.slice(0, 2), ...rows.slice(-2)]).toEqual(['...', '25\tline 25', '76\tline 76', '...']);
    expect(review.command.title).toBe('Review a.js:50-51');
  });
});

describe('changes', () => {
  test('tells uncommitted, staged and branch changes apart', async () => {
    const project = makeProject({ 'a.js': 'one\n' }, { git: true });
    project.git('checkout', '-b', 'feature');
    project.write('a.js', 'two\n');
    project.git('commit', '-am', 'Two');
    project.git('checkout', 'main');
    project.write('later.js', 'on main\n');
    project.git('add', '.');
    project.git('commit', '-m', 'Later');
    project.git('checkout', 'feature');
    project.write('a.js', 'three\n');
    project.git('add', '.');
    project.write('a.js', 'four\n');

    expect((await prepare(project, changes(project, 'staged'))).rows).toEqual({ 'a.js': ['-\ttwo', '+1\tthree'] });
    expect((await prepare(project, changes(project, 'uncommitted'))).rows).toEqual({ 'a.js': ['-\ttwo', '+1\tfour'] });
    expect((await prepare(project, changes(project, { base: 'main' }))).rows).toEqual({
      'a.js': ['-\tone', '+1\tfour'],
    });
  });

  test('covers new, deleted, renamed and unsaved files, and names the rest', async () => {
    const start = {
      'gone/a.js': 'a\n',
      'old.js': numbered(9),
      'open.js': 'x\n',
      'ends.js': 'x\n',
      '.env': 'TOKEN=1\n',
    };
    const project = makeProject(start, { git: true });
    rmSync(project.path('gone'), { recursive: true });
    project.git('mv', 'old.js', 'moved.js');
    project.git('mv', '.env', 'notes.txt');
    project.write({ 'new "file".js': 'n\n', 'ends.js': 'x\r\n', 'image.png': new Uint8Array([0]) });
    symlinkSync(project.home, project.path('link'));

    const review = await prepare(project, changes(project, 'uncommitted', { unsaved: ['open.js'] }), {
      'open.js': 'y\n',
    });
    expect(review.statuses).toEqual({
      'gone/a.js': 'deleted',
      'moved.js': 'renamed from old.js',
      'new "file".js': 'new',
      'open.js': undefined,
    });
    expect(review.rows['open.js']).toEqual(['-\tx', '+1\ty']);
    expect(Object.keys(review.reasons)).toEqual(['ends.js', 'image.png', 'link', 'notes.txt']);

    const one = await prepare(project, changes(project, 'uncommitted', { paths: ['gone'] }));
    expect(one.rows).toEqual({ 'gone/a.js': ['-\ta'] });
  });

  test('reads one commit, the first commit and a range, whatever the working tree holds', async () => {
    const project = makeProject({ 'a.js': 'one\n' }, { git: true });
    for (const word of ['two', 'three']) {
      project.write('a.js', `${word}\n`);
      project.git('commit', '-am', `Say ${word}`);
    }
    project.write('a.js', 'four\n');
    const of = (commits: string) => prepare(project, changes(project, { commits }));
    expect((await of('HEAD~1')).rows).toEqual({ 'a.js': ['-\tone', '+1\ttwo'] });
    expect((await of('HEAD~2')).rows).toEqual({ 'a.js': ['+1\tone'] });
    const range = await of('HEAD~2..HEAD');
    expect(range.rows).toEqual({ 'a.js': ['-\tone', '+1\tthree'] });
    expect(range.command).toMatchObject({
      title: 'Review changes of HEAD~2..HEAD in a.js',
      task: expect.stringContaining('* Say three\n* Say two\n'),
    });
    await expect(of('--all')).rejects.toThrow(/no branch or commit "--all"/);
  });

  test('gives a file behind a git filter its real change, or leaves it out by name', async () => {
    const project = makeProject(
      { '.gitattributes': 'secret.js filter=hide\nplain.js filter=unknown\n' },
      { git: true },
    );
    project.git('config', 'filter.hide.clean', 'gzip -n');
    project.git('config', 'filter.hide.smudge', 'gzip -d');
    project.write({ 'secret.js': 'a\nb\n', 'plain.js': 'a\n' });
    project.git('add', '.');
    project.git('commit', '-m', 'Hide');
    project.write({ 'secret.js': 'a\nB\n', 'plain.js': 'b\n' });

    const untrusted = await prepare(project, changes(project, 'uncommitted'));
    expect(untrusted.rows).toEqual({ 'plain.js': ['-\ta', '+1\tb'] });
    expect(untrusted.reasons).toEqual({ 'secret.js': expect.stringContaining('git filter "hide"') });

    Object.assign(project.workspace, { trustedFolders: [project.dir] });
    project.git('add', '.');
    for (const of of ['uncommitted', 'staged'] as const) {
      expect((await prepare(project, changes(project, of))).rows['secret.js']).toEqual(['1\ta', '-\tb', '+2\tB']);
    }
  });

  test('works before the first commit', async () => {
    const project = makeProject({ 'a.js': 'a\n' });
    project.git('init');
    project.git('add', '.');
    expect((await prepare(project, changes(project, 'staged'))).rows).toEqual({ 'a.js': ['+1\ta'] });
  });

  test('says when there is no repository, no change or no such base', async () => {
    const plain = makeProject();
    await expect(prepare(plain, changes(plain, 'uncommitted'))).rejects.toThrow(/Name files or folders/);
    const clean = makeProject({ 'a.js': 'a' }, { git: true });
    await expect(prepare(clean, changes(clean, 'staged'))).rejects.toThrow(/no staged changes/);
    await expect(prepare(clean, changes(clean, { base: '--all' }))).rejects.toThrow(/no branch or commit "--all"/);
  });
});

test('splitting loses no row and keeps each part small', async () => {
  const lengths = fc.array(fc.array(fc.nat(19_000), { minLength: 1, maxLength: 60, size: 'max' }), {
    minLength: 1,
    maxLength: 5,
  });
  const property = fc.property(lengths, (all) => {
    const excerpts = all.map((lines, file) =>
      wholeFile(`${file}`, lines.map((length) => `${file}`.padEnd(length, 'x')).join('\n')),
    );
    const parts = splitIntoParts(
      excerpts.map((excerpt) => ({ excerpt, rules: ['r'.repeat(5000)], pointers: ['p'] })),
      120_000,
    );
    const sent = new Set(parts.flatMap(({ code }) => code.split('\n')));
    expect(excerpts.flatMap(({ rows }) => rows).every((row) => sent.has(row))).toBe(true);
    expect(Math.max(...parts.map(({ code }) => code.length))).toBeLessThanOrEqual(120_000);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});
