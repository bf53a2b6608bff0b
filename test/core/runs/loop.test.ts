import { expect, test } from 'vitest';
import {
  byTurn,
  call,
  gate,
  httpError,
  inOrder,
  lastResults,
  lastText,
  type Request,
  refusal,
  silence,
  systemText,
  together,
  toolNames,
} from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject } from '../../support/project.ts';

const reader = (fields = {}) =>
  makeProject({ '.claude/agents/reader.md': agentFile('reader', { tools: 'Read', ...fields }), 'a.txt': 'alpha\n' });
const asksForSummary = (request: Request) => lastText(request).includes('context is nearly full');
const read = call('Read', { file_path: 'a.txt' });
/** The whole file too, in a call that differs from the others. */
const readAgain = (turn: number) => call('Read', { file_path: 'a.txt', limit: 1000 + turn });

test("a request holds the file's body and exactly its tools, and the journal can show it again", async () => {
  const { launch, api, engine } = await useEngine(reader({ effort: 'max' }), byTurn(read, 'It says alpha.'));
  const run = await launch('reader');
  expect(run).toMatchObject({ status: 'completed', result: 'It says alpha.', requests: 2, toolCalls: 1 });
  const [first, second] = api.requests;
  expect(systemText(first!)).toContain('You are reader.');
  expect(toolNames(first!)).toEqual(['Read']);
  expect(first).toMatchObject({ model: 'claude-sonnet-5-6', max_tokens: 16_384, output_config: { effort: 'max' } });
  expect(second!.messages[1]!.content[0]).toMatchObject({ type: 'thinking' });
  const shown = engine
    .events(run.id)
    .flatMap((event, index) => (event.type === 'request' ? [engine.request(run.id, index)] : []));
  expect((await Promise.all(shown)).map((body) => ({ ...(body as object), stream: true }))).toEqual(api.requests);
});

test('cost follows from usage at each price', async () => {
  const usage = {
    input_tokens: 1000,
    output_tokens: 2000,
    cache_read_input_tokens: 10_000,
    cache_creation_input_tokens: 4000,
  };
  const { launch } = await useEngine(reader({ model: 'opus' }), () => ({ text: 'Done.', usage }));
  expect((await launch('reader')).costUsd).toBeCloseTo(0.004 + 0.04 + 0.002 + 0.02, 10);
});

test('nine tenths of a long run are read from the cache', async () => {
  const project = reader();
  project.write('a.txt', 'a line of some length\n'.repeat(100));
  const { launch } = await useEngine(
    project,
    byTurn(...Array.from({ length: 29 }, (_, turn) => readAgain(turn)), 'Done.'),
  );
  const { usage } = await launch('reader');
  expect(usage.cacheReadTokens / (usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens)).toBeGreaterThan(
    0.9,
  );
});

test('an unknown tool and invalid input are results that the model can put right', async () => {
  const { launch, api } = await useEngine(
    reader(),
    byTurn(together(call('Bash', { command: 'ls' }), call('Read', {}), read), 'Done.'),
  );
  await launch('reader');
  expect(lastResults(api.requests[1]!)).toMatchObject([
    { isError: true, text: expect.stringContaining('no tool Bash') },
    { isError: true, text: expect.stringContaining('file_path') },
    { isError: false, text: expect.stringContaining('alpha') },
  ]);
});

test('a reply that was cut off runs no call and is asked for again with more room', async () => {
  const { launch, api } = await useEngine(reader(), inOrder({ ...read, stopReason: 'max_tokens' }, 'Done.'));
  expect(await launch('reader')).toMatchObject({ status: 'completed', toolCalls: 0 });
  expect(api.requests.map((request) => [request.max_tokens, request.messages.length])).toEqual([
    [16_384, 1],
    [65_536, 1],
  ]);
});

test.each([
  [{ text: 'Half', stopReason: 'max_tokens' }, 'cut off', 3],
  [{ ...refusal('policy'), text: 'Partial' }, 'refused (policy)', 1],
  [{ ...read, stopReason: 'schema_enforcement_failed' }, 'schema_enforcement_failed', 1],
  [{ ...read, stopReason: 'from_the_future' }, 'from_the_future', 1],
  [{ text: 'Hm', stopReason: 'model_context_window_exceeded' }, 'too long', 1],
  [{ text: 'Searching', stopReason: 'pause_turn' }, 'kept stopping', 6],
  [httpError(400, 'no such field'), 'no such field', 1],
])('%j fails the run', async (reply, reason, requests) => {
  const { launch, api } = await useEngine(reader(), () => reply);
  const run = await launch('reader');
  expect(run).toMatchObject({ status: 'failed', reason: expect.stringContaining(reason), toolCalls: 0 });
  expect(run.result).not.toContain('Partial');
  expect(api.requests).toHaveLength(requests);
});

test('a paused turn is sent back as it is', async () => {
  const { launch, api } = await useEngine(reader(), inOrder({ text: 'Searching', stopReason: 'pause_turn' }, 'Found.'));
  expect(await launch('reader')).toMatchObject({ status: 'completed', result: 'Found.' });
  expect(api.requests[1]!.messages.at(-1)!.role).toBe('assistant');
});

test('a conversation goes on after an empty reply', async () => {
  const { run } = await useEngine(reader(), inOrder({ thinking: false }, { text: ' \n' }, 'Here.'));
  const { id, status } = await run('Hello');
  expect(status).toBe('partial');
  expect(await run({ type: 'message', runId: id, content: 'Hello?' })).toMatchObject({ result: 'Here.' });
});

test('thinking that no longer fits its history is dropped, once', async () => {
  const stale = httpError(400, 'thinking block is bound to a different conversation');
  const { launch, api } = await useEngine(reader(), inOrder(read, stale, 'Done.'));
  expect((await launch('reader')).status).toBe('completed');
  expect(JSON.stringify(api.requests[2]!.messages)).not.toContain('signature');
  api.script = inOrder(read, stale);
  expect((await launch('reader')).status).toBe('failed');
});

test('maxTurns gives a partial result that can be resumed', async () => {
  const { launch, run, api } = await useEngine(
    reader({ maxTurns: 2 }),
    byTurn({ ...read, text: 'So far.' }, read, 'Done.'),
  );
  const partial = await launch('reader');
  expect(partial).toMatchObject({ status: 'partial', result: 'So far.' });
  expect(api.requests).toHaveLength(2);
  expect(await run({ type: 'resume', runId: partial.id })).toMatchObject({ status: 'completed', result: 'Done.' });
  await expect(run({ type: 'resume', runId: partial.id })).rejects.toThrow('give a message');
});

test('Stop ends a reply on its way, bills it, and leaves a history that the API takes', async () => {
  const { engine, run, api } = await useEngine(reader(), inOrder(read, silence('Well'), 'Done.'));
  const streaming = gate();
  engine.subscribe((update) => update.type === 'delta' && update.text === 'Well' && streaming.open());
  const runId = await engine.send({ type: 'launch', agent: 'reader', task: 'Read.' });
  await streaming.opened;
  expect(await run({ type: 'stop', runId })).toMatchObject({ status: 'cancelled' });
  expect(engine.events(runId).at(-2)).toMatchObject({
    stopReason: 'interrupted',
    costUsd: expect.toSatisfy((usd) => usd > 0),
  });
  expect(await run({ type: 'message', runId, content: 'Go on.' })).toMatchObject({ status: 'completed' });
  expect(lastText(api.requests[2]!)).toBe('Go on.');
});

test('a run compacts its context near the window, and the journal keeps everything', async () => {
  const project = reader();
  project.write('a.txt', 'a line of some length\n'.repeat(500));
  project.write(`${project.home}/.deputy/models.json`, { 'claude-sonnet-5-6': { contextWindow: 20_000 } });
  let reads = 0;
  const { launch, api, eventsOf } = await useEngine(
    project,
    (request) => (asksForSummary(request) ? 'I was reading a.txt.' : reads++ < 12 ? readAgain(reads) : 'Done.'),
    { standIn: { contextWindow: 20_000 } },
  );
  const run = await launch('reader');
  expect(run.status).toBe('completed');
  expect(eventsOf(run.id, 'compacted').length).toBeGreaterThan(0);
  expect(eventsOf(run.id, 'tool_result')).toHaveLength(12);
  expect(JSON.stringify(api.requests.at(-1)!.messages[0])).toContain('I was reading a.txt.');
});

test('a history that the server finds too long is retold and summarised', async () => {
  const project = reader();
  project.write('a.txt', 'a line of some length\n'.repeat(500));
  let reads = 0;
  const { launch, eventsOf } = await useEngine(
    project,
    (request) => (asksForSummary(request) ? 'I was reading.' : reads++ < 8 ? readAgain(reads) : 'Done.'),
    { standIn: { contextWindow: 12_000 }, allowRejections: true },
  );
  const run = await launch('reader');
  expect(run.status).toBe('completed');
  expect(eventsOf(run.id, 'compacted').length).toBeGreaterThan(0);
});
