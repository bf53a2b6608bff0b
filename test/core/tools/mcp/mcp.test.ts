import { join } from 'node:path';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { expect, test } from 'vitest';
import {
  byTurn,
  call,
  delegate,
  lastResults,
  lastText,
  taskText,
  together,
  toolNames,
} from '../../../stand-in/server.ts';
import { useStandIn } from '../../../support/api.ts';
import { startCli } from '../../../support/cli.ts';
import { useEngine } from '../../../support/engine.ts';
import { makeProject } from '../../../support/project.ts';
import { drive } from '../drive.ts';
import { allEnded, pidsOf } from '../processes.ts';
import { serve } from '../serve.ts';
import { notesServer } from './notes-server.ts';

const SCRIPT = join(import.meta.dirname, 'notes-server.ts');
const NOTES = { command: process.execPath, args: ['--no-warnings', SCRIPT] };
/** As with npx, the server is a grandchild. */
const WRAPPED = { command: 'sh', args: ['-c', '"$0" "$1"; true', process.execPath, SCRIPT] };
const configured = (notes: object) => ({ '.mcp.json': { mcpServers: { notes } } });
const add = call('mcp__notes__add', { a: 1, b: 2 });

test('offers a stdio server’s tools in a form that the API takes', async () => {
  const env = { GREETING: `\${WORD} \${UNSET:-there}` };
  const project = makeProject(configured({ ...NOTES, env }), { env: { WORD: 'hello', ANTHROPIC_API_KEY: 'sk-dummy' } });
  const { texts, results, events, tree } = await drive(project, [
    add,
    call('mcp__notes__add', { a: 'one' }),
    call('mcp__notes__find_note', { id: 1 }),
    (request) => call(toolNames(request).find((name) => name.includes('long_')) ?? ''),
    call('mcp__notes__env'),
    call('mcp__notes__flood'),
    call('mcp__notes__picture'),
  ]);
  expect(tree.status).toBe('completed');
  expect(results.slice(0, 4)).toMatchObject([{ text: '3' }, { isError: true }, { text: '{"id":1}' }, { text: 'long' }]);
  expect(texts[4]).toContain('"GREETING":"hello there"');
  expect(texts[4]).not.toContain('sk-dummy');
  expect(texts[5]?.length).toBeLessThan(31_000);
  expect(events.findLast(({ type }) => type === 'tool_result')).toMatchObject({
    content: [{ source: { media_type: 'image/png' } }],
  });
  await allEnded(project, 1);
});

test('reaches an HTTP server with its headers', async () => {
  const handler = createMcpHandler(notesServer);
  const url = await serve((request) =>
    request.headers.get('x-token') === 'abc' ? handler.fetch(request) : new Response('No', { status: 401 }),
  );
  const agent = (token: string) => ({
    tools: 'mcp__notes__add',
    mcpServers: [{ notes: { type: 'http', url, headers: { 'x-token': token } } }],
  });
  const project = makeProject({}, { env: { TOKEN: 'abc' } });
  const { texts, first } = await drive(project, [add], { agent: agent(`\${TOKEN}`) });
  expect([toolNames(first), texts]).toEqual([['mcp__notes__add'], ['3']]);
  const { tree } = await drive(project, [add], { agent: agent('wrong') });
  expect(tree).toMatchObject({ status: 'failed', reason: expect.stringContaining('401') });
});

test('the agents of a conversation share one process, which ends with it, and others start none', async () => {
  const project = makeProject(configured(WRAPPED));
  await drive(project, [], { agent: { tools: 'Read' } });
  await drive(project, [], { agent: { disallowedTools: 'mcp__notes' } });
  expect(pidsOf(project)).toEqual([]);

  const workers = [1, 2, 3].map((number) => delegate('general-purpose', `Task ${number}`));
  const { api, run, engine } = await useEngine(project, (request) =>
    (taskText(request).startsWith('Task') ? byTurn(add, 'Added.') : byTurn(together(...workers), 'Done.'))(request),
  );
  await run('Go', { mode: 'bypassPermissions' });
  expect(api.requests.flatMap(lastResults).filter(({ text }) => text === '3')).toHaveLength(3);
  await engine.close();
  await allEnded(project, 1);
});

test('a server that crashes says why, and is started again', async () => {
  const project = makeProject();
  const { texts } = await drive(project, [call('mcp__notes__crash'), add], {
    agent: { mcpServers: [{ notes: NOTES }] },
  });
  expect(texts).toEqual([expect.stringContaining('out of ink'), '3']);
  await allEnded(project, 2);
});

test.each(['SIGINT', 'SIGKILL'] as const)('a server in mid-call ends when Deputy gets %s', async (signal) => {
  const project = makeProject(configured(WRAPPED));
  const api = await useStandIn(byTurn(call('mcp__notes__hang')));
  const { child, result } = startCli(project, ['run', 'Go', '--trust', '--allowed-tools', 'mcp__notes'], { api });
  await expect.poll(() => api.requests, { timeout: 30_000 }).toHaveLength(1);
  child.kill(signal);
  await result;
  await allEnded(project, 1);
});

test.each([
  [{ command: 'no-such-program' }, 'no-such-program'],
  [{ command: 'sh', args: ['-c', 'echo no database >&2; exit 1'] }, 'no database'],
  [{ command: `\${UNSET}` }, 'UNSET, which is not set'],
  [{ args: [] }, 'needs a "command"'],
])('an agent whose only server is %j does not start', async (config, reason) => {
  const { tree, requests } = await drive(makeProject(configured(config)), [], { agent: { tools: 'mcp__notes' } });
  expect(tree).toMatchObject({ status: 'failed', reason: expect.stringContaining(reason) });
  expect(requests).toEqual([]);
});

test('the user and the model are told of a missing server or tool', async () => {
  const agent = { tools: 'Read, mcp__notes__add, mcp__notes__erase', mcpServers: ['notes', 'github'] };
  const { first, notices } = await drive(makeProject(configured(NOTES)), [], { agent });
  expect(toolNames(first)).toEqual(['Read', 'mcp__notes__add']);
  expect(lastText(first)).toMatch(/do not guess.*github.*mcp__notes__erase/s);
  expect(notices).toEqual([expect.stringContaining('github'), expect.stringContaining('mcp__notes__erase')]);
});
