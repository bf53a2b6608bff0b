import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { listEdits, patchOfEdits, revertEdits } from '../../../src/core/worktrees/edits.ts';
import { byTurn, call, type Script } from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject, type Project } from '../../support/project.ts';
import { bash, play, read, write } from '../approval/play.ts';
import { filesOf, lines } from './bench.ts';

function projectOf(git = true): Project {
  const files = {
    '.claude/agents/helper.md': agentFile('helper'),
    'a.txt': lines(),
    'old/run.sh': '#!/bin/sh\n',
    '.gitignore': '*.log',
  };
  return makeProject(files, { git, overrides: { allow: ['Edit', 'Write', 'Bash'] } });
}

const edit = (old_string: string, new_string: string) => call('Edit', { file_path: 'a.txt', old_string, new_string });

test.each([true, false])('what commands write, move and delete is shown and reverted (git: %s)', async (git) => {
  const project = projectOf(git);
  project.write({ 'mine.txt': 'uncommitted', 'x.log': 'ignored' });
  mkdirSync(project.path('empty'));
  const before = filesOf(project.dir);
  const commands = [
    'echo x > b.txt',
    'echo more >> x.log',
    'sed -i s/line/row/ a.txt',
    'mv mine.txt moved.txt',
    'rm -r old',
  ];
  const { id } = await play(project, [...commands.map(bash), write('empty/new/deep/c.txt')]);
  expect(await patchOfEdits(project.workspace, id, listEdits(project.workspace, id))).toMatch(
    /\+x\n.*a\/mine.txt\n\+\+\+ \/dev\/null/s,
  );
  expect(revertEdits(project.workspace, id).left).toEqual([]);
  expect(filesOf(project.dir)).toEqual(before);
  expect(readdirSync(project.path('empty'))).toEqual([]);
  expect(revertEdits(project.workspace, id)).toEqual({ reverted: [], left: [] });
});

test.each([true, false])(
  'what changed while a program ran is named, and reverted only on request (git: %s)',
  async (git) => {
    const project = projectOf(git);
    project.write(
      'tool.sh',
      'echo made > made.txt; echo more >> a.txt; touch go.log; until [ -e mine.txt ]; do sleep 0.05; done',
    );
    const playing = play(project, [bash('sh tool.sh')]);
    await vi.waitFor(() => expect(existsSync(project.path('go.log'))).toBe(true), 30_000);
    project.write('mine.txt', 'saved by the user meanwhile');
    const { id } = await playing;
    const paths = ['a.txt', 'made.txt', 'mine.txt'].map((name) => project.path(name));
    const { reverted, left } = revertEdits(project.workspace, id);
    expect([reverted, left.map(({ path, why }) => `${why} ${path}`).sort()]).toEqual([
      [],
      paths.map((path) => `unnamed ${path}`),
    ]);
    revertEdits(project.workspace, id, { unnamed: paths.slice(0, 2) });
    expect([project.read('a.txt'), ...paths.map(existsSync)]).toEqual([lines(), true, false, true]);
  },
);

test('a command that also commits, and one in the background, are covered', async () => {
  const project = projectOf();
  project.write('tool.sh', 'echo more >> a.txt; git commit -qam Done');
  const job = call('Bash', { command: 'sleep 0.2; echo x > job.txt; sleep 60', run_in_background: true });
  const { id } = await play(project, [bash('sh tool.sh'), job, bash('until [ -s job.txt ]; do sleep 0.05; done')]);
  revertEdits(project.workspace, id, { unnamed: ['a.txt', 'job.txt'].map((name) => project.path(name)) });
  expect([project.read('a.txt'), existsSync(project.path('job.txt'))]).toEqual([lines(), false]);
});

test("only the agent's lines go, whatever the user wrote between and after its edits", async () => {
  const project = projectOf();
  const userEdits: Script = () => {
    project.write('a.txt', lines({ 2: 'first', 5: 'user' }));
    return read('a.txt');
  };
  const { launch } = await useEngine(
    project,
    byTurn(edit('line 2', 'first'), userEdits, edit('line 8', 'second'), 'Done.'),
  );
  const { id } = await launch('helper');
  const patch = await patchOfEdits(project.workspace, id, listEdits(project.workspace, id));
  expect(patch.match(/^\+\w+/gm)).toEqual(['+first', '+second']);
  project.write('a.txt', lines({ 2: 'first', 5: 'user', 8: 'second', 9: 'later' }));
  expect(revertEdits(project.workspace, id)).toEqual({ reverted: [project.path('a.txt')], left: [] });
  expect(project.read('a.txt')).toBe(lines({ 5: 'user', 9: 'later' }));
});

test('a file with unsaved edits, or too large to record, is left with its own reason', async () => {
  const project = projectOf();
  project.write('big', Buffer.alloc(11 * 2 ** 20));
  const { id } = await play(project, [edit('line 2', 'agent'), bash('echo x >> big')]);
  const documents = { unsaved: () => 'typing', replace: async () => false };
  expect(revertEdits(project.workspace, id, { documents })).toEqual({
    reverted: [],
    left: [
      { path: project.path('big'), why: 'unrecorded' },
      { path: project.path('a.txt'), why: 'unsaved' },
    ],
  });
});
