import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { assert, expect, test } from 'vitest';
import { applyWorktree, openDraft, patchOf, readRecord } from '../../../src/core/worktrees/index.ts';
import { carryChange } from '../../../src/core/worktrees/text-merge.ts';
import { makeProject, type Project } from '../../support/project.ts';
import { lines, OWNER, put, siteOf, work } from './bench.ts';

const replacing = (project: Project, file: string, from: string, to: string) => (cwd: string) =>
  put(cwd, { [file]: project.read(join(cwd, file)).replace(from, to) });

test('an unlocked git-crypt repository gets a worktree, a readable diff, merges and a draft', async () => {
  const project = makeProject({ '.gitattributes': '*.txt filter=git-crypt diff=git-crypt\n' }, { git: true });
  execFileSync('git-crypt', ['init'], { cwd: project.dir, env: project.env, stdio: 'ignore' });
  project.write({ 'a.txt': lines(), 'b.txt': lines() });
  project.git('add', '.');
  project.git('commit', '-m', 'Secrets');
  const site = siteOf(project);
  const { branch } = await work(site, (cwd) => {
    for (const file of ['a.txt', 'b.txt']) replacing(project, file, 'line 2', 'agent')(cwd);
  });
  const record = readRecord(site.workspace, OWNER);
  assert(record);
  expect(project.git('cat-file', 'blob', `${branch}:a.txt`)).toContain('GITCRYPT');
  expect(String(await patchOf(site, record, { form: 'plain' }))).toContain('-line 2\n+agent');

  project.write({ 'a.txt': lines({ 9: 'user' }), 'b.txt': lines({ 2: 'user' }) });
  const first = await applyWorktree(site, OWNER);
  assert(first.kind === 'conflict' && first.conflicts.length === 1 && first.conflicts[0]);
  const draft = (await openDraft(site, record, first.conflicts[0])) ?? '';
  expect(project.read(draft)).toMatch(/user\n=+\nagent/);
  project.write(draft, lines({ 2: 'both' }));
  await applyWorktree(site, OWNER, { drafted: ['b.txt'] });
  expect([project.read('a.txt'), project.read('b.txt')]).toEqual([
    lines({ 2: 'agent', 9: 'user' }),
    lines({ 2: 'both' }),
  ]);
});

test.each([
  ['LF under autocrlf', '', { 'core.autocrlf': 'true' }, lines()],
  ['CRLF under eol=lf', '* text eol=lf', {}, lines({}, '\r\n')],
  ['mixed line ends under text=auto', '* text=auto', {}, lines({ 5: 'dos\r', 7: 'dos\r' })],
  ['an id that git has not filled in', 'a ident', {}, lines({ 8: '$Id: by hand $' })],
  [
    'lines that a filter strips',
    'a filter=strip',
    { 'filter.strip.clean': 'sed /output/d' },
    lines({ 3: 'output 1', 9: 'output 2' }),
  ],
])("Apply changes only the agent's line in a file with %s", async (_, attributes, config, content) => {
  const project = makeProject({ '.gitattributes': attributes }, { git: true });
  for (const [key, value] of Object.entries(config)) project.git('config', key, String(value));
  project.write('a', content);
  project.git('add', 'a');
  project.git('commit', '-m', 'Add a');
  const site = siteOf({ ...project, workspace: { ...project.workspace, trustedFolders: [project.dir] } });
  await work(site, replacing(project, 'a', 'line 2', 'agent'));
  expect((await applyWorktree(site, OWNER)).kind).toBe('done');
  expect(project.read('a')).toBe(content.replace('line 2', 'agent'));
});

test('a renamed file keeps its line ends', async () => {
  const project = makeProject({ '.gitattributes': '* text eol=lf', a: lines({}, '\r\n') }, { git: true });
  const site = siteOf(project);
  await work(site, (cwd) => put(cwd, { a: null, b: lines({ 1: 'agent' }) }));
  await applyWorktree(site, OWNER);
  expect(project.read('b')).toBe(lines({ 1: 'agent' }, '\r\n'));
});

test('changes to different lines combine, and taking one back twice does no more than once', async () => {
  const fate = fc.constantFrom('keep', 'keep', 'keep', 'change', 'delete', 'add');
  const plans = fc.array(fc.tuple(fc.constantFrom('agent', 'user'), fate), { maxLength: 12 });
  const property = fc.property(plans, (plan) => {
    const version = (...by: string[]): Buffer => {
      const parts = plan.map(([who, what], n) => {
        const done = { keep: `${n}\n`, change: `${who} ${n}\n`, delete: '', add: `${n}\n${who} ${n}\n` };
        return `${by.includes(who) ? done[what] : done.keep}between ${n}\n`;
      });
      return Buffer.from(parts.join(''));
    };
    expect(carryChange(version(), version('agent'), version('user'))).toEqual(version('agent', 'user'));
    for (const now of [version('agent', 'user'), version('user')]) {
      expect(carryChange(version('agent'), version(), now)).toEqual(version('user'));
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 300 });
});
