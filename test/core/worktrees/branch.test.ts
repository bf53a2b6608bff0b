import { expect, test } from 'vitest';
import { commitToBranch, discardWorktree } from '../../../src/core/worktrees/index.ts';
import { makeProject } from '../../support/project.ts';
import { checkoutOf, enter, lines, OWNER, put, siteOf, work } from './bench.ts';

const BRANCH = { name: 'fix', message: 'Fix it' };

function dirty() {
  const project = makeProject({ a: lines() }, { git: true });
  project.write({ a: lines({ 9: 'PRIVATE' }), draft: 'PRIVATE' });
  return { project, site: siteOf(project) };
}

test("the branch is one commit by the user, with the agent's lines and none of theirs", async () => {
  const { project, site } = dirty();
  const before = checkoutOf(project);
  await work(site, (cwd) => put(cwd, { a: lines({ 1: 'agent', 9: 'PRIVATE' }), b: 'new' }));
  expect(await commitToBranch(site, OWNER, BRANCH)).toEqual(['a', 'b']);
  await discardWorktree(site, OWNER);
  expect(project.git('log', '--format=%an %s', 'fix')).toBe('Test Fix it\nTest Start');
  expect(project.git('show', 'fix:a')).toBe(lines({ 1: 'agent' }).trim());
  expect(project.git('log', '-p', 'fix')).not.toContain('PRIVATE');
  expect(checkoutOf(project)).toEqual(before);
});

test("a child's branch has neither snapshot below it", async () => {
  const { project, site } = dirty();
  const parent = await enter(site);
  put(parent.cwd, { parent: 'p' });
  project.git('-C', parent.cwd, 'add', '.');
  project.git('-C', parent.cwd, 'commit', '-m', 'By the parent');
  const child = await enter(site, `${OWNER}-1`, parent.cwd);
  put(child.cwd, { child: 'c' });
  await child.leave();
  await commitToBranch(site, `${OWNER}-1`, BRANCH);
  expect([project.git('rev-parse', 'fix^'), project.git('ls-tree', '--name-only', 'fix')]).toEqual([
    project.git('rev-parse', 'main'),
    'a\nchild',
  ]);
});

test('work on uncommitted lines waits until the user has committed them', async () => {
  const { project, site } = dirty();
  await work(site, (cwd) => put(cwd, { draft: 'PRIVATE, and more' }));
  await expect(commitToBranch(site, OWNER, BRANCH)).rejects.toThrow('uncommitted changes in draft');
  project.git('add', 'draft');
  project.git('commit', '-m', 'Publish the draft');
  expect(await commitToBranch(site, OWNER, BRANCH)).toEqual(['draft']);
  expect(project.git('show', 'fix:a')).toBe(lines().trim());
});

test('no branch is overwritten, and no name is taken for an option', async () => {
  const { project, site } = dirty();
  await work(site, (cwd) => put(cwd, { b: 'new' }));
  for (const name of ['main', '-D', 'a b', '', 'deputy/x', 'HEAD']) {
    await expect(commitToBranch(site, OWNER, { ...BRANCH, name })).rejects.toThrow(/exists|cannot name/);
  }
  expect(project.git('log', '--format=%s')).toBe('Start');
});
