// What every provider must do. Each plays the same scripts, through a server of its own API.
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { describe, expect, test, vi } from 'vitest';
import { route } from '../../../src/core/model/router.ts';
import { editorProvider } from '../../../src/extension/setup/editor-models.ts';
import { bedrock, foundry, vertex } from '../../stand-in/fronts/clouds.ts';
import { chat, responses } from '../../stand-in/fronts/openai.ts';
import { serveInEditor } from '../../stand-in/fronts/vscode.ts';
import {
  byTurn,
  call,
  cutStream,
  httpError,
  inOrder,
  KEY,
  lastResults,
  lastText,
  rateLimited,
  refusal,
  silence,
  streamError,
  systemText,
  together,
  toolNames,
} from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { useFront } from '../../support/fronts.ts';
import { agentFile, makeProject } from '../../support/project.ts';
import { serve } from '../tools/serve.ts';

vi.mock('vscode', () => import('../../stand-in/fronts/vscode.ts'));

const CLAUDE = { model: 'claude-sonnet-5-6', usd: [2, 10], isClaude: true };
const GPT = { model: 'gpt-5.5', usd: [5, 30] };
const PROVIDERS = [
  { name: 'Messages', ...CLAUDE, endpoint: {} },
  { name: 'Foundry', ...CLAUDE, dialect: foundry, path: '/anthropic', endpoint: {} },
  { name: 'Bedrock', ...CLAUDE, usd: [2.2, 11], dialect: bedrock, endpoint: { api: 'bedrock', region: 'us-east-1' } },
  { name: 'Vertex', ...CLAUDE, dialect: vertex, endpoint: { api: 'vertex', region: 'global', project: 'mine' } },
  { name: 'Chat Completions', ...GPT, dialect: chat, endpoint: { api: 'openai-chat' } },
  { name: 'Responses', ...GPT, dialect: responses, endpoint: { api: 'openai-responses' } },
  { name: 'VS Code', model: 'fake/one' },
];

const PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);
const read = (file_path = 'a.txt') => call('Read', { file_path });

describe.each(PROVIDERS)('$name', ({ model, usd, isClaude, dialect, path = '', endpoint }) => {
  const isEditor = !endpoint;

  /** The agent `worker` on this provider, under the name `it`, with no default provider behind it. */
  async function start(script, { agent = {}, silenceMs, standIn, ...options } = {}) {
    const project = makeProject(
      {
        'a.txt': 'apple\n',
        'b.txt': 'banana\n',
        'long.txt': 'a line of some length\n'.repeat(500),
        'dot.png': PIXEL,
        '.claude/agents/worker.md': agentFile('worker', { tools: 'Read', deputy: { model: `it/${model}` }, ...agent }),
      },
      { overrides: { allow: ['mcp__many'] } },
    );
    const none = { record: { id: 'none', aliases: {} }, error: new Error('The default provider was used.') };
    let url: string;
    const played = await useEngine(project, script, {
      ...options,
      standIn: { local: !isClaude, ...standIn },
      async provider(connect) {
        const it = isEditor
          ? await editorProvider({}, project.workspace)
          : connect({ ...endpoint, url, key: KEY, silenceMs });
        return route(project.workspace, { fallback: none, named: new Map([['it', it]]) });
      },
    });
    const front = dialect && (await useFront(dialect, played.api));
    url = (front ?? played.api).url + path;
    serveInEditor(played.api);
    const bodies = () => front?.exchanges.map(({ body }) => body) ?? played.api.requests;
    return { ...played, bodies, work: () => played.launch('worker') };
  }

  test('runs tools, streams the text, and gives the model its reasoning back', async () => {
    const calls = together(read(), read('b.txt'), read('dot.png'), read('missing.txt'));
    const { work, engine, api } = await start(
      byTurn({ thinking: 'I need them all.', text: 'Looking.', ...calls }, 'Fruit, 과일.'),
    );
    let streamed = '';
    engine.subscribe((update) => {
      if (update.type === 'delta' && update.kind === 'text') streamed += update.text;
    });
    expect(await work()).toMatchObject({ status: 'completed', result: 'Fruit, 과일.' });
    expect(streamed).toBe('Looking.Fruit, 과일.');
    const [first, second] = api.requests;
    expect(systemText(first)).toContain('You are worker.');
    const [a, b, , missing] = lastResults(second);
    expect([a.text, b.text]).toEqual([expect.stringContaining('apple'), expect.stringContaining('banana')]);
    expect(missing.isError || missing.text.startsWith('Error')).toBe(true);
    expect(JSON.stringify(second.messages)).toContain(PIXEL.toString('base64'));
    // VS Code tells no reasoning.
    expect(JSON.stringify(second.messages).includes('I need them all.')).toBe(!isEditor);
  });

  test('charges its own price, and stops at the budget', async () => {
    let turn = 0;
    const usage = {
      input_tokens: 1000,
      output_tokens: 4000,
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: 0,
    };
    const script = () => ({
      ...call('Read', { file_path: 'long.txt', offset: ++turn, limit: 50 }),
      text: 'word '.repeat(2000),
      usage,
    });
    const { work } = await start(script, { limits: { budgetUsd: 0.6 } });
    const run = await work();
    expect(run).toMatchObject({ status: 'paused', cause: 'budget' });
    expect(run.requests).toBeGreaterThan(1);
    expect(run.chargedUsd).toBeLessThanOrEqual(0.6);
    const { inputTokens, outputTokens } = run.usage;
    if (usd) expect(run.costUsd).toBeCloseTo((inputTokens * usd[0] + outputTokens * usd[1]) / 1e6);
    else expect(run.costUsd).toBeNull();
    if (usd) expect(inputTokens).toBe(1000 * turn);
  });

  test('Stop hangs up at once, and the run can go on', async () => {
    const { engine, run, api } = await start(inOrder(read(), silence('Half a'), 'Whole.'));
    const streaming = new Promise((resolve) =>
      engine.subscribe((update) => update.type === 'delta' && update.kind === 'text' && resolve(0)),
    );
    const runId = await engine.send({ type: 'launch', agent: 'worker', task: 'Go' });
    await streaming;
    expect(await run({ type: 'stop', runId })).toMatchObject({ status: 'cancelled' });
    await expect.poll(() => api.exchanges[1].aborted).toBe(true);
    // The new text follows a tool's result in one turn.
    expect(await run({ type: 'message', runId, content: 'Go on.' })).toMatchObject({ result: 'Whole.' });
    expect([lastResults(api.requests[2]).length, lastText(api.requests[2])]).toEqual([1, 'Go on.']);
  });

  test.each([
    ['a rate limit', rateLimited()],
    ['a server error', httpError(500)],
    ['an error inside the stream', streamError()],
    ['a cut stream', cutStream()],
  ])('goes on after %s', async (_name, fault) => {
    const { work, run, api } = await start(inOrder(fault, 'Done.'));
    const first = await work();
    // Each try may use up a plan's quota, so VS Code's models wait for the user.
    expect(first.status).toBe(isEditor ? 'paused' : 'completed');
    expect(isEditor ? await run({ type: 'resume', runId: first.id }) : first).toMatchObject({ result: 'Done.' });
    expect(api.requests).toHaveLength(2);
  });

  test('summarises a history that the server finds too long', async () => {
    let reads = 0;
    const script = (request) =>
      lastText(request).includes('context is nearly full')
        ? 'I was reading.'
        : reads++ < 6
          ? call('Read', { file_path: 'long.txt', offset: reads })
          : 'Done.';
    const { work, eventsOf } = await start(script, { standIn: { contextWindow: 12_000 }, allowRejections: true });
    const run = await work();
    expect(run, run.reason).toMatchObject({ status: 'completed', result: 'Done.' });
    expect(eventsOf(run.id, 'compacted').length).toBeGreaterThan(0);
  });

  test('mends calls with one id, and a call written as text', async () => {
    const twins = {
      calls: ['a.txt', 'b.txt'].map((file_path) => ({ id: 'same', name: 'Read', input: { file_path } })),
    };
    const written = '<tool_call>{"name": "Read", "arguments": {"file_path": "long.txt"}}</tool_call>';
    const { work, api } = await start(byTurn({ ...twins, stopReason: 'end_turn' }, written, 'Done.'), {
      allowRejections: true,
    });
    expect(await work()).toMatchObject({ status: 'completed', toolCalls: 3 });
    expect(lastResults(api.requests[1]).map(({ text }) => /apple|banana/.exec(text)?.[0])).toEqual(['apple', 'banana']);
  });

  test('reaches each of 200 tools', async () => {
    const handler = createMcpHandler(() => {
      const server = new McpServer({ name: 'many', version: '1' });
      for (let n = 0; n < 200; n++)
        server.registerTool(`t${n}`, {}, () => ({ content: [{ type: 'text', text: `From ${n}` }] }));
      return server;
    });
    const url = await serve((request) => handler.fetch(request));
    const use = (request, tool) => {
      if (toolNames(request).includes(tool)) return call(tool);
      return systemText(request).includes(`- ${tool}`) ? call('CallTool', { tool, input: {} }) : call('Unlisted');
    };
    const script = byTurn(
      (request) => together(use(request, 'mcp__many__t0'), use(request, 'mcp__many__t199')),
      'Done.',
    );
    const { work, api } = await start(script, {
      agent: { tools: 'Read, mcp__many', mcpServers: [{ many: { type: 'http', url } }] },
    });
    expect((await work()).status).toBe('completed');
    expect(lastResults(api.requests[1]).map(({ text }) => text)).toEqual(['From 0', 'From 199']);
  });

  // VS Code has no keys, stop reasons, time limit or request body.
  if (isEditor) return;

  test('the transcript has the exact request', async () => {
    const { work, engine, bodies } = await start(byTurn({ thinking: 'Hm.', ...read() }, 'Done.'));
    const { id } = await work();
    const shown = JSON.parse(
      JSON.stringify(
        await engine.request(
          id,
          engine.events(id).findLastIndex(({ type }) => type === 'request'),
        ),
      ),
    );
    // The SDKs add these, and the clouds take the model in the address.
    const unsent = { stream: undefined, anthropic_version: undefined, ...(endpoint.region && { model: undefined }) };
    expect({ ...shown, ...unsent }).toEqual({ ...bodies()[1], ...unsent });
  });

  test('tries again after a silence', async () => {
    const { work, eventsOf } = await start(inOrder(silence('Half'), 'Done.'), { silenceMs: 1500 });
    const run = await work();
    expect(run.result).toBe('Done.');
    expect(eventsOf(run.id, 'retry')[0].reason).toBe('the server went silent');
  });

  test('runs no call of a reply that was cut off or refused', async () => {
    const cutOff = (request) => ({ ...read(), stopReason: 'max_tokens', usage: { output_tokens: request.max_tokens } });
    const { work, api } = await start(inOrder(cutOff, { ...read(), ...refusal('No.') }));
    expect(await work()).toMatchObject({ status: 'failed', reason: expect.stringContaining('refused'), toolCalls: 0 });
    expect(api.requests[1].max_tokens).toBeGreaterThan(api.requests[0].max_tokens);
  });

  test('a refused key is a fault of the set-up, and is not repeated', async () => {
    const { work, api } = await start(() => httpError(401, `Wrong key: ${KEY}`));
    const run = await work();
    expect(run).toMatchObject({ cause: 'setup', reason: expect.stringMatching(/refused the API key .*Set the key/) });
    expect([api.requests.length, run.reason.includes(KEY)]).toEqual([1, false]);
  });
});
