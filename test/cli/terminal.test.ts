// The command line at a real terminal, which util-linux's `script` provides.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { allResults, byTurn, call, type StandIn, systemText } from '../stand-in/server.ts';
import { useStandIn } from '../support/api.ts';
import { CLI, runCli } from '../support/cli.ts';
import { agentFile, makeProject, type Project } from '../support/project.ts';

function atTerminal(project: Project, api: StandIn, args: string) {
  const command = `exec "${process.execPath}" "${CLI}" ${args}`;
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
  const answer = async (question: string | RegExp, keys: string) => {
    await vi.waitFor(() => expect(screen.slice(read)).toMatch(question), 30_000);
    read = screen.length;
    child.stdin.write(keys);
  };
  return {
    screen: () => screen,
    exitCode: once(child, 'close').then(([code]) => code),
    answer,
    /** Types at the conversation's prompt, once that has come after a text. */
    atPrompt: (after: string, keys: string) => answer(new RegExp(`${after}.*> `, 's'), keys),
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

const typedIn = (api: StandIn) => api.requests.map(({ messages }) => JSON.stringify(messages.at(-1)));

onLinux('with no prompt it holds a conversation, which can be taken up again', async () => {
  const project = makeProject({ '.claude/agents/poet.md': agentFile('poet') });
  const api = await useStandIn(
    byTurn('One.', call('Write', { file_path: 'a.txt', content: '' }), 'Two.', 'Three.', 'Four.'),
  );
  const terminal = atTerminal(project, api, 'run --agent poet');
  await terminal.answer('> ', 'dropped\u0003first\r');
  await terminal.atPrompt('completed', 'pasted\ry\r');
  await terminal.answer('Allow?', 'y\n');
  await terminal.atPrompt('completed', '/shpi\r');
  await terminal.atPrompt('There is no command', '/agents\r');
  await terminal.atPrompt('Does the work of poet', 'a\\\r');
  await terminal.answer(/a\\.*\n.* {2}/s, 'b\r');
  await terminal.atPrompt('completed', '/exit\r');
  expect(await terminal.exitCode).toBe(0);
  expect(terminal.screen()).toMatch(/One\..*Two\..*Three\./s);
  expect(systemText(api.requests[0])).toContain('You are poet.');
  expect(typedIn(api)).toEqual(
    ['"first"', '"pasted\\ny"', 'tool_result', '"a\\nb"'].map((text) => expect.stringContaining(text)),
  );

  const again = atTerminal(project, api, `resume ${/deputy resume (\w+)/.exec(terminal.screen())?.[1]}`);
  await again.answer('> ', 'more\r');
  await again.atPrompt('completed', '/new\r');
  await again.atPrompt('Come back', 'afresh\r');
  await again.atPrompt('completed', '/exit\r');
  expect([await again.exitCode, again.screen()]).toEqual([0, expect.stringMatching(/Four\..*One\./s)]);
  expect(systemText(api.requests.at(-1))).toContain('You are poet.');
});

onLinux('in a conversation, Ctrl+C stops only the answer, an empty line goes on, and Ctrl+D leaves', async () => {
  const project = makeProject({
    '.claude/agents/poet.md': agentFile('poet', { initialPrompt: 'Begin.', maxTurns: 1 }),
  });
  const api = await useStandIn(
    byTurn(call('Glob', { pattern: '*' }), call('Bash', { command: 'node x' }), 'Still here.'),
  );
  const terminal = atTerminal(project, api, 'run --agent poet');
  await terminal.atPrompt('an empty line goes on', '\r');
  await terminal.answer('Allow?', '\u0003');
  await terminal.atPrompt('cancelled', 'Hello?\r');
  await terminal.atPrompt('Still here.', '\u0004');
  expect(await terminal.exitCode).toBe(0);
});
