import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { byTurn, call, delegate, httpError, lastResults, systemText, together } from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject } from '../../support/project.ts';

const WORKER = 'You are the worker.';
const work = byTurn(call('Read', { file_path: 'a.txt' }), call('Write', { file_path: 'b.txt', content: 'b' }), 'Made.');
const task = delegate('worker', 'Make b.');

/** The main model's first reply stays open until `end` is called. */
async function streaming(reply, { files = {}, next = 'Done.', ...options } = {}) {
  const project = makeProject({
    'a.txt': 'apple',
    '.claude/agents/worker.md': agentFile('worker', { tools: 'Read, Write' }, WORKER),
    ...files,
  });
  let end;
  const until = new Promise((resolve) => {
    end = resolve;
  });
  let asked = 0;
  const isWorker = (request) => systemText(request).includes(WORKER);
  const tested = await useEngine(
    project,
    (request) => (isWorker(request) ? work(request) : asked++ === 0 ? { ...reply, until } : next),
    options,
  );
  const id = await tested.engine.send({ type: 'chat', content: 'Go.', mode: 'acceptEdits' });
  await vi.waitFor(() => expect(asked).toBe(1), 10_000);
  const mainRequests = () => tested.api.requests.filter((request) => !isWorker(request));
  const workerRequests = () => tested.api.requests.filter(isWorker);
  const untilWrite = () => vi.waitFor(() => expect(tested.engine.tree(id).children[0]?.requests).toBe(2), 10_000);
  return { ...tested, project, id, end, mainRequests, workerRequests, untilWrite };
}

test('a subagent reads while the reply streams, and writes once it has ended', async () => {
  const { engine, project, id, end, untilWrite, mainRequests } = await streaming(task);
  await untilWrite();
  await sleep(100);
  expect(existsSync(project.path('b.txt'))).toBe(false);
  end();
  expect(await engine.settled(id)).toMatchObject({ status: 'completed', children: [{ result: 'Made.' }] });
  expect(project.read('b.txt')).toBe('b');
  expect(lastResults(mainRequests()[1])).toMatchObject([{ text: expect.stringContaining('Made.') }]);
});

test.each([
  ['breaks off', { fault: { kind: 'cut' } }],
  ['is cut at its limit', { stopReason: 'max_tokens', usage: { output_tokens: 16_384 } }],
])('a subagent of a reply that %s is stopped, and its parent never hears of it', async (_, fault) => {
  const { engine, project, id, end, untilWrite, mainRequests } = await streaming({ ...task, ...fault });
  await untilWrite();
  end();
  expect(await engine.settled(id)).toMatchObject({ result: 'Done.', children: [{ status: 'cancelled' }] });
  expect(existsSync(project.path('b.txt'))).toBe(false);
  expect(mainRequests().map(({ messages }) => messages.length)).toEqual([1, 1]);
});

test('after a pause, the call waits for the subagent that started early, and starts no other', async () => {
  const { engine, project, id, end, untilWrite, api } = await streaming(task, { limits: { retries: 0 } });
  await untilWrite();
  const { script } = api;
  api.script = () => httpError(500, 'Down');
  end();
  expect(await engine.settled(id)).toMatchObject({ status: 'paused' });
  api.script = script;
  await engine.send({ type: 'resume', runId: id });
  expect(await engine.settled(id)).toMatchObject({ status: 'completed', children: [{ result: 'Made.' }] });
  expect(project.read('b.txt')).toBe('b');
});

test('Stop during the reply ends the subagent too', async () => {
  const { engine, project, id, untilWrite } = await streaming(task);
  await untilWrite();
  await engine.send({ type: 'stop', runId: id });
  expect(await engine.settled(id)).toMatchObject({ status: 'cancelled', children: [{ status: 'cancelled' }] });
  expect(existsSync(project.path('b.txt'))).toBe(false);
});

const guard = { hooks: { PreToolUse: [{ matcher: 'Task', hooks: [{ type: 'command', command: 'true' }] }] } };

test.each([
  ['follows a write', together(call('Write', { file_path: 'c.txt', content: 'c' }), task), {}],
  ['has a hook before it', task, { '.claude/settings.json': JSON.stringify(guard) }],
])('a call that %s waits for the end of the reply', async (_, reply, files) => {
  const { engine, id, end, workerRequests } = await streaming(reply, { files });
  await sleep(300);
  expect(workerRequests()).toEqual([]);
  end();
  expect((await engine.settled(id)).children).toMatchObject([{ result: 'Made.' }]);
});

test('a large fan-out is still previewed, and declining it leaves no subagent at work', async () => {
  const many = { ...together(...Array.from({ length: 9 }, () => task)), wordDelayMs: 20 };
  const { engine, project, id, end, prompts } = await streaming(many, {
    answer: () => ({ kind: 'fanOut', proceed: false }),
  });
  end();
  const { children } = await engine.settled(id);
  expect(prompts).toMatchObject([{ kind: 'fanOut', groups: [{ count: 9 }] }]);
  expect(children.filter(({ status }) => status !== 'cancelled')).toEqual([]);
  expect(existsSync(project.path('b.txt'))).toBe(false);
});
