import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readConfig } from '../../../src/core/config/config.ts';
import { applyWorktree } from '../../../src/core/worktrees/apply.ts';
import { listChanges, listUnversioned } from '../../../src/core/worktrees/changes.ts';
import { describeChanges } from '../../../src/core/worktrees/describe.ts';
import { discardWorktree, recoverWorktree } from '../../../src/core/worktrees/discard.ts';
import { listWorktrees } from '../../../src/core/worktrees/find.ts';
import { saveRecord } from '../../../src/core/worktrees/records.ts';
import { makeProject, type Project } from '../../support/project.ts';
import { checkoutOf, enter, filesOf, OWNER, put, siteOf, work } from './bench.ts';

const repository = (files = {}): Project => makeProject({ 'a.txt': 'a\n', ...files }, { git: true });
const settings = (worktree: object): object => ({ '.claude/settings.json': { worktree } });

describe('the start', () => {
  test('is the present state, and leaves the index, stash, HEAD and status alone', async () => {
    const project = repository({ 'gone.txt': 'x', 'hidden.txt': 'old', '.gitignore': '*.log\n' });
    project.write('a.txt', 'stashed');
    project.git('stash');
    project.write('a.txt', 'staged');
    project.git('add', 'a.txt');
    project.git('update-index', '--assume-unchanged', 'hidden.txt');
    put(project.dir, {
      'a.txt': 'unstaged',
      'new 파일.txt': 'new',
      'gone.txt': null,
      'hidden.txt': 'new',
      'x.log': '',
    });
    const before = checkoutOf(project);

    const { cwd, leave } = await enter(siteOf(project));
    const { 'x.log': _ignored, ...expected } = filesOf(project.dir);
    expect(filesOf(cwd)).toEqual(expected);
    expect(checkoutOf(project)).toEqual(before);

    expect((await leave()).changedFiles).toEqual([]);
    expect(fs.existsSync(cwd)).toBe(false);
    expect(project.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main\nrefs/stash');
    expect(checkoutOf(project)).toEqual(before);
  });

  test('needs no identity, branch or signing key, and runs no hooks', async () => {
    const project = repository();
    project.git('checkout', '--detach');
    project.write(join(project.home, '.gitconfig'), '[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n');
    for (const hook of ['pre-commit', 'post-checkout', 'reference-transaction']) {
      project.write(`.git/hooks/${hook}`, '#!/bin/sh\nexit 1\n');
    }
    project.write('mine.txt', 'mine');
    const state = await work(siteOf(project), (cwd) => put(cwd, { 'b.txt': 'b' }));
    expect(project.git('show', `${state.branch}:b.txt`)).toBe('b');
    expect(describeChanges(state)).toContain(`- b.txt\nThe user's checkout is unchanged`);
  });

  test('ignores the variables that git sets for a hook', async () => {
    const project = repository();
    const { env, ...workspace } = project.workspace;
    const bound = { ...env, GIT_DIR: project.path('.git'), GIT_INDEX_FILE: project.path('.git/index') };
    const before = checkoutOf(project);
    const site = siteOf({ ...project, workspace: { ...workspace, env: bound } });
    expect((await work(site, (cwd) => put(cwd, { 'b.txt': 'b' }))).changedFiles).toEqual(['b.txt']);
    expect(checkoutOf(project)).toEqual(before);
  });

  test.each(['head', 'fresh', 'main'])('is a commit when baseRef is %s', async (baseRef) => {
    const project = repository(settings({ baseRef }));
    project.write('a.txt', 'uncommitted');
    const { cwd } = await enter(siteOf(project));
    expect(project.read(join(cwd, 'a.txt'))).toBe('a\n');
  });

  test("of a child with its own worktree is its parent's present state", async () => {
    const project = repository({
      '.gitignore': 'deps/\n',
      'deps/x': 'x',
      ...settings({ symlinkDirectories: ['deps'] }),
    });
    const site = siteOf(project);
    const parent = await enter(site);
    put(parent.cwd, { 'parent.txt': 'p' });
    const child = await enter(site, `${OWNER}-1`, parent.cwd);
    put(child.cwd, { 'child.txt': project.read(join(child.cwd, 'parent.txt')) });
    expect((await child.leave()).changedFiles).toEqual(['child.txt']);
  });

  test('stores no uncommitted secret or denied file in git, even if it is copied in and edited', async () => {
    const project = repository({
      'tracked/.env': 'committed',
      '.worktreeinclude': '.env.local',
      '.claude/settings.json': { permissions: { deny: ['Read(private/**)'] } },
    });
    const secrets = ['.env', '.env.local', 'tracked/.env', 'deep/[id].pem', 'private/notes'];
    for (const path of secrets) project.write(path, 'MARZIPAN');
    const before = filesOf(project.dir);
    const site = siteOf(project);
    const state = await work(site, (cwd) => {
      expect(secrets.map((path) => filesOf(cwd)[path])).toEqual([
        undefined,
        '644 MARZIPAN',
        '644 committed',
        undefined,
        undefined,
      ]);
      put(cwd, { 'a.txt': 'agent', '.env.local': 'MARZIPAN, edited' });
    });
    expect(state.changedFiles).toEqual(['a.txt', '.env.local']);
    expect(project.git('cat-file', '--batch', '--batch-all-objects')).not.toContain('MARZIPAN');
    await applyWorktree(site, OWNER);
    await discardWorktree(site, OWNER);
    expect(project.git('cat-file', '--batch', '--batch-all-objects')).not.toContain('MARZIPAN');
    expect(filesOf(project.dir)).toEqual({ ...before, 'a.txt': '644 agent' });
  });

  test('passes over an inner repository with no commit', async () => {
    const project = repository();
    project.git('init', 'inner');
    project.write({ 'inner/x': 'x', 'z.txt': 'z' });
    expect(Object.keys(filesOf((await enter(siteOf(project))).cwd))).toEqual(['a.txt', 'z.txt']);
  });
});

describe('no worktree is made', () => {
  test('for a run that was stopped while it waited', async () => {
    const project = repository();
    const stopped = { ...siteOf(project), signal: AbortSignal.abort(new Error('Stopped')) };
    await expect(enter(stopped)).rejects.toThrow('Stopped');
    expect(project.git('branch')).toBe('* main');
  });

  test('without a repository or a commit', async () => {
    const project = makeProject({ 'a.txt': 'a' });
    await expect(enter(siteOf(project))).rejects.toThrow('needs a git repository');
    project.git('init');
    await expect(enter(siteOf(project))).rejects.toThrow('needs a commit');
  });

  test('for a folder that its repository ignores', async () => {
    const project = repository({ '.gitignore': 'sub\n', 'sub/x': 'x' });
    await expect(enter(siteOf(project, 'sub'))).rejects.toThrow('ignores this folder');
  });

  test("over the user's own branch", async () => {
    const project = repository();
    project.git('branch', `deputy/${OWNER}`);
    await expect(enter(siteOf(project))).rejects.toThrow('in the way');
    expect(project.git('branch')).toContain(OWNER);
  });

  test('with more than a gigabyte of untracked files', async () => {
    const project = repository();
    project.write('huge', '');
    fs.truncateSync(project.path('huge'), 2 ** 30 + 1);
    await expect(enter(siteOf(project))).rejects.toThrow('1 GB');
  });

  test.each([
    [{ baseRef: 'nowhere' }, 'names no commit'],
    [{ symlinkDirectories: ['../home'] }, 'outside the repository'],
  ])('with the settings %j, and nothing is left behind', async (worktree, reason) => {
    const project = repository(settings(worktree));
    await expect(enter(siteOf(project))).rejects.toThrow(reason);
    expect(listWorktrees(project.workspace)).toEqual([]);
    expect(project.git('branch')).toBe('* main');
    expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
  });
});

describe('the end', () => {
  test('unlinks links and never follows them', async () => {
    const project = repository({
      '.gitignore': 'node_modules/\n.env\n.cache\n',
      '.worktreeinclude': '\uFEFF.env\r\nnode_modules/\r\n',
      '.env': 'KEY=1',
      'node_modules/dep/index.js': 'dep',
      ...settings({ symlinkDirectories: ['node_modules/', 'missing'] }),
    });
    const before = checkoutOf(project);
    const state = await work(siteOf(project), (cwd) => {
      expect(filesOf(cwd)).toMatchObject({ '.env': '644 KEY=1', node_modules: `-> ${project.path('node_modules')}` });
      fs.symlinkSync(project.dir, join(cwd, '.cache'));
    });
    expect(state.changedFiles).toEqual([]);
    expect(fs.existsSync(state.path)).toBe(false);
    expect(checkoutOf(project)).toEqual(before);
  });

  test("never takes a copied file for the agent's work", async () => {
    const project = repository({ '.gitignore': '.env', '.worktreeinclude': '.env', '.env': 'KEY=1' });
    const state = await work(siteOf(project), (cwd) => put(cwd, { '.gitignore': '' }));
    expect(state.changedFiles).toEqual(['.gitignore']);
  });

  test('waits for the last user', async () => {
    const site = siteOf(repository());
    const [parent, child] = await Promise.all([enter(site), enter(site)]);
    expect((await parent.leave()).changedFiles).toBeUndefined();
    await parent.leave();
    await expect(discardWorktree(site, OWNER)).rejects.toThrow('still working');
    put(child.cwd, { 'late.txt': 'late' });
    expect((await child.leave()).changedFiles).toEqual(['late.txt']);
  });

  test('keeps work in files that git ignores, also through a discard, but not caches', async () => {
    const project = repository({
      '.gitignore': 'notes/\n.env\n__pycache__\n',
      '.worktreeinclude': '.env',
      '.env': '1',
    });
    const site = siteOf(project);
    expect((await work(site, (cwd) => put(cwd, { '__pycache__/a.pyc': '' }))).changedFiles).toEqual([]);
    const state = await work(site, (cwd) => put(cwd, { 'notes/plan.md': 'plan', '.env': 'edited' }));
    expect(state.changedFiles).toEqual(['.env', 'notes/plan.md']);
    const files = filesOf(state.path);
    await discardWorktree(site, OWNER);
    expect(fs.existsSync(state.path)).toBe(false);
    await recoverWorktree(site, readConfig(site.workspace).settings(), OWNER);
    expect(filesOf(state.path)).toEqual(files);
  });

  test('keeps commits, wherever the agent left HEAD', async () => {
    const project = repository();
    const state = await work(siteOf(project), (cwd) => {
      put(cwd, { 'first.txt': '1' });
      project.git('-C', cwd, 'add', '.');
      project.git('-C', cwd, 'commit', '-m', 'On the branch');
      project.git('-C', cwd, 'checkout', '--detach', 'HEAD~');
      put(cwd, { 'second.txt': '2' });
    });
    expect(project.git('log', '--format=%s', state.branch)).toContain('On the branch');
    expect(project.git('show', `${state.branch}:second.txt`)).toBe('2');
    expect(project.git('-C', state.path, 'status', '--porcelain')).toBe('');
  });

  test('keeps a folder whose link to git the agent deleted', async () => {
    const project = repository();
    const state = await work(siteOf(project), (cwd) => put(cwd, { '.git': null, 'b.txt': 'b' }));
    expect(project.read(join(state.path, 'b.txt'))).toBe('b');
    expect(state.changedFiles).not.toEqual([]);
  });
});

test('a resumed run goes on at the same path, with its work, even if the folder was deleted', async () => {
  const project = repository();
  const site = siteOf(project);
  const { path } = await work(site, () => {});
  expect((await work(site, (cwd) => put(cwd, { 'b.txt': 'b' }))).path).toBe(path);
  project.git('worktree', 'add', join(project.scratch, 'unplugged'));
  for (const folder of [path, join(project.scratch, 'unplugged')]) fs.rmSync(folder, { recursive: true });
  expect(await work(site, (cwd) => put(cwd, { 'c.txt': 'c' }))).toMatchObject({
    path,
    changedFiles: ['b.txt', 'c.txt'],
  });
  expect(project.git('worktree', 'list')).toContain('unplugged');
});

test('a worktree that Deputy 0.1 left half made is made again, and one that the user locked is kept', async () => {
  const project = repository({ 'b.txt': 'b\n' });
  const site = siteOf(project);
  const path = join(project.scratch, OWNER);
  const branch = `deputy/${OWNER}`;
  // What git has done when it is killed between the two files.
  project.git('worktree', 'add', '--no-checkout', '--lock', '--reason', 'initializing', '-b', branch, path);
  put(path, { 'a.txt': 'a\n' });
  const place = { ownerId: OWNER, repository: project.dir, path, branch, base: project.git('rev-parse', 'HEAD') };
  saveRecord(site.workspace, { ...place, links: [], copies: {}, discarded: false, applies: [], createdAt: 0 });
  expect(await work(site, (cwd) => put(cwd, { 'c.txt': 'c' }))).toMatchObject({ changedFiles: ['c.txt'] });

  project.git('worktree', 'lock', path);
  put(path, { 'mine.txt': 'not committed' });
  expect(await work(site, () => {})).toMatchObject({ changedFiles: ['c.txt', 'mine.txt'] });
});

test('a submodule is filled, and work in it is kept and never applied', async () => {
  const project = repository();
  project.git('-c', 'protocol.file.allow=always', 'submodule', 'add', repository({ 'lib.js': 'lib' }).dir, 'my lib');
  project.git('commit', '-m', 'Add a submodule');
  const site = siteOf(project);
  const before = checkoutOf(project);
  const idle = await work(site, (cwd) => expect(project.read(join(cwd, 'my lib/lib.js'))).toBe('lib'));
  expect([idle.changedFiles, fs.existsSync(idle.path)]).toEqual([[], false]);
  expect(checkoutOf(project)).toEqual(before);

  const { path } = await work(site, (cwd) => put(cwd, { 'my lib/lib.js': 'changed', 'a.txt': 'new' }));
  await discardWorktree(site, OWNER);
  const record = await recoverWorktree(site, readConfig(site.workspace).settings(), OWNER);
  expect(project.read(join(path, 'my lib/lib.js'))).toBe('changed');
  expect(await listUnversioned(site, record)).toEqual(['my lib']);
  expect((await listChanges(site, record)).map((change) => change.path)).toEqual(['a.txt']);
  await applyWorktree(site, OWNER);
  expect([project.read('a.txt'), project.read('my lib/lib.js')]).toEqual(['new', 'lib']);
});

test('a record from a newer Deputy is refused, and hides no other', async () => {
  const project = repository();
  const site = siteOf(project);
  await work(site, (cwd) => put(cwd, { 'b.txt': 'b' }));
  project.write(join(project.workspace.projectStore, 'worktrees/bbbbbbbbbb.json'), { version: 2 });
  await expect(enter(site, 'bbbbbbbbbb')).rejects.toThrow('newer Deputy');
  expect(listWorktrees(project.workspace)).toHaveLength(1);
});
