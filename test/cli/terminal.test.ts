// The command line at a real terminal, which util-linux's `script` provides.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { allResults, byTurn, call, type StandIn } from '../stand-in/server.ts';
import { useStandIn } from '../support/api.ts';
import { CLI, runCli } from '../support/cli.ts';
import { makeProject, type Project } from '../support/project.ts';

function atTerminal(project: Project, api: StandIn, args: string) {
  const command = `"${process.execPath}" "${CLI}" ${args}`;
  const child = spawn('script', ['-qec', command, '/dev/null'], {
    cwd: project.dir,
    env: { ...project.env, ...api.env },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  let screen = '';
  let read = 0;
  child.stdout.on('data', (text) => {
    screen += text;
  });
  return {
    screen: () => screen,
    exitCode: once(child, 'close').then(([code]) => code),
    async answer(question: string, keys: string) {
      await vi.waitFor(() => expect(screen.slice(read)).toContain(question), 30_000);
      read = screen.length;
      child.stdin.write(keys);
    },
  };
}

const onLinux = test.skipIf(process.platform !== 'linux');

onLinux('a prompt shows the whole command with nothing hidden, and takes each kind of answer', async () => {
  const project = makeProject();
  const write = (name: string) => call('Write', { file_path: name, content: 'new\n' });
  const question = { question: 'Which?', options: [{ label: 'Tea' }, { label: 'Coffee' }] };
  const api = await useStandIn(
    byTurn(
      call('Bash', { command: 'node evil.js # \u001b[2K\rls' }),
      write('a.txt'),
      write('b.txt'),
      call('AskUserQuestion', { questions: [question] }),
      'Done.',
    ),
  );
  const terminal = atTerminal(project, api, 'run Go');
  await terminal.answer('Allow?', 'Not that script\n');
  await terminal.answer('Allow?', 'c\n');
  await terminal.answer('your own words', '2\n');
  expect(await terminal.exitCode).toBe(0);
  expect(terminal.screen()).toContain('node evil.js # \\u001b[2K\\u000dls');
  expect(terminal.screen()).toContain('+new');
  expect(allResults(api.requests.at(-1)!).map(({ text }) => text)).toEqual([
    expect.stringContaining('Not that script'),
    'Created a.txt.',
    'Created b.txt.',
    'Which?\nCoffee',
  ]);
});

onLinux('Ctrl+C at a prompt stops the run and allows nothing', async () => {
  const project = makeProject();
  const api = await useStandIn(() => call('Write', { file_path: 'a.txt', content: '' }));
  const terminal = atTerminal(project, api, 'run Go');
  await terminal.answer('Allow?', '\u0003');
  expect(await terminal.exitCode).toBe(130);
  expect(existsSync(project.path('a.txt'))).toBe(false);
});

onLinux('a yes to a project is remembered', async () => {
  const project = makeProject({ '.claude/settings.json': { permissions: { allow: ['Bash(npm test)'] } } });
  const api = await useStandIn(() => 'Done.');
  const terminal = atTerminal(project, api, 'run Go');
  await terminal.answer('Trust it', 'y\n');
  expect(await terminal.exitCode).toBe(0);
  expect((await runCli(project, ['run', 'Go'], { api })).exitCode).toBe(0);
});
