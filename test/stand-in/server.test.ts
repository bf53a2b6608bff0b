import Anthropic from '@anthropic-ai/sdk';
import type { MessageParam, TextBlockParam, Tool } from '@anthropic-ai/sdk/resources/messages';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { useStandIn } from '../support/api.ts';
import {
  byTurn,
  call,
  cutStream,
  gate,
  httpError,
  inOrder,
  KEY,
  lastResults,
  overloaded,
  type Request,
  rateLimited,
  type Script,
  type StandInOptions,
  silence,
  streamError,
  together,
} from './server.ts';

const HELLO: MessageParam = { role: 'user', content: 'Hello' };
const CALL: MessageParam = { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'Read', input: {} }] };
const RESULT = { type: 'tool_result', tool_use_id: 'a', content: 'text' } as const;
const THINKING = { thinking: { type: 'adaptive', display: 'summarized' } } as const;

const tool = (name: string, schema: object = {}): Tool => ({ name, input_schema: { type: 'object', ...schema } });
const cached = (text: string, ttl?: '1h'): TextBlockParam => ({
  type: 'text',
  text,
  cache_control: { type: 'ephemeral', ttl },
});

async function connect(script: Script = () => 'Hi', options?: StandInOptions, apiKey = KEY) {
  const api = await useStandIn(script, options);
  const client = new Anthropic({
    apiKey,
    authToken: null,
    baseURL: api.url,
    maxRetries: 0,
    openTelemetry: false,
    logLevel: 'off',
  });
  const stream = (more: Partial<Request> = {}) =>
    client.messages.stream({ model: 'claude-sonnet-5-6', max_tokens: 1000, messages: [HELLO], ...more });
  return { api, client, stream, send: (more?: Partial<Request>) => stream(more).finalMessage() };
}

test('the SDK reads its thinking, text and calls, and the script reads the results', async () => {
  const calls = together(call('Read', { file_path: 'a b.txt' }), call('Glob', { pattern: '*' }));
  const { api, send } = await connect(
    byTurn({ ...calls, thinking: 'Two at once.', text: 'Looking now.', wordDelayMs: 0 }, 'Done.'),
  );
  const first = await send(THINKING);
  expect(first.stop_reason).toBe('tool_use');
  expect(first.content).toMatchObject([
    { type: 'thinking', thinking: 'Two at once.' },
    { type: 'text', text: 'Looking now.' },
    { name: 'Read', input: { file_path: 'a b.txt' } },
    { name: 'Glob', input: { pattern: '*' } },
  ]);

  const results = first.content.flatMap((block) =>
    block.type === 'tool_use' ? [{ ...RESULT, tool_use_id: block.id }] : [],
  );
  const second = await send({
    messages: [HELLO, { role: 'assistant', content: first.content }, { role: 'user', content: results }],
  });
  expect(second.content).toMatchObject([{ text: 'Done.' }]);
  expect(api.requests.flatMap(lastResults)).toMatchObject([{ name: 'Read', text: 'text' }, { name: 'Glob' }]);
});

describe('it refuses', () => {
  test.for<[string, Partial<Request>, RegExp]>([
    ['a call with no result', { messages: [HELLO, CALL, HELLO] }, /without tool_result/],
    [
      'text before the results',
      { messages: [HELLO, CALL, { role: 'user', content: [{ type: 'text', text: 'Hm' }, RESULT] }] },
      /without tool_result/,
    ],
    ['a result with an unknown id', { messages: [{ role: 'user', content: [RESULT] }] }, /unexpected tool_use_id/],
    [
      'two results for one call',
      { messages: [HELLO, CALL, { role: 'user', content: [RESULT, RESULT] }] },
      /unexpected tool_use_id/,
    ],
    ['duplicate tool names', { tools: [tool('Read'), tool('Read')] }, /unique/],
    ['an empty text block', { system: [{ type: 'text', text: '' }] }, /non-empty/],
    ['an empty message', { messages: [{ role: 'user', content: [] }] }, /non-empty/],
    ['a final assistant message', { messages: [HELLO, { role: 'assistant', content: 'Well' }] }, /prefill/],
    ['temperature', { temperature: 0 } as object, /temperature/],
    ['top_p', { top_p: 1 } as object, /top_p/],
    ['top_k', { top_k: 1 } as object, /top_k/],
    ['a thinking budget on sonnet', { thinking: { type: 'enabled', budget_tokens: 1024 } }, /thinking.type/],
    ['adaptive thinking on Haiku 4.5', { ...THINKING, model: 'claude-haiku-4-5' }, /thinking.type/],
    ['effort on Haiku 4.5', { model: 'claude-haiku-4-5', output_config: { effort: 'low' } }, /effort/],
    ['a forced tool on sonnet', { tools: [tool('Read')], tool_choice: { type: 'any' } }, /tool_choice/],
    ['more output than the model gives', { max_tokens: 128_001 }, /max_tokens/],
    [
      'five breakpoints',
      { system: ['a', 'b', 'c', 'd'].map((text) => cached(text)), cache_control: { type: 'ephemeral' } },
      /maximum of 4/,
    ],
    ['an hour after five minutes', { system: [cached('a'), cached('b', '1h')] }, /must not come after/],
    ['a dot in a tool name', { tools: [tool('files.read')] }, /should match/],
    ['a long tool name', { tools: [tool('a'.repeat(65))] }, /should match/],
    ['anyOf at the root', { tools: [tool('a', { anyOf: [] })] }, /top level/],
    ['oneOf at the root', { tools: [tool('a', { oneOf: [] })] }, /top level/],
    ['allOf at the root', { tools: [tool('a', { allOf: [] })] }, /top level/],
    ['too much input', { system: 'word'.repeat(1_000_001) }, /prompt is too long/],
  ])('%s', async ([, request, complaint]) => {
    const { api, send } = await connect();
    await expect(send(request)).rejects.toMatchObject({ status: 400, type: 'invalid_request_error' });
    expect(api.rejected).toEqual([expect.stringMatching(complaint)]);
  });

  test('a wrong key, an unknown model and a body over 32 MB', async () => {
    await expect((await connect(undefined, {}, 'wrong')).send()).rejects.toMatchObject({ status: 401 });
    const { send } = await connect();
    await expect(send({ model: 'claude-3-opus' })).rejects.toMatchObject({ status: 404 });
    await expect(send({ system: 'a'.repeat(2 ** 25) })).rejects.toMatchObject({ status: 413 });
  });

  test('thinking whose prefix has changed, though settings and breakpoints may change', async () => {
    const { send } = await connect();
    const prefix = { ...THINKING, system: 'Be brief.', tools: [tool('Read')] };
    const reply: MessageParam = { role: 'assistant', content: (await send(prefix)).content };
    const next = { ...prefix, messages: [HELLO, reply, HELLO] };

    await send({ ...next, model: 'claude-opus-5-6', max_tokens: 50, system: [cached('Be brief.')] });
    const reworded: MessageParam = { role: 'user', content: 'Hi' };
    for (const change of [{ system: 'Be long.' }, { tools: [] }, { messages: [reworded, reply, HELLO] }]) {
      await expect(send({ ...next, ...change })).rejects.toThrow('bound to a different conversation');
    }
  });
});

test('a paused turn may be sent back as it is', async () => {
  const { send } = await connect(byTurn({ text: 'Searching', stopReason: 'pause_turn' }, 'Found.'));
  const { content } = await send();
  expect((await send({ messages: [HELLO, { role: 'assistant', content }] })).stop_reason).toBe('end_turn');
});

test('output stops at max_tokens', async () => {
  const { send } = await connect(inOrder('word'.repeat(100), { text: 'Hi', usage: { output_tokens: 500 } }));
  expect(await send({ max_tokens: 10 })).toMatchObject({
    stop_reason: 'max_tokens',
    content: [{ text: 'word'.repeat(10) }],
    usage: { output_tokens: 10 },
  });
  expect((await send({ max_tokens: 10 })).usage.output_tokens).toBe(10);
});

describe('the cache', () => {
  const long = { system: [cached('word'.repeat(1000))] };

  test('serves the same prefix to the same model for five minutes', async () => {
    const { send } = await connect();
    const { cache_creation_input_tokens: written } = (await send(long)).usage;
    const read = async (request: Partial<Request>) => (await send(request)).usage.cache_read_input_tokens;
    expect(written).toBeGreaterThan(1000);
    expect(await read(long)).toBe(written);
    expect(await read({ ...long, model: 'claude-opus-5-6' })).toBe(0);
    expect(await read({ ...long, tools: [tool('Read')] })).toBe(0);

    vi.setSystemTime(Date.now() + 301_000);
    onTestFinished(() => void vi.useRealTimers());
    expect(await read(long)).toBe(0);
  });

  test('ignores a short prefix', async () => {
    const { send } = await connect();
    expect((await send({ system: [cached('Be brief.')] })).usage.cache_creation_input_tokens).toBe(0);
  });

  test('is readable only once the first response has begun', async () => {
    const held = gate();
    const { api, send } = await connect(() => held.opened.then(() => 'Hi'));
    const both = Promise.all([send(long), send(long)]);
    await expect.poll(() => api.requests.length).toBe(2);
    held.open();
    expect((await both).map(({ usage }) => usage.cache_read_input_tokens)).toEqual([0, 0]);
  });
});

test('faults reach the SDK as its errors', async () => {
  const { api, send, stream } = await connect(
    inOrder(rateLimited(7), overloaded(), httpError(503), streamError(), cutStream(), silence('Well')),
  );
  const limited = await send().catch((error) => error);
  expect([limited.status, limited.headers.get('retry-after')]).toEqual([429, '7']);
  await expect(send()).rejects.toMatchObject({ status: 529 });
  await expect(send()).rejects.toMatchObject({ status: 503 });
  await expect(send()).rejects.toMatchObject({ status: undefined, type: 'overloaded_error' });
  await expect(send()).rejects.toBeInstanceOf(Anthropic.APIConnectionError);

  const silent = stream();
  silent.on('text', () => silent.abort());
  await expect(silent.finalMessage()).rejects.toBeInstanceOf(Anthropic.APIUserAbortError);
  await expect.poll(() => api.exchanges.at(-1)?.aborted).toBe(true);
  expect(api.rejected).toEqual([]);
});

test('it lists its models in pages', async () => {
  const { client } = await connect(undefined, { models: ['claude-opus-5-6', 'claude-haiku-5-5', 'claude-haiku-4-5'] });
  const lines: unknown[] = [];
  for await (const model of client.models.list({ limit: 2 })) lines.push(model.line);
  expect(lines).toEqual(['opus', 'haiku', 'haiku']);
});

test('as a local server it needs no key, and neither thinks nor caches', async () => {
  const { send } = await connect(undefined, { local: true }, 'anything');
  const reply = await send({ ...THINKING, model: 'qwen3-coder', system: [cached('word'.repeat(1000))] });
  expect(reply).toMatchObject({ content: [{ text: 'Hi' }], usage: { cache_creation_input_tokens: 0 } });
});
