import { appendFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { journalPath } from '../../../src/core/journal/paths.ts';
import { runsOf } from '../../../src/protocol/tree.ts';
import {
  allResults,
  blocksOf,
  byTurn,
  call,
  cutStream,
  delegate,
  gate,
  httpError,
  inOrder,
  lastResults,
  overloaded,
  type Request,
  rateLimited,
  type Script,
  silence,
  streamError,
  systemText,
  taskText,
  together,
  turnOf,
} from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject } from '../../support/project.ts';

const team = () =>
  makeProject(
    { '.claude/agents/worker.md': agentFile('worker', { tools: 'Read, Bash' }), 'a.txt': 'alpha\n' },
    { overrides: { allow: ['Bash'] } },
  );
const read = call('Read', { file_path: 'a.txt' });
const isMain = (request: Request) => systemText(request).includes('You are Deputy');
const led =
  (count: number, worker: Script): Script =>
  (request) =>
    isMain(request)
      ? byTurn(together(...Array.from({ length: count }, (_, n) => delegate('worker', `t${n}`))), 'Done.')(request)
      : worker(request);

test('with faults in 30% of requests, 50 agents of 10 turns finish, each call and each result once', async () => {
  const project = team();
  const faults = [rateLimited(0), overloaded(), httpError(500), httpError(503), streamError(), cutStream()];
  const dice = await fc.sample(fc.nat(19), { seed: 5, numRuns: 2000 });
  const work = led(50, (request) => {
    const step = `${taskText(request)}-${turnOf(request)}`;
    return turnOf(request) < 10 ? call('Bash', { command: `echo ${step} >> calls.log` }) : `Result ${step}.`;
  });
  const { run, api } = await useEngine(project, (request) => faults[dice.pop()!] ?? work(request), {
    limits: { concurrency: 50 },
  });
  expect(runsOf(await run('Go')).map((each) => each.status)).toEqual(Array(51).fill('completed'));
  expect(api.requests.length).toBeGreaterThan(502 / 0.75);
  const calls = project.read('calls.log').trim().split('\n');
  expect([calls.length, new Set(calls).size]).toEqual([450, 450]);
  const results = JSON.stringify(api.requests.at(-1)).match(/Result t\d+/g)!;
  expect([results.length, new Set(results).size]).toEqual([50, 50]);
}, 180_000);

test('silence is retried, visibly', async () => {
  const { launch, eventsOf } = await useEngine(team(), inOrder(silence('Hm'), 'Done.'), {
    endpoint: { silenceMs: 1500 },
  });
  const run = await launch('worker');
  expect(run.result).toBe('Done.');
  expect(eventsOf(run.id, 'retry')[0]).toMatchObject({ attempt: 1, reason: 'the server went silent' });
});

test('an overload pauses the tree, and resuming a child repeats no call and reports to its parent', async () => {
  const project = team();
  const count = call('Bash', { command: 'echo x >> calls.log' });
  const { run, api, engine } = await useEngine(project, led(1, byTurn(count, overloaded())), {
    limits: { retries: 1 },
  });
  const paused = await run('Go');
  expect(runsOf(paused)).toMatchObject([
    { status: 'paused', cause: 'api' },
    { status: 'paused', reason: expect.stringContaining('overloaded') },
  ]);
  api.script = led(1, () => 'Finished.');
  await run({ type: 'resume', runId: `${paused.id}-1` });
  expect(await engine.settled(paused.id)).toMatchObject({ status: 'completed', children: [{ status: 'completed' }] });
  expect(lastResults(api.requests.at(-1)!)).toMatchObject([{ text: expect.stringContaining('Finished.') }]);
  expect(project.read('calls.log')).toBe('x\n');
});

test.each([
  httpError(429, 'Your spend limit is reached'),
  httpError(400, 'Your credit balance is too low'),
  rateLimited(3600),
])('%j pauses at once', async (fault) => {
  const { launch, api } = await useEngine(team(), () => fault);
  expect(await launch('worker')).toMatchObject({ status: 'paused', cause: 'api' });
  expect(api.requests).toHaveLength(1);
});

test('closing pauses the tree; a call in flight is marked interrupted and not run again', async () => {
  const project = team();
  const script = led(
    1,
    byTurn(
      together(
        call('Bash', { command: 'echo x >> calls.log; sleep 600' }),
        call('Bash', { command: 'echo y >> calls.log' }),
      ),
      'Finished.',
    ),
  );
  const first = await useEngine(project, script);
  const runId = await first.engine.send({ type: 'chat', content: 'Go' });
  await vi.waitFor(() => project.read('calls.log'), 20_000);
  await first.engine.close();
  const second = await useEngine(project, script);
  expect(runsOf(second.engine.conversations()[0]!)).toMatchObject([
    { status: 'paused', cause: 'restart' },
    { status: 'paused' },
  ]);
  expect((await second.run({ type: 'resume', runId })).status).toBe('completed');
  expect(project.read('calls.log')).toBe('x\ny\n');
  expect(allResults(second.api.requests[0]!)[0]).toMatchObject({ isError: true });
});

test('stopping a paused run means that its waiting calls never run', async () => {
  const project = team();
  const script = byTurn(
    together(
      call('Bash', { command: 'echo x >> calls.log; sleep 600' }),
      call('Bash', { command: 'echo y >> calls.log' }),
    ),
    'Finished.',
  );
  const { engine, run } = await useEngine(project, script);
  const runId = await engine.send({ type: 'launch', agent: 'worker', task: 'Go' });
  await vi.waitFor(() => project.read('calls.log'), 20_000);
  await engine.close();
  expect((await run({ type: 'stop', runId })).status).toBe('cancelled');
  expect((await run({ type: 'message', runId, content: 'Sum up' })).status).toBe('completed');
  expect(project.read('calls.log')).toBe('x\n');
});

test('a journal is private, survives a torn last line, and is refused when newer or damaged', async () => {
  const project = team();
  const { launch, run, engine } = await useEngine(project, byTurn('One.', 'Two.'));
  const { id } = await launch('worker');
  const path = journalPath(project.workspace, id);
  if (process.platform !== 'win32') expect(statSync(path).mode & 0o077).toBe(0);
  appendFileSync(path, '{"type":"message","from":"us');
  expect(await run({ type: 'message', runId: id, content: 'More' })).toMatchObject({ result: 'Two.' });
  const text = readFileSync(path, 'utf8');

  writeFileSync(path, text.replace('"version":1', '"version":2'));
  await expect(run({ type: 'message', runId: id, content: 'More' })).rejects.toThrow('newer Deputy');
  expect(engine.conversations()).toMatchObject([
    { id, status: 'failed', reason: expect.stringContaining('Update Deputy') },
  ]);
  writeFileSync(path, text.replace('\n{', '\n?'));
  expect(() => engine.events(id)).toThrow('damaged at line 2');
  await engine.send({ type: 'delete', runId: id });
  expect(engine.conversations()).toEqual([]);
  expect(() => engine.tree('../../etc')).toThrow('no run');
});

test('each request extends the one before it, whatever happens in between', async () => {
  const replies = [
    read,
    together(read, call('Nope')),
    'Done.',
    { thinking: false as const },
    { ...overloaded(), headers: { 'retry-after': '0' } },
    { ...read, stopReason: 'max_tokens' },
    { text: 'Wait', stopReason: 'pause_turn' },
    { stopReason: 'refusal' },
    { ...read, stopReason: 'end_turn' },
  ];
  const step = fc.record({
    reply: fc.constantFrom(...replies),
    meanwhile: fc.constantFrom('nothing', 'nothing', 'steer', 'stop', 'close', 'plan'),
  });
  const { engine, api } = await useEngine(team(), () => '');
  const flat = (request: Request) =>
    request.messages.flatMap(({ role, content }) => blocksOf(content).map((block) => ({ role, block })));

  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 10 }), async (steps) => {
      const queue = [...steps];
      const begun = gate();
      let runId = '';
      api.requests.length = 0;
      api.script = async () => {
        await begun.opened;
        const { reply, meanwhile } = queue.shift() ?? { reply: 'Done.', meanwhile: 'nothing' };
        if (meanwhile === 'steer') await engine.send({ type: 'message', runId, content: 'Steer' });
        if (meanwhile === 'stop') await engine.send({ type: 'stop', runId });
        if (meanwhile === 'plan') await engine.send({ type: 'configure', runId, mode: 'plan' });
        if (meanwhile === 'close') await engine.close();
        return reply;
      };
      runId = await engine.send({ type: 'chat', content: 'Go' });
      begun.open();
      for (let tree = await engine.settled(runId); queue.length > 0; tree = await engine.settled(runId)) {
        await engine.send(
          tree.status === 'paused' ? { type: 'resume', runId } : { type: 'message', runId, content: 'More' },
        );
      }
      expect(api.rejected).toEqual([]);
      api.requests.slice(1).forEach((request, index) => {
        const before = api.requests[index]!;
        expect([request.system, request.tools]).toEqual([before.system, before.tools]);
        expect(flat(request).slice(0, flat(before).length)).toEqual(flat(before));
      });
    }),
    { seed: 7, numRuns: 60 },
  );
});

test('a run is never on disk without its task, where a crash would lose it', async () => {
  const project = makeProject({ '.claude/agents/worker.md': agentFile('worker') });
  const { engine, launch } = await useEngine(project, byTurn('Done.'));
  let atBirth = '';
  engine.subscribe((update) => {
    if (update.type !== 'event' || update.event.type !== 'started') return;
    atBirth = readFileSync(journalPath(project.workspace, update.summary.id), 'utf8');
  });
  await launch('worker', 'Count the spoons.');
  expect(
    atBirth
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([{ type: 'started' }, { type: 'message', content: [{ text: 'Count the spoons.' }] }]);
});
