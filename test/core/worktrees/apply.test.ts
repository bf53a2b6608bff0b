import * as fs from 'node:fs';
import { join } from 'node:path';
import { assert, describe, expect, test } from 'vitest';
import { applyWorktree, undoApply } from '../../../src/core/worktrees/apply.ts';
import { discardWorktree } from '../../../src/core/worktrees/discard.ts';
import { openDraft } from '../../../src/core/worktrees/drafts.ts';
import { readRecord } from '../../../src/core/worktrees/records.ts';
import { type Files, makeProject } from '../../support/project.ts';
import { checkoutOf, filesOf, gitStateOf, lines, OWNER, put, siteOf, work } from './bench.ts';

type Edits = Parameters<typeof put>[1];

async function diverged(start: Files, agent: Edits, user: Edits = {}) {
  const project = makeProject(start, { git: true });
  const site = siteOf(project);
  await work(site, (cwd) => put(cwd, agent));
  put(project.dir, user);
  return { project, site };
}

test('every kind of change arrives exactly, and Undo takes it back exactly', async () => {
  const project = makeProject(
    {
      'old name.txt': lines(),
      'gone/only.txt': 'x',
      'image.bin': Buffer.from([0, 255, 1]),
      'run.sh': 'echo',
      'dos.txt': 'a\r\nb\n',
      'secret.txt': 'one',
      'to-folder': 'file',
      'to-file/inner': 'inner',
      'to-link': 'plain',
    },
    { git: true },
  );
  fs.symlinkSync('run.sh', project.path('link'));
  fs.chmodSync(project.path('secret.txt'), 0o600);
  const site = siteOf(project);
  const [before, gitState] = [checkoutOf(project), gitStateOf(project)];
  const { path } = await work(site, (cwd) => {
    put(cwd, { 'old name.txt': null, gone: null, 'to-folder': null, 'to-file': null, 'to-link': null, link: null });
    put(cwd, { '새 폴더/새 이름.txt': lines(), 'image.bin': Buffer.from([0, 254]), 'dos.txt': 'a\r\nc\n' });
    put(cwd, { 'to-folder/inner': 'new', 'to-file': 'now a file', 'secret.txt': 'two', '-:[odd]*\n"': '' });
    fs.chmodSync(join(cwd, 'run.sh'), 0o755);
    fs.symlinkSync('nowhere', join(cwd, 'link'));
    fs.symlinkSync('새 폴더', join(cwd, 'to-link'));
  });

  expect((await applyWorktree(site, OWNER)).kind).toBe('done');
  expect(filesOf(project.dir)).toEqual({ ...filesOf(path), 'secret.txt': '600 two' });
  expect(gitStateOf(project)).toEqual(gitState);
  expect(await applyWorktree(site, OWNER)).toEqual({ kind: 'done', files: [] });

  await discardWorktree(site, OWNER);
  expect((await undoApply(site, OWNER)).kind).toBe('done');
  expect(checkoutOf(project)).toEqual(before);
  expect(fs.existsSync(project.path('새 폴더'))).toBe(false);
});

test("the user's later edits and renames are merged with the agent's", async () => {
  const { project, site } = await diverged(
    { a: lines(), b: lines({ 5: 'b' }) },
    { a: lines({ 1: 'agent' }), b: lines({ 1: 'agent', 5: 'b' }) },
    { a: lines({ 9: 'user' }), b: null, moved: lines({ 5: 'b' }) },
  );
  await applyWorktree(site, OWNER);
  expect(filesOf(project.dir)).toEqual({
    a: `644 ${lines({ 1: 'agent', 9: 'user' })}`,
    moved: `644 ${lines({ 1: 'agent', 5: 'b' })}`,
  });
});

test('Apply and Undo keep mixed line ends under autocrlf', async () => {
  const project = makeProject({ a: lines() }, { git: true });
  project.git('config', 'core.autocrlf', 'true');
  project.git('config', 'core.safecrlf', 'true');
  const site = siteOf(project);
  await work(site, (cwd) => put(cwd, { a: project.read(join(cwd, 'a')).replace('line 1\r', 'agent\r') }));
  const mixed = `${lines({}, '\r\n')}user\n`;
  project.write('a', mixed);
  await applyWorktree(site, OWNER);
  expect(project.read('a')).toBe(`${lines({ 1: 'agent' }, '\r\n')}user\n`);
  await undoApply(site, OWNER);
  expect(project.read('a')).toBe(mixed);
});

test('a workspace in a subfolder gets its counterpart, and changes above it arrive too', async () => {
  const project = makeProject({ 'app/a': 'a', top: 'top' }, { git: true });
  const site = siteOf(project, 'app');
  await work(site, (cwd) => put(cwd, { a: 'A', '../top': 'TOP' }));
  expect(await applyWorktree(site, OWNER)).toEqual({ kind: 'done', files: ['app/a', 'top'] });
  expect(filesOf(project.dir)).toEqual({ 'app/a': '644 A', top: '644 TOP' });
});

test('in a sparse checkout, absent files are not taken for deleted, and new ones anywhere arrive', async () => {
  const project = makeProject({ 'in/a': 'a', 'out/b': 'b' }, { git: true });
  project.git('sparse-checkout', 'set', 'in');
  const site = siteOf(project);
  const state = await work(site, (cwd) => put(cwd, { 'in/a': 'A', 'elsewhere/c': 'c' }));
  expect(state.changedFiles).toEqual(['elsewhere/c', 'in/a']);
  expect(project.git('show', `${state.branch}:out/b`)).toBe('b');
  await applyWorktree(site, OWNER);
  expect(filesOf(project.dir)).toEqual({ 'elsewhere/c': '644 c', 'in/a': '644 A' });
});

describe('nothing changes', () => {
  test.each<[string, Edits, Edits, string]>([
    ['both edit a line', { a: 'agent' }, { a: 'user' }, 'a'],
    ['both edit a binary file', { a: '\0agent' }, { a: '\0user' }, 'a'],
    ['the agent deletes what the user edits', { a: null }, { a: 'user' }, 'a'],
    ['the user deletes what the agent edits', { a: 'agent' }, { a: null }, 'a'],
    ['both add a file', { b: 'agent' }, { b: 'user' }, 'b'],
    ['a file meets a folder', { 'b/c': 'agent' }, { b: 'user' }, 'b'],
    ['an ignored file is in the way', { b: 'agent' }, { b: 'user', '.git/info/exclude': 'b' }, 'b'],
    ['an ignored folder is in the way', { b: 'agent' }, { 'b/c': 'user', '.git/info/exclude': 'b' }, 'b'],
  ])('when %s', async (_, agent, user, path) => {
    const { project, site } = await diverged({ a: 'a' }, { ...agent, other: 'other' }, user);
    const before = checkoutOf(project);
    expect(await applyWorktree(site, OWNER)).toMatchObject({ kind: 'conflict', conflicts: [{ path }] });
    expect(checkoutOf(project)).toEqual(before);

    const mine = filesOf(project.dir);
    expect((await applyWorktree(site, OWNER, { resolved: [path] })).kind).toBe('done');
    expect(filesOf(project.dir)).toEqual({ ...mine, other: '644 other' });
  });

  test.each(['--assume-unchanged', '--skip-worktree'])('when %s hides a conflicting edit', async (flag) => {
    const { project, site } = await diverged({ a: 'a' }, { a: 'agent' }, { a: 'user' });
    project.git('update-index', flag, 'a');
    expect((await applyWorktree(site, OWNER)).kind).toBe('conflict');
    expect(project.read('a')).toBe('user');
  });

  test('when an ignored link leads out of the checkout', async () => {
    const { project, site } = await diverged({}, { 'out/x': 'agent' }, { '.git/info/exclude': 'out' });
    fs.symlinkSync(project.home, project.path('out'));
    expect((await applyWorktree(site, OWNER)).kind).toBe('conflict');
    expect(fs.existsSync(join(project.home, 'x'))).toBe(false);
  });

  test('when a file has unsaved edits', async () => {
    const { project, site } = await diverged({ a: 'a' }, { a: 'agent', b: 'b' });
    const documents = {
      unsaved: (path: string) => (path === project.path('a') ? '' : undefined),
      replace: async () => false,
    };
    expect(await applyWorktree(site, OWNER, { documents })).toEqual({ kind: 'unsaved', files: ['a'] });
    expect(filesOf(project.dir)).toEqual({ a: '644 a' });
    await applyWorktree(site, OWNER);
    expect((await undoApply(site, OWNER, documents)).kind).toBe('unsaved');
  });

  test('when a write fails half way', async () => {
    const blocked = { [`z/.deputy-${process.pid}.tmp/x`]: '', '.git/info/exclude': '*.tmp' };
    const { project, site } = await diverged({ a: 'a', gone: 'x' }, { a: 'agent', gone: null, 'z/b': 'b' }, blocked);
    const before = checkoutOf(project);
    await expect(applyWorktree(site, OWNER)).rejects.toThrow('none was changed');
    expect(checkoutOf(project)).toEqual(before);
    await expect(undoApply(site, OWNER)).rejects.toThrow('nothing to undo');
  });

  test('when Undo would lose a later edit', async () => {
    const { project, site } = await diverged({ a: 'a', b: 'b' }, { a: 'A', b: 'B' });
    await applyWorktree(site, OWNER);
    project.write('b', 'B and more');
    expect(await undoApply(site, OWNER)).toEqual({ kind: 'conflict', conflicts: [{ path: 'b' }] });
    expect(filesOf(project.dir)).toEqual({ a: '644 A', b: '644 B and more' });
  });
});

test('a draft is applied only when it is finished and both sides are still the same', async () => {
  const { project, site } = await diverged(
    { a: lines() },
    { a: lines({ 1: 'agent', 9: 'also' }) },
    { a: lines({ 1: 'user' }) },
  );
  const apply = () => applyWorktree(site, OWNER, { drafted: ['a'] });
  const [first, record] = [await apply(), readRecord(site.workspace, OWNER)];
  assert(record && first.kind === 'conflict' && first.conflicts[0]);
  const draft = (await openDraft(site, record, first.conflicts[0])) ?? '';
  expect(project.read(draft)).toMatch(/^<<<<<<<.*user.*agent.*also/s);
  expect((await apply()).kind).toBe('conflict');

  // The merge editor puts the original line in the place of a conflict that nobody has resolved.
  project.write(draft, lines({ 9: 'also' }));
  expect((await apply()).kind).toBe('conflict');

  project.write({ [draft]: 'merged', a: lines({ 1: 'user', 5: 'later' }) });
  expect((await apply()).kind).toBe('conflict');
  project.write('a', lines({ 1: 'user' }));
  await apply();
  expect(project.read('a')).toBe('merged');
  await undoApply(site, OWNER);
  expect(project.read('a')).toBe(lines({ 1: 'user' }));
});

test('chosen files are applied and undone in steps', async () => {
  const { project, site } = await diverged({ old: lines() }, { old: null, new: lines(), 'src/a': 'a', b: 'b' });
  const names = (): string[] => Object.keys(filesOf(project.dir));
  await expect(applyWorktree(site, OWNER, { only: ['typo'] })).rejects.toThrow('"typo"');
  await applyWorktree(site, OWNER, { only: ['new', 'src'] });
  expect(names()).toEqual(['new', 'src/a']);
  expect(await applyWorktree(site, OWNER)).toEqual({ kind: 'done', files: ['b'] });
  await undoApply(site, OWNER);
  expect(names()).toEqual(['new', 'src/a']);
  await undoApply(site, OWNER);
  expect(names()).toEqual(['old']);
});

test("Undo leaves an empty folder that was the user's", async () => {
  const { project, site } = await diverged({}, { 'mine/new/a': 'a' });
  fs.mkdirSync(project.path('mine'));
  await applyWorktree(site, OWNER);
  await undoApply(site, OWNER);
  expect(fs.readdirSync(project.path('mine'))).toEqual([]);
});

test('work that went on after an Apply does not conflict with itself', async () => {
  const { project, site } = await diverged({ a: 'one' }, { a: 'two' });
  await applyWorktree(site, OWNER);
  await work(site, (cwd) => put(cwd, { a: 'three' }));
  await applyWorktree(site, OWNER);
  expect(project.read('a')).toBe('three');
});

test('work that the user threw out with git can be applied again', async () => {
  const { project, site } = await diverged({ a: 'one' }, { a: 'two' });
  await applyWorktree(site, OWNER);
  project.git('checkout', '.');
  await applyWorktree(site, OWNER);
  expect(project.read('a')).toBe('two');
});

test("the snapshot stays out of the user's history, and discarded work survives garbage collection", async () => {
  const project = makeProject({ a: 'a' }, { git: true });
  project.write('private', 'uncommitted');
  const site = siteOf(project);
  await work(site, (cwd) => put(cwd, { a: 'agent' }));
  await applyWorktree(site, OWNER);
  const ref = await discardWorktree(site, OWNER);
  project.git('gc', '--prune=now');
  expect(project.git('log', '--format=%s')).toBe('Start');
  expect(project.git('branch')).toBe('* main');
  expect(project.git('show', `${ref}:a`)).toBe('agent');
});
