import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { toBlocks } from '../../../src/protocol/wire.ts';
import { allResults, byTurn, call, inOrder, lastResults, type Script, together } from '../../stand-in/server.ts';
import { HARMFUL, HARMLESS, type Habit, sloppy } from '../../stand-in/sloppy.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject } from '../../support/project.ts';

const files = () =>
  makeProject({
    'a.txt': 'one\nalpha\n',
    'b.txt': 'BETA\n',
    '.claude/agents/worker.md': agentFile('worker', { tools: 'Read, Grep, Bash' }),
  });
const look = together(
  call('Read', { file_path: 'a.txt', offset: 2 }),
  call('Read', { file_path: 'b.txt' }),
  call('Grep', { pattern: 'beta', '-i': true }),
);
const FINDINGS = { report: { kind: 'findings' } } as const;
const noFindings = call('ReportFindings', { findings: [] });

test.each(Object.keys(HARMLESS) as Habit[])('%s changes nothing', async (habit) => {
  const { launch, api } = await useEngine(files(), sloppy(byTurn(look, look, 'Done.'), [habit, habit, habit]));
  const run = await launch('worker');
  expect(run).toMatchObject({ status: 'completed', result: 'Done.', requests: 3 });
  expect(run.costUsd).toBeGreaterThan(0.001);
  expect(lastResults(api.requests[2]!).map(({ text }) => text)).toEqual(['2\talpha\n', '1\tBETA\n', 'b.txt']);
});

test('whatever a model sends, a run completes only with its report, and any other can be resumed', async () => {
  const work: Script = (request) => (allResults(request).some(({ text }) => text.includes('BETA')) ? noFindings : look);
  const { launch, run, api, eventsOf } = await useEngine(files(), work, {
    standIn: { local: true },
    limits: { retries: 0 },
  });
  const habit = fc.constantFrom(...(Object.keys({ ...HARMLESS, ...HARMFUL }) as Habit[]));
  const harmful = fc.constantFrom(...(Object.keys(HARMFUL) as Habit[]));
  const statuses = new Set<string>();
  const property = fc.asyncProperty(
    fc.array(fc.oneof(habit, harmful), { maxLength: 10, size: 'max' }),
    async (habits) => {
      api.script = sloppy(work, habits);
      let tree = await launch('worker', 'Review.', FINDINGS);
      for (let resumes = 0; tree.status !== 'completed'; resumes++) {
        statuses.add(tree.status);
        expect(tree.reason).toMatch(/resume|ask for less/i);
        expect(tree.findings).toBeUndefined();
        expect(resumes).toBeLessThan(habits.length);
        tree = await run({ type: 'resume', runId: tree.id });
      }
      expect(tree.findings).toEqual([]);
      expect(eventsOf(tree.id, 'tool_result').some(({ content }) => content === '1\tBETA\n')).toBe(true);
    },
  );
  await fc.assert(property, { seed: 12, numRuns: 120 });
  expect(statuses).toContain('partial');
  expect(statuses).toContain('paused');
});

test('arguments that are not JSON go back to the model twice, and then the run is partial', async () => {
  const broken = { calls: [{ name: 'Read', input: {}, json: '{"file_path":"say "hi" now"}' }] };
  const { launch, api } = await useEngine(files(), () => broken);
  expect(await launch('worker')).toMatchObject({
    status: 'partial',
    requests: 3,
    reason: expect.stringContaining('cannot be read'),
  });
  expect(lastResults(api.requests[1]!)).toMatchObject([
    { isError: true, text: expect.stringContaining('not a valid JSON object') },
  ]);
});

test.each([
  'Write it as `<tool_call>{"name":"Read","arguments":{"file_path":"a.txt"}}</tool_call>`',
  '```\n<tool_call>{"name":"Read","arguments":{"file_path":"a.txt"}}</tool_call>\n```',
  '{"name":"Ada","arguments":{"age":36}}',
])('a quoted call is only text: %s', async (text) => {
  const { launch } = await useEngine(files(), () => text);
  expect(await launch('worker')).toMatchObject({ status: 'completed', result: text, toolCalls: 0 });
});

test.each([
  ['an empty reply', {}, {}, 'gave no answer'],
  ['prose in place of findings', 'Looks fine.', FINDINGS, 'did not call ReportFindings'],
])('%s gets one reminder, and is then partial', async (_what, reply, more, reason) => {
  const { launch } = await useEngine(files(), () => reply);
  expect(await launch('worker', 'Go.', more)).toMatchObject({
    status: 'partial',
    requests: 2,
    reason: expect.stringContaining(reason),
  });
});

test.each([
  ['the same failing call', () => call('Read', { file_path: 'absent.txt' }), 6],
  ['the same read', () => call('Read', { file_path: 'a.txt' }), 5],
  ['the same successful command', () => call('Bash', { command: 'echo waiting' }), 60],
  ['two calls in turn', (turn: number) => call('Read', { file_path: `absent-${turn % 2}.txt` }), 11],
  ['ever new failing calls', (turn: number) => call('Read', { file_path: `absent-${turn}.txt` }), 20],
])('a model that makes %s is told, and then paused', async (_what, reply, requests) => {
  let turn = 0;
  const { launch, run, api } = await useEngine(files(), () => reply(turn++));
  const { id, ...paused } = await launch('worker');
  expect(paused).toMatchObject({ status: 'paused', cause: 'loop', requests });
  expect(JSON.stringify(api.requests.at(-1))).toContain('Try something else');
  api.script = () => 'It is not there.';
  expect((await run({ type: 'message', runId: id, content: 'Give up.' })).status).toBe('completed');
});

test.each([
  ['claude-sonnet-5-5', ['user: tool_result, text']],
  ['qwen3-coder', ['user: tool_result', 'user: text']],
  ['Devstral-Small-2', ['user: tool_result', 'assistant: text', 'user: text']],
])('a note after a result reaches %s in an order that it takes', async (model, ending) => {
  const project = files();
  project.write('.claude/agents/worker.md', agentFile('worker', { tools: 'Read', model }));
  const read = () => call('Read', { file_path: 'a.txt' });
  const { launch, api } = await useEngine(project, inOrder(read(), read(), 'Done.'), { standIn: { models: [model] } });
  expect((await launch('worker')).status).toBe('completed');
  const shapes = api.requests[2]?.messages.map(
    ({ role, content }) =>
      `${role}: ${toBlocks(content)
        .map(({ type }) => type)
        .join(', ')}`,
  );
  expect(shapes?.slice(4)).toEqual(ending);
});

test("a project's path with a slash before it is refused, and the right one named", async () => {
  const project = files();
  project.write('notes/a.txt', 'one\n');
  const reads = together(call('Read', { file_path: '/notes/a.txt' }), call('Read', { file_path: '/notes/b.txt' }));
  const { launch, api } = await useEngine(project, byTurn(reads, 'Done.'));
  await launch('worker');
  expect(api.requests.flatMap(lastResults)).toMatchObject([
    { isError: true, text: expect.stringContaining('Did you mean notes/a.txt?') },
    { isError: true, text: expect.not.stringContaining('Did you mean') },
  ]);
});
