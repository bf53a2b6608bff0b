import { expect, test, vi } from 'vitest';
import { byTurn, call, gate, httpError, overloaded, type StandIn, taskText } from '../stand-in/server.ts';
import { useStandIn } from '../support/api.ts';
import { runCli, startCli } from '../support/cli.ts';
import { agentFile, makeProject, type Project } from '../support/project.ts';

const FLOW = ['workflow', 'flow', '--batch', '--json'];
const SLOWLY = { timeout: 60_000 };
const sizes = (api: StandIn) => api.batches.all.map(({ requests }) => requests.length);

function withItems(count: number): Project {
  const forEach = Array.from({ length: count }, (_, index) => `item-${index}.`);
  return makeProject({
    '.deputy/workflows/flow.yaml': { steps: [{ id: 'work', agent: 'worker', prompt: '{{item}}', forEach }] },
    '.claude/agents/worker.md': agentFile('worker', { tools: 'Read' }),
    'a.js': 'a\nb\nc\n',
  });
}

async function resume(project: Project, api: StandIn, ...more: string[]) {
  const [run] = (await runCli(project, ['runs', '--json'])).json<{ id: string }[]>();
  return runCli(project, ['resume', run?.id ?? '', '--json', ...more], { api });
}

test('a batched review gives the same findings at half the price', async () => {
  const review = async (...more: string[]) => {
    const findings = [{ file: 'a.js', line: 1, summary: 'Wrong.', severity: 'high' }];
    const usage = { input_tokens: 1000, output_tokens: 100, cache_creation_input_tokens: 0 };
    const api = await useStandIn(() => ({ ...call('ReportFindings', { findings }), usage }));
    const result = await runCli(withItems(1), ['review', 'a.js', '--json', ...more], { api });
    return { ...result.json<{ costUsd: number; findings: object[] }>(), sizes: sizes(api) };
  };
  const [plain, batched] = [await review(), await review('--batch')];
  expect([plain.sizes, batched.sizes]).toEqual([[], [1]]);
  expect(batched.findings).toEqual(plain.findings);
  expect(batched.costUsd).toBeCloseTo(plain.costUsd / 2, 8);
  expect(batched.costUsd).toBeGreaterThan(0);
});

test.each([
  ['Ctrl+C', 'SIGINT', false],
  ['a kill', 'SIGKILL', false],
  ['a kill before the id of the batch has come', 'SIGKILL', true],
] as const)('after %s, a resume collects each reply and pays for it once', async (_name, signal, isEarly) => {
  const project = withItems(3);
  const api = await useStandIn((request) => `Did ${taskText(request)}`);
  const [answered, ended] = [gate(), gate()];
  api.batches.until = ended.opened;
  api.batches.onCreate = () => isEarly && answered.opened;
  const { child, result } = startCli(project, FLOW, { api });
  await vi.waitFor(() => expect(sizes(api).reduce((sum, size) => sum + size, 0)).toBe(3), SLOWLY);
  child.kill(signal);
  await result;
  answered.open();
  ended.open();

  const resumed = (await resume(project, api)).json<{ usage: { outputTokens: number } }>();
  expect(resumed).toMatchObject({
    status: 'completed',
    result: expect.stringMatching(/Did item-0[^]*Did item-1[^]*Did item-2/),
  });
  expect(api.requests).toHaveLength(3);
  expect(resumed.usage.outputTokens).toBe(
    api.exchanges.reduce((sum, { usage }) => sum + (usage?.output_tokens ?? 0), 0),
  );
});

test('a review that was left is collected with its verdict', async () => {
  const project = withItems(1);
  const findings = [{ file: 'a.js', line: 1, summary: 'Wrong.', severity: 'high' }];
  const api = await useStandIn(() => call('ReportFindings', { findings }));
  const ended = gate();
  api.batches.until = ended.opened;
  const { child, result } = startCli(project, ['review', 'a.js', '--batch'], { api });
  await vi.waitFor(() => expect(sizes(api)).toEqual([1]), SLOWLY);
  child.kill('SIGINT');
  const id = /deputy resume (\w+)/.exec((await result).stderr)![1]!;
  ended.open();

  const resumed = await runCli(project, ['resume', id, '--sarif', '--fail-on', 'high'], { api });
  expect(resumed.exitCode).toBe(1);
  expect(resumed.json()).toMatchObject({ runs: [{ results: [{ message: { text: 'Wrong.' } }] }] });
});

test('a lost response sends nothing twice, and failed and expired items are retried alone', async () => {
  const tried = new Set<string>();
  const isFirst = (task: string) => !tried.has(task) && Boolean(tried.add(task));
  const api = await useStandIn((request) => {
    const task = taskText(request);
    if (task === 'item-3.') return httpError(400, 'Not this one');
    return task === 'item-1.' && isFirst(task) ? overloaded() : 'Done.';
  });
  api.batches.expires = (request) => taskText(request) === 'item-2.' && isFirst('item-2.');
  api.batches.onCreate = () => api.batches.all.length === 1 && 'lose';
  const result = await runCli(withItems(4), FLOW, { api });
  expect(result.json<{ children: { status: string }[] }>().children.map(({ status }) => status)).toEqual([
    'completed',
    'completed',
    'completed',
    'failed',
  ]);
  expect(result.json().reason).toContain('Not this one');
  const sent = api.batches.all.flatMap(({ requests }) => requests.map(({ params }) => taskText(params)));
  expect(sent.sort()).toEqual([0, 1, 1, 2, 2, 3].map((index) => `item-${index}.`));
});

test('the budget holds across a kill, while requests are still in a batch', async () => {
  const project = withItems(8);
  const api = await useStandIn((request) => ({ text: 'Done.', usage: { output_tokens: request.max_tokens - 1 } }));
  const ended = gate();
  api.batches.until = ended.opened;
  const { child, result } = startCli(project, [...FLOW, '--max-budget-usd', '0.3'], { api });
  await vi.waitFor(() => expect(sizes(api)).not.toEqual([]), SLOWLY);
  child.kill('SIGKILL');
  await result;
  ended.open();
  const resumed = (await resume(project, api)).json<{ costUsd: number; usage: { outputTokens: number } }>();
  expect(resumed).toMatchObject({ status: 'paused', reason: expect.stringContaining('budget') });
  expect(resumed.costUsd).toBeGreaterThan(0.2);
  expect(resumed.costUsd).toBeLessThanOrEqual(0.3);
  expect(resumed.usage.outputTokens).toBe(
    api.exchanges.reduce((sum, { usage }) => sum + (usage?.output_tokens ?? 0), 0),
  );
});

test('a batched test is not late for having waited', async () => {
  const project = withItems(1);
  const graders = [{ type: 'regex', pattern: 'hello' }];
  project.write('evals/greets/deputy.yaml', { agent: 'worker', prompt: 'Greet.', timeout_seconds: 0.1, graders });
  const api = await useStandIn(() => 'hello');
  expect((await runCli(project, ['eval', '--batch', '--json'], { api })).json()).toMatchObject({ score: 1 });
  expect(sizes(api).reduce((sum, size) => sum + size, 0)).toBe(3);
});

test('a server without batches is named, and gets no request at the full price', async () => {
  const api = await useStandIn(() => 'Done.', { local: true, actsAs: 'llama.cpp', contextWindow: 8192 });
  const result = await runCli(withItems(1), ['review', 'a.js', '--batch'], { api });
  expect(result).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('without --batch') });
  expect(api.requests).toEqual([]);
});

test('2,000 requests go in few batches, each request once', { timeout: 120_000 }, async () => {
  const reads = [1, 2, 3].map((offset) => call('Read', { file_path: 'a.js', offset }));
  const api = await useStandIn(byTurn(...reads, 'Done.'));
  const result = await runCli(withItems(500), [...FLOW, '--max-budget-usd', '100'], { api });
  expect(result.json().status).toBe('completed');
  expect(new Set(api.requests.map((request) => `${taskText(request)} ${request.messages.length}`)).size).toBe(2000);
  expect(api.requests).toHaveLength(2000);
  expect(sizes(api).length).toBeLessThan(40);
});
