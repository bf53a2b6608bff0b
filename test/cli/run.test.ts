import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import {
  byTurn,
  call,
  delegate,
  gate,
  httpError,
  KEY,
  lastResults,
  refusal,
  systemText,
  taskText,
} from '../stand-in/server.ts';
import { useStandIn } from '../support/api.ts';
import { runCli, startCli } from '../support/cli.ts';
import { agentFile, makeProject } from '../support/project.ts';

const team = () =>
  makeProject({ '.claude/agents/worker.md': agentFile('worker', { tools: 'Read, Bash' }), 'a.txt': 'alpha\n' });
const read = call('Read', { file_path: 'a.txt' });

test('run prints the result, and runs and show find it again', async () => {
  const project = team();
  const api = await useStandIn((request) =>
    (taskText(request) === 'Go' ? byTurn(delegate('worker', 'Look'), 'All done.') : byTurn(read, 'Seen.'))(request),
  );
  const plain = await runCli(project, ['run', '-'], { api, input: 'Go' });
  expect(plain).toMatchObject({
    exitCode: 0,
    stdout: 'All done.\n',
    stderr: expect.stringContaining('worker #1: Read a.txt'),
  });
  const json = (await runCli(project, ['run', 'Go', '--json'], { api })).json<{ id: string }>();
  const shape = {
    status: 'completed',
    model: 'claude-sonnet-5-6',
    costUsd: expect.any(Number),
    usage: expect.any(Object),
  };
  expect(json).toMatchObject({
    ...shape,
    agent: 'main',
    result: 'All done.',
    children: [{ ...shape, agent: 'worker', result: 'Seen.', children: [] }],
  });
  expect((await runCli(project, ['runs', '--json'])).json()).toEqual([json, expect.any(Object)]);
  expect((await runCli(project, ['show', `${json.id}-1`])).stdout).toMatch(
    /Look[^]*> Read a.txt[^]*alpha[^]*Seen\.[^]*completed/,
  );
});

test('a resumed conversation keeps its own agents and its deny rules', async () => {
  const project = team();
  const api = await useStandIn(byTurn('Hello.', read, 'Done.'));
  const agents = JSON.stringify({ guest: { description: 'Visits', prompt: 'You are a guest.' } });
  const { id } = (
    await runCli(
      project,
      ['run', 'Hi', '--agents', agents, '--agent', 'guest', '--disallowed-tools', 'Read(a.txt)', '--json'],
      { api },
    )
  ).json<{ id: string }>();
  expect((await runCli(project, ['resume', id, 'Read it'], { api })).exitCode).toBe(0);
  expect(systemText(api.requests[2]!)).toContain('You are a guest.');
  expect(lastResults(api.requests[2]!)).toMatchObject([{ isError: true }]);
});

test("a conversation that began without the project's configuration resumes without it", async () => {
  const project = team();
  project.write('.claude/settings.json', { hooks: { Stop: [{ hooks: [{ type: 'command', command: 'touch ran' }] }] } });
  const api = await useStandIn(() => 'Done.');
  const { id } = (await runCli(project, ['run', 'Hi', '--no-project-config', '--json'], { api })).json<{
    id: string;
  }>();
  expect((await runCli(project, ['resume', id, 'More'], { api })).exitCode).toBe(0);
  expect(readdirSync(project.dir)).not.toContain('ran');
});

test('exit statuses tell partial, paused and failed from completed', async () => {
  const project = team();
  const api = await useStandIn(byTurn(read, 'Done.'));
  expect((await runCli(project, ['run', 'Go', '--max-turns', '1'], { api })).exitCode).toBe(3);
  const paused = await runCli(project, ['run', 'Go', '--max-budget-usd', '0.001', '--json'], { api });
  expect(paused).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('--max-budget-usd') });
  expect(
    (await runCli(project, ['resume', paused.json<{ id: string }>().id, '--max-budget-usd', '1'], { api })).stdout,
  ).toBe('Done.\n');
  api.script = () => refusal('no');
  expect((await runCli(project, ['run', 'Go'], { api })).exitCode).toBe(1);
});

test("the advice for an agent's own budget works", async () => {
  const project = makeProject({ '.claude/agents/worker.md': agentFile('worker', { deputy: { maxBudgetUsd: 0.001 } }) });
  const api = await useStandIn(() => 'Done.');
  const { stderr } = await runCli(project, ['run', '@worker Go'], { api });
  const advice = /deputy (resume .*) NEW_TOTAL/.exec(stderr)![1]!.split(' ');
  expect(await runCli(project, [...advice, '1'], { api })).toMatchObject({ exitCode: 0, stdout: 'Done.\n' });
});

test.for([
  [['run'], {}, 'empty'],
  [['run', 'Go', '--max-turns', '0'], {}, 'whole number'],
  [['run', 'Go', '--permission-mode', 'yolo'], {}, 'acceptEdits'],
  [['run', 'Go', '--agent', 'wroker'], {}, 'worker'],
  [['resume', 'nothing'], {}, 'deputy runs'],
  [['run', 'Go'], { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined }, 'Set ANTHROPIC_API_KEY'],
  [['run', 'Go'], { ANTHROPIC_API_KEY: 'sk-wrong' }, 'refused the API key'],
  [['run', 'Go'], { ANTHROPIC_API_KEY: 'sk-“curly”' }, 'character that no key has'],
  [['run', 'Go'], { ANTHROPIC_BASE_URL: 'localhost:11434' }, 'must start with http'],
  [['run', 'Go', '--model', 'gpt-9'], {}, 'no model "gpt-9"'],
] as const)('%j is wrong usage or set-up', async ([args, env, message]) => {
  const api = await useStandIn(() => 'Done.');
  expect(await runCli(team(), args, { api, env })).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('an unreachable server is named at once', async () => {
  const api = await useStandIn(() => 'Done.');
  await api.close();
  expect(await runCli(team(), ['run', 'Go'], { api })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(`Cannot reach ${api.url}`),
  });
});

test('a local server needs no key, takes a mapped alias, and gets no caching or thinking', async () => {
  const api = await useStandIn(byTurn(read, 'Done.'), { local: true, models: ['qwen'] });
  const env = { ANTHROPIC_BASE_URL: `${api.url}/v1/`, ANTHROPIC_DEFAULT_SONNET_MODEL: 'qwen' };
  expect((await runCli(team(), ['run', 'Go', '--json'], { api, env })).json()).toMatchObject({
    status: 'completed',
    model: 'qwen',
    costUsd: null,
  });
  expect(api.exchanges[0]!.headers.authorization).toBeUndefined();
  expect(JSON.stringify(api.requests)).not.toMatch(/cache_control|"thinking"/);
});

test('a retired model runs as the current one of its line, and the run says so', async () => {
  const api = await useStandIn(() => 'Done.');
  const { stderr } = await runCli(team(), ['run', 'Go', '--model', 'claude-3-5-haiku-20241022'], { api });
  expect(stderr).toContain('claude-3-5-haiku-20241022 is retired, so this runs on claude-haiku-5-5');
});

test('the key reaches no child process, model, journal or output, even from a file or an error', async () => {
  const project = team();
  project.write('notes.txt', `key: ${KEY}\n`);
  const api = await useStandIn(
    byTurn(
      call('Bash', { command: 'env' }),
      call('Read', { file_path: 'notes.txt' }),
      httpError(401, `bad key ${KEY}`),
    ),
  );
  const { stdout, stderr } = await runCli(project, ['run', '@worker Go', '--allowed-tools', 'Bash', '--json'], { api });
  expect(lastResults(api.requests[1]!)[0]!.text).toContain('HOME=');
  const stored = readdirSync(project.workspace.deputyHome, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const everything = [
    stdout,
    stderr,
    JSON.stringify(api.requests),
    ...stored.map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8')),
  ];
  expect(everything.join()).not.toContain(KEY);
});

test.skipIf(process.platform === 'win32').each([
  ['SIGINT', 'cancelled'],
  ['SIGTERM', 'paused'],
] as const)('%s leaves the tree %s', async (signal, status) => {
  const api = await useStandIn(() => ({ until: gate().opened }));
  const { child, result } = startCli(team(), ['run', '@worker Go', '--json'], { api });
  await vi.waitFor(() => expect(api.requests).toHaveLength(1), 30_000);
  child.kill(signal);
  expect((await result).exitCode).toBe(130);
  expect((await result).json()).toMatchObject({ status, children: [{ status }] });
});

test('a conversation goes to another server only with --switch-server', async () => {
  const project = makeProject();
  const [first, second] = [await useStandIn(() => 'First.'), await useStandIn(() => 'Second.', { local: true })];
  const { id } = (await runCli(project, ['run', 'Hello', '--json'], { api: first })).json<{ id: string }>();
  const refused = await runCli(project, ['resume', id, 'More'], { api: second });
  expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(`ran on ${first.url}`) });
  expect(second.requests).toEqual([]);
  expect((await runCli(project, ['resume', id, 'More', '--switch-server'], { api: second })).stdout).toBe('Second.\n');
  expect((await runCli(project, ['resume', id, 'Again'], { api: second })).exitCode).toBe(0);
});
