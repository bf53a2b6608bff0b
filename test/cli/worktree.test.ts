import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkoutOf, lines } from '../core/worktrees/bench.ts';
import { byTurn, call, gate, type Script, taskText, together } from '../stand-in/server.ts';
import { useStandIn } from '../support/api.ts';
import { CLI, type CliResult, runCli, startCli } from '../support/cli.ts';
import { agentFile, makeProject, type Project } from '../support/project.ts';

const AGENTS = {
  '.claude/agents/fixer.md': agentFile('fixer', { isolation: 'worktree' }),
  '.claude/agents/plain.md': agentFile('plain'),
};
const write = (file_path: string, content: string) => call('Write', { file_path, content });
const EDITS = byTurn(
  call('Read', { file_path: 'a.txt' }),
  together(write('a.txt', lines({ 1: 'agent' })), write('새 파일.txt', 'new\n')),
  'Done.',
);
const RUN = ['--allowed-tools', 'Write', '--json'];

async function ran(agent: string, script: Script = EDITS) {
  const project = makeProject({ ...AGENTS, 'a.txt': lines() }, { git: true });
  project.write('mine.txt', 'uncommitted\n');
  const before = checkoutOf(project);
  const result = await runCli(project, ['run', 'Go.', '--agent', agent, ...RUN], { api: await useStandIn(script) });
  return { project, before, ...result.json<{ id: string; worktree: { path: string; branch: string } }>() };
}

const worktree = (project: Project, ...args: string[]): Promise<CliResult> => runCli(project, ['worktree', ...args]);

test('list, diff, apply, undo, discard and recover', async () => {
  const { project, before, id, worktree: made } = await ran('fixer');
  expect(checkoutOf(project)).toEqual(before);
  expect((await worktree(project, 'list', '--json')).json()).toMatchObject([
    { id, agent: 'fixer', status: 'kept', files: ['a.txt', '새 파일.txt'], path: made.path, branch: made.branch },
  ]);
  const { stdout: patch } = await worktree(project, 'diff', id);
  expect(patch).toContain('-line 1\n+agent\n');
  expect(patch).not.toContain('mine.txt');

  expect((await worktree(project, 'apply')).stdout).toContain('Applied 2 files');
  expect(project.read('a.txt')).toBe(lines({ 1: 'agent' }));
  await worktree(project, 'undo');
  await worktree(project, 'discard', id);
  expect(checkoutOf(project)).toEqual(before);
  expect((await worktree(project, 'list')).stdout).toBe('No worktree holds work.\n');
  expect(await worktree(project, 'apply', id)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('recover'),
  });

  await worktree(project, 'recover');
  await worktree(project, 'apply', id, '새 파일.txt');
  expect([project.read('a.txt'), project.read('새 파일.txt')]).toEqual([lines(), 'new\n']);
});

test('the work leaves as a branch that is named after the run', async () => {
  const { project, before } = await ran('fixer');
  expect((await worktree(project, 'branch')).stdout).toContain('Committed 2 files to the branch go:');
  expect((await worktree(project, 'branch', '-m', 'Fix a')).stdout).toContain('branch go-2:');
  expect(project.git('log', '--format=%s', 'go-2')).toBe('Fix a\nStart');
  expect(checkoutOf(project)).toEqual(before);
});

test.skipIf(process.platform !== 'linux').each(['fixer', 'plain'])(
  'the diff of %s hides nothing at a terminal',
  async (agent) => {
    const { project, id } = await ran(agent, byTurn(write('b.txt', 'evil()\u001b[2K\rgood()\u202e\n'), 'Done.'));
    const command = `"${process.execPath}" "${CLI}" worktree diff ${id}`;
    const screen = execFileSync('script', ['-qec', command, '/dev/null'], { cwd: project.dir, env: project.env });
    expect(String(screen)).toContain('+evil()\\u001b[2K\\u000dgood()\\u202e');
    expect(await worktree(project, 'diff', id)).toMatchObject({
      stdout: expect.stringContaining('evil()\u001b[2K\r'),
      stderr: expect.stringContaining('control characters'),
    });
  },
);

test.each(['Go.', '@plain Go.'])('--worktree isolates the conversation "%s"', async (prompt) => {
  const project = makeProject({ ...AGENTS, 'a.txt': lines() }, { git: true });
  const before = checkoutOf(project);
  const { stderr } = await runCli(project, ['run', prompt, '--worktree', ...RUN], { api: await useStandIn(EDITS) });
  expect(stderr).toContain('left changes in a worktree');
  expect(checkoutOf(project)).toEqual(before);
  expect((await worktree(project, 'apply')).stdout).toContain('Applied 2 files');
});

test("--worktree holds a command's own shell lines too, and starts no workflow outside it", async () => {
  const project = makeProject({ '.claude/commands/mark.md': 'Look: !`echo x > mark.txt`' }, { git: true });
  const before = checkoutOf(project);
  const api = await useStandIn(byTurn('Done.'));
  const run = (prompt: string) => runCli(project, ['run', prompt, '--worktree', '--trust', ...RUN], { api });
  expect((await run('/mark')).json()).toMatchObject({ worktree: { changedFiles: ['mark.txt'] } });
  expect(await run('/feature Add a cart')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('worktree') });
  expect(checkoutOf(project)).toEqual(before);
});

test('a conflict gives status 1 and changes nothing until it is resolved', async () => {
  const { project, id } = await ran('fixer');
  project.write('a.txt', lines({ 1: 'user' }));
  const before = checkoutOf(project);
  expect(await worktree(project, 'apply')).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('  a.txt') });
  expect(checkoutOf(project)).toEqual(before);
  expect((await worktree(project, 'apply', id, '--resolved', 'a.txt')).exitCode).toBe(0);
  expect([project.read('a.txt'), project.read('새 파일.txt')]).toEqual([lines({ 1: 'user' }), 'new\n']);
});

test('work is committed after a crash, and the run resumes with it', async () => {
  const project = makeProject(AGENTS, { git: true });
  const [written, crashed] = [gate(), gate()];
  const hang: Script = () => {
    written.open();
    return { text: 'Done.', until: crashed.opened };
  };
  const api = await useStandIn(byTurn(write('b.txt', 'b'), hang));
  const { child, result } = startCli(project, ['run', 'Go.', '--agent', 'fixer', ...RUN], { api });
  await written.opened;
  expect((await worktree(project, 'diff')).stdout).toContain('+b');
  expect((await worktree(project, 'discard')).stderr).toContain('still working');
  child.kill('SIGKILL');
  await result;
  crashed.open();

  const [row] = (await worktree(project, 'list', '--json')).json<[{ id: string; branch: string; path: string }]>();
  expect(project.git('show', `${row.branch}:b.txt`)).toBe('b');
  const resumed = await runCli(project, ['resume', row.id, ...RUN], { api });
  expect(resumed.json()).toMatchObject({ status: 'completed', worktree: { path: row.path } });
  expect(existsSync(join(row.path, 'b.txt'))).toBe(true);
});

test('several processes make worktrees at once, and none is guessed at afterwards', async () => {
  const project = makeProject(AGENTS, { git: true });
  const api = await useStandIn(byTurn((request) => write('b.txt', taskText(request)), 'Done.'));
  const runs = await Promise.all(
    ['1', '2', '3'].map((task) => runCli(project, ['run', task, '--agent', 'fixer', ...RUN], { api })),
  );
  expect(runs.map(({ exitCode }) => exitCode)).toEqual([0, 0, 0]);
  expect(await worktree(project, 'discard')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Name one'),
  });
  expect((await worktree(project, 'diff', '../x')).exitCode).toBe(2);
});

test('the edits of a run without a worktree are shown and reverted, unless the user has edited them', async () => {
  const { project, before, id } = await ran('plain');
  expect((await worktree(project, 'diff', id)).stdout).toMatch(/^-line 1\n\+agent$/m);
  project.write('a.txt', 'the user went on');
  expect(await worktree(project, 'revert', id)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('a.txt'),
  });
  expect([project.read('a.txt'), existsSync(project.path('새 파일.txt'))]).toEqual(['the user went on', false]);
  project.write('a.txt', lines({ 1: 'agent' }));
  expect((await worktree(project, 'revert', id)).exitCode).toBe(0);
  expect(checkoutOf(project)).toEqual(before);
});
