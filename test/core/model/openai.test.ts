// What particular servers do on OpenAI's protocols, as their documentation describes it.
import { LLMock } from '@copilotkit/aimock';
import { expect, onTestFinished, test } from 'vitest';
import { sse } from '../../stand-in/fronts/front.ts';
import { useEngine } from '../../support/engine.ts';
import { makeProject } from '../../support/project.ts';
import { serve } from '../tools/serve.ts';

const files = { 'a.txt': 'apple', 'b.txt': 'banana' };
const reading = (file, more = {}) => ({ function: { name: 'Read', arguments: `{"file_path":"${file}"}` }, ...more });
const stream = (events) => new Response(events.map(sse).join(''), { headers: { 'content-type': 'text/event-stream' } });
const chunks = (deltas, usage?) => [
  ...deltas.map((delta) => ({ choices: [{ delta }] })),
  { choices: [{ delta: {}, finish_reason: 'stop' }], usage },
];

/** Runs a chat whose replies are these raw events. Gives the bodies that the server got. */
async function play(api, model, ...replies) {
  const bodies = [];
  const url = await serve(async (request) => {
    if (request.method === 'GET') return new Response('', { status: 404 });
    const reply = replies[bodies.push(await request.json()) - 1];
    return reply instanceof Response ? reply : stream(reply);
  });
  const { run } = await useEngine(makeProject(files), () => '', { endpoint: { api, url } });
  return { run: await run('Go', { model }), bodies };
}
const playChat = async (model, deltas, usage?) => {
  const { run, bodies } = await play('openai-chat', model, chunks(deltas, usage), chunks([{ content: 'Done.' }]));
  expect(run.status).toBe('completed');
  return { run, said: bodies[1].messages[2], results: bodies[1].messages.slice(3).map(({ content }) => content) };
};

test.each(['openai-chat', 'openai-responses'])(
  '%s runs a tool against aimock, and replays its reasoning',
  async (api) => {
    const mock = new LLMock({ host: '127.0.0.1', port: 0, chunkSize: 3 });
    mock.on({ toolResultContains: 'apple' }, { content: 'It is an apple.' });
    mock.on(
      { hasToolResult: false },
      { reasoning: 'I should read it.', toolCalls: [{ name: 'Read', arguments: { file_path: 'a.txt' } }] },
    );
    const url = await mock.start();
    onTestFinished(() => mock.stop());
    const { run, engine } = await useEngine(makeProject(files), () => '', { endpoint: { api, url } });
    const { id, status, result } = await run('What is in a.txt?', { model: 'gpt-5.5' });
    expect([status, result]).toEqual(['completed', 'It is an apple.']);
    const last = await engine.request(
      id,
      engine.events(id).findLastIndex(({ type }) => type === 'request'),
    );
    expect(JSON.stringify(last)).toContain(
      api === 'openai-chat' ? '"reasoning_content":"I should read it."' : '"encrypted_content":"',
    );
  },
);

test("Gemini's calls have no index, its signatures go back, and its thinking is paid for", async () => {
  const extra_content = { google: { thought_signature: 'c2ln' } };
  const deltas = [{ tool_calls: [reading('a.txt', { id: '', extra_content }), reading('b.txt', { id: '' })] }];
  const usage = { prompt_tokens: 5000, completion_tokens: 20, total_tokens: 6020 };
  const { run, said, results } = await playChat('gemini-3.1-pro-preview', deltas, usage);
  expect(said.tool_calls.map((call) => call.extra_content)).toEqual([extra_content, undefined]);
  expect(results).toEqual([expect.stringContaining('apple'), expect.stringContaining('banana')]);
  expect(run.usage.outputTokens).toBeGreaterThan(1020);
});

test("Gemini gets Google's stand-in signature for a call that has none", async () => {
  const { said } = await playChat('gemini-3.1-pro-preview', [
    { tool_calls: [reading('a.txt', { id: 'x', index: 0 })] },
  ]);
  expect(said.tool_calls[0].extra_content.google.thought_signature).toBe('skip_thought_signature_validator');
});

test("OpenRouter's reasoning details go back whole", async () => {
  const piece = (text, signature = null) => ({
    reasoning: text,
    reasoning_details: [{ type: 'reasoning.text', index: 0, text, signature }],
  });
  const sealed = { type: 'reasoning.encrypted', index: 1, data: 'abc' };
  const deltas = [
    piece('Let me '),
    piece('look.'),
    piece('', 'sig'),
    { reasoning_details: [sealed], tool_calls: [reading('a.txt', { id: 'x', index: 0 })] },
  ];
  expect((await playChat('z/glm', deltas)).said).toMatchObject({
    reasoning: 'Let me look.',
    reasoning_details: [{ type: 'reasoning.text', text: 'Let me look.', signature: 'sig' }, sealed],
  });
});

test('calls that all have index 0 stay apart, broken arguments go back to the model, and no usage is not free', async () => {
  const broken = { index: 0, id: 'y', function: { name: 'Read', arguments: '{"file_path": "say "hi""}' } };
  const { run, results } = await playChat('gpt-5.5', [
    { tool_calls: [reading('a.txt', { id: 'x', index: 0 })] },
    { tool_calls: [broken] },
  ]);
  expect(results).toEqual([expect.stringContaining('apple'), expect.stringMatching(/^Error: .*JSON/s)]);
  expect(run.costUsd).toBeGreaterThan(0.01);
});

test('Responses keeps the phase of a text, and takes items that only their own events carry', async () => {
  const message = (text, phase) => ({ type: 'message', phase, content: [{ type: 'output_text', text }] });
  const reply = (...items) => [
    ...items.map((item) => ({ type: 'response.output_item.done', item })),
    { type: 'response.completed', response: { status: 'completed', output: [] } },
  ];
  const readA = { type: 'function_call', call_id: 'x', ...reading('a.txt').function };
  const unsealed = { type: 'reasoning', id: 'rs_1', summary: [] };
  const { run, bodies } = await play(
    'openai-responses',
    'gpt-5.5',
    reply(unsealed, message('Looking.', 'commentary'), readA),
    reply(message('Done.', 'final_answer')),
  );
  expect(run.result).toBe('Done.');
  expect(bodies[1].input.slice(1, 3)).toEqual([
    { type: 'message', role: 'assistant', content: 'Looking.', phase: 'commentary' },
    readA,
  ]);
});

test.each([
  [
    429,
    { code: 'insufficient_quota', message: 'You exceeded your current quota.' },
    { status: 'paused', reason: expect.stringContaining('Raise the limit') },
  ],
  [
    404,
    { message: 'Not found' },
    { cause: 'setup', reason: expect.stringContaining('does not serve the API "openai-chat"') },
  ],
  [
    400,
    { code: 'context_length_exceeded', message: 'Input tokens exceed the configured limit.' },
    { reason: expect.stringContaining('too long') },
  ],
])('status %d with %j is not tried again', async (status, error, outcome) => {
  const { run, bodies } = await play('openai-chat', 'gpt-5.5', Response.json({ error }, { status }));
  expect(run).toMatchObject(outcome);
  expect(bodies).toHaveLength(1);
});
