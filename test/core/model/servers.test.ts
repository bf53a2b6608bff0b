import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request as forward, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo, Server } from 'node:net';
import { PDFDocument } from '@cantoo/pdf-lib';
import { expect, onTestFinished, test } from 'vitest';
import { findLocalServers } from '../../../src/core/model/index.ts';
import {
  byTurn,
  call,
  delegate,
  gate,
  httpError,
  inOrder,
  KEY,
  type Request,
  silence,
  systemText,
  taskText,
  together,
  turnOf,
} from '../../stand-in/server.ts';
import { useStandIn } from '../../support/api.ts';
import { runCli, startCli } from '../../support/cli.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject } from '../../support/project.ts';

const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==',
  'base64',
);
const team = (files = {}) =>
  makeProject({ '.claude/agents/worker.md': agentFile('worker', { tools: 'Read' }), ...files });
const read = (file_path: string) => call('Read', { file_path });
const isSummary = (request: Request) => JSON.stringify(request.messages.at(-1)).includes('nearly full');
const OLLAMA = { local: true, actsAs: 'ollama', contextWindow: 4096, models: ['small'] } as const;
const LLAMA = { local: true, actsAs: 'llama.cpp', contextWindow: 4096 } as const;
const endpoint = { key: undefined, aliases: { sonnet: 'small' } };

async function listening(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}
const serve = async (listener: RequestListener) => `http://127.0.0.1:${await listening(createServer(listener))}`;

test('both local servers are found at the ports that their variables name', async () => {
  const [ollama, llama] = [await useStandIn(() => '', OLLAMA), await useStandIn(() => '', LLAMA)];
  const env = { OLLAMA_HOST: new URL(ollama.url).host, LLAMA_ARG_PORT: new URL(llama.url).port };
  expect(await findLocalServers(env)).toEqual([
    { kind: 'ollama', url: ollama.url, models: ['small'] },
    { kind: 'llama.cpp', url: llama.url, models: ['local-model'] },
  ]);
});

test("a model on llama.cpp runs under its own name, for nothing, with none of Claude's settings", async () => {
  const { launch, api } = await useEngine(team(), () => 'Done.', { standIn: LLAMA });
  expect(await launch('worker')).toMatchObject({ status: 'completed', model: 'local-model', costUsd: 0 });
  expect(api.requests[0]).toMatchObject({ max_tokens: 2048 });
  expect(api.requests[0]).not.toHaveProperty('thinking');
});

test.each([
  ['by Ollama', OLLAMA, {}, 'OLLAMA_CONTEXT_LENGTH'],
  ['behind a gateway', { local: true }, { usage: { input_tokens: 4096 } }, 'more context'],
])('a prompt that was cut %s gives no result', async (_where, standIn, reply, advice) => {
  const { launch } = await useEngine(team(), () => ({ text: 'All is well.', ...reply }), { standIn, endpoint });
  const run = await launch('worker', 'word '.repeat(8000));
  expect(run).toMatchObject({
    status: 'failed',
    result: '',
    reason: expect.stringContaining('cut the prompt to 4096 tokens'),
  });
  expect(run.reason).toContain(advice);
});

test('when Ollama drops old messages, that reply is not used and the history is summarised', async () => {
  const script = inOrder(read('a.txt'), { text: 'What task?', usage: { input_tokens: 50 } }, 'The summary.', 'Done.');
  const { launch, eventsOf } = await useEngine(team({ 'a.txt': 'a' }), script, { standIn: OLLAMA, endpoint });
  const run = await launch('worker');
  expect(run.result).toBe('Done.');
  expect(eventsOf(run.id, 'compacted')).toHaveLength(1);
});

test('results are cut, and the history summarised, so that no request overflows a small window', async () => {
  let reads = 0;
  const project = team(
    Object.fromEntries([0, 1, 2, 3, 4, 5].map((n) => [`${n}.txt`, `line of file ${n}\n`.repeat(2000)])),
  );
  const script = (request: Request) => (isSummary(request) ? 'So far.' : reads < 6 ? read(`${reads++}.txt`) : 'Done.');
  const { launch, eventsOf } = await useEngine(project, script, { standIn: LLAMA });
  const run = await launch('worker');
  expect(run).toMatchObject({ status: 'completed', result: 'Done.' });
  expect(eventsOf(run.id, 'compacted').length).toBeGreaterThan(0);
  expect(eventsOf(run.id, 'tool_result')[0]?.content).toContain('Cut to fit');
});

test('a window that fills during a reply is summarised, or named as the cause', async () => {
  const full = { text: 'and so', stopReason: 'max_tokens', usage: { output_tokens: 24 } };
  const { launch, api } = await useEngine(team({ 'a.txt': 'a' }), inOrder(read('a.txt'), full, 'Summary.', 'Done.'), {
    standIn: LLAMA,
  });
  expect((await launch('worker')).result).toBe('Done.');
  api.script = () => full;
  expect((await launch('worker')).reason).toMatch(/window filled during the reply.*--ctx-size/);
});

test.each([
  ['Ollama', OLLAMA, 1],
  ['llama.cpp with a large window', { ...LLAMA, contextWindow: 100_000 }, 4],
  ['llama.cpp with a window for two', { ...LLAMA, contextWindow: 6000 }, 2],
])('%s gets only as many requests at once as it takes', async (_name, standIn, most) => {
  const full = gate();
  let [open, peak] = [0, 0];
  const script = async () => {
    peak = Math.max(peak, ++open);
    if (open === most) setTimeout(full.open, 100);
    await full.opened;
    open--;
    return 'Done.';
  };
  const { launch } = await useEngine(team(), script, { standIn, endpoint });
  const runs = await Promise.all([1, 2, 3, 4, 5, 6].map(() => launch('worker')));
  expect([peak, ...new Set(runs.map(({ status }) => status))]).toEqual([most, 'completed']);
});

test('requests that fill a shared window together are sent again one at a time', async () => {
  const both = gate();
  let seen = 0;
  const worker = async () => {
    if (++seen > 2) return 'Done.';
    if (seen === 2) both.open();
    await both.opened;
    return httpError(500, 'Context size has been exceeded.');
  };
  const main = byTurn(together(delegate('worker', 'a'), delegate('worker', 'b')), 'Both done.');
  const { run } = await useEngine(team(), (request) =>
    systemText(request).includes('You are worker') ? worker() : main(request),
  );
  expect((await run('Go')).children.map(({ status }) => status)).toEqual(['completed', 'completed']);
});

test.each([
  [400, 'messages.2.content.0: this input type is not allowed'],
  [500, 'image input is not supported - hint: you may need to provide the mmproj'],
])('an image that is refused with status %i becomes a note, for good', async (status, words) => {
  const script = (request: Request) =>
    JSON.stringify(request).includes('"image"')
      ? httpError(status, words)
      : byTurn(read('a.png'), 'I cannot see it.')(request);
  const { launch, run, api } = await useEngine(team({ 'a.png': PNG }), script);
  const { id, status: ended } = await launch('worker');
  expect(ended).toBe('completed');
  await run({ type: 'message', runId: id, content: 'And now?' });
  expect(api.requests).toHaveLength(4);
  expect(JSON.stringify(api.requests.at(-1))).toContain('An image is left out');
});

test('half of an emoji is mended before it is sent', async () => {
  const { launch, api } = await useEngine(team(), () => 'Done.');
  expect((await launch('worker', 'Look: \ud83d and 😀')).status).toBe('completed');
  expect(taskText(api.requests[0]!)).toBe('Look: \ufffd and 😀');
});

test('a small PDF is read, and not summarised away', async () => {
  const pdf = await PDFDocument.create();
  pdf.addPage().drawText(Array.from({ length: 6000 }, (_, n) => ((n * 2654435761) % 2 ** 32).toString(36)).join(' '), {
    maxWidth: 1e9,
  });
  const { launch, api } = await useEngine(team({ 'a.pdf': await pdf.save() }), byTurn(read('a.pdf'), 'Read.'), {
    standIn: { local: true },
    endpoint,
  });
  expect(await launch('worker')).toMatchObject({ result: 'Read.', requests: 2 });
  expect(api.exchanges[1]?.bytes).toBeGreaterThan(30_000);
  expect(turnOf(api.requests[1]!)).toBe(2);
});

test('another server gets the key in both headers', async () => {
  const { launch, api } = await useEngine(team(), () => 'Done.');
  await launch('worker');
  expect(api.exchanges[0]?.headers).toMatchObject({ 'x-api-key': KEY, authorization: `Bearer ${KEY}` });
});

test('a reply that cannot be read fails at once, and says why', async () => {
  let requests = 0;
  const url = await serve((request, response) => {
    requests += Number(request.method === 'POST');
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end('event: message_start\ndata: {oops\n\n');
  });
  const { launch } = await useEngine(team(), () => '', { endpoint: { url } });
  expect(await launch('worker')).toMatchObject({
    status: 'failed',
    reason: expect.stringMatching(/cannot be read.*JSON/),
  });
  expect(requests).toBe(1);
});

test('the command line goes through the proxy, except to the hosts in NO_PROXY', async () => {
  const api = await useStandIn(() => 'Done.');
  let proxied = 0;
  const HTTP_PROXY = await serve((request, response) => {
    proxied++;
    const { method, headers } = request;
    const onward = forward(api.url + new URL(request.url!).pathname, { method, headers });
    request
      .pipe(onward)
      .on('response', (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers)));
  });
  expect((await runCli(team(), ['run', 'Hi'], { api, env: { HTTP_PROXY, NO_PROXY: '127.0.0.1' } })).stdout).toBe(
    'Done.\n',
  );
  expect(proxied).toBe(0);
  expect((await runCli(team(), ['run', 'Hi'], { api, env: { HTTP_PROXY } })).stdout).toBe('Done.\n');
  expect(proxied).toBeGreaterThan(0);
  expect((await runCli(team(), ['run', 'Hi'], { api, env: { HTTPS_PROXY: 'socks5://a' } })).stderr).toContain(
    'HTTPS_PROXY must be',
  );
});

test('a certificate that is not trusted names the variable, and HTTPS goes through HTTPS_PROXY once it is', async () => {
  const project = team();
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', 'key', '-out', 'cert', ...subject],
    { cwd: project.dir, stdio: 'ignore' },
  );
  const secure = createSecureServer({ key: project.read('key'), cert: project.read('cert') }, (_, response) =>
    response.writeHead(401).end(),
  );
  const env = { ANTHROPIC_BASE_URL: `https://127.0.0.1:${await listening(secure)}` };
  expect(await runCli(project, ['run', 'Hi'], { env })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('NODE_EXTRA_CA_CERTS'),
  });

  let tunnels = 0;
  const proxy = createServer().on('connect', (_request, socket) => {
    tunnels++;
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    secure.emit('connection', socket);
  });
  const trusted = {
    ...env,
    NODE_EXTRA_CA_CERTS: project.path('cert'),
    HTTPS_PROXY: `127.0.0.1:${await listening(proxy)}`,
  };
  expect((await runCli(project, ['run', 'Hi'], { env: trusted })).stderr).toContain('needs an API key');
  expect(tunnels).toBeGreaterThan(0);
});

test('text that had streamed before a Stop is kept, outside the history', async () => {
  const { engine, api, eventsOf, run } = await useEngine(team(), inOrder(silence('So far'), 'Done.'));
  const streamed = gate();
  engine.subscribe((update) => update.type === 'delta' && update.text.includes('far') && streamed.open());
  const runId = await engine.send({ type: 'launch', agent: 'worker', task: 'Go' });
  await streamed.opened;
  await run({ type: 'stop', runId });
  expect(eventsOf(runId, 'reply')).toMatchObject([
    { stopReason: 'interrupted', discarded: true, content: [{ text: 'So far' }] },
  ]);
  await run({ type: 'resume', runId });
  expect(JSON.stringify(api.requests[1])).not.toContain('So far');
});

test('a request that is under way at a kill is charged, once', async () => {
  const project = team();
  const api = await useStandIn(inOrder(silence(), 'Done.'));
  const { child, result } = startCli(project, ['run', 'Go'], { api });
  await expect.poll(() => api.requests).toHaveLength(1);
  child.kill('SIGKILL');
  await result;
  const [{ id, costUsd }] = (await runCli(project, ['runs', '--json'])).json<[{ id: string; costUsd: number }]>();
  expect(costUsd).toBeGreaterThan((api.requests[0]!.max_tokens * 10) / 1e6);
  const resumed = (await runCli(project, ['resume', id, '--json'], { api })).json<{ costUsd: number }>();
  expect(resumed.costUsd - costUsd).toBeGreaterThan(0);
  expect(resumed.costUsd - costUsd).toBeLessThan(0.02);
});

test.each([
  ['is cut off', { text: '{"ok": true}', stopReason: 'max_tokens' }, 'did not finish'],
  ['takes too long', silence(), 'timed out after 1s'],
])('a prompt hook whose answer %s gives no verdict', async (_what, answer, words) => {
  const hooks = { PreToolUse: [{ hooks: [{ type: 'prompt', prompt: 'Is it safe?', timeout: 1 }] }] };
  const project = team({ 'a.txt': 'a', '.claude/settings.json': { hooks } });
  const script = (request: Request) =>
    taskText(request).includes('Is it safe?') ? answer : byTurn(read('a.txt'), 'Done.')(request);
  const { launch, eventsOf, api } = await useEngine(project, script);
  const { id } = await launch('worker');
  expect(eventsOf(id, 'hook')).toMatchObject([{ verdict: 'error', message: expect.stringContaining(words) }]);
  expect(api.requests[1]).toMatchObject({
    thinking: { type: 'adaptive' },
    output_config: { effort: 'low' },
    max_tokens: 9216,
  });
});
