import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { byTurn, call, lastResults, systemText, toolNames } from '../../stand-in/server.ts';
import { hasTestData, unpack } from '../../support/data.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject } from '../../support/project.ts';
import { serve } from './serve.ts';

const FILLER = 'It works on the records of the current account, and reports each one that it has changed. '.repeat(4);

async function withTools(count, script, settings = {}) {
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: 'shop', version: '1' });
    const inputSchema = z.object({ order: z.string() });
    const answer = ({ order }) => ({ content: [{ type: 'text', text: `Done with ${order}` }] });
    for (let n = 1; n < count; n++) server.registerTool(`job${n}`, { description: FILLER, inputSchema }, answer);
    server.registerTool('refundOrder', { description: `${FILLER}Gives the money back.`, inputSchema }, answer);
    return server;
  });
  const url = await serve((request) => handler.fetch(request));
  const project = makeProject({
    '.claude/agents/clerk.md': agentFile('clerk', {
      tools: 'mcp__shop',
      mcpServers: [{ shop: { type: 'http', url } }],
    }),
    '.claude/settings.json': { permissions: { allow: ['mcp__shop'] }, ...settings },
  });
  return useEngine(project, script);
}

const refund = call('CallTool', { tool: 'mcp__shop__refundOrder', input: { order: 'A7' } });

test('many MCP tools are looked up, and called under their own names', async () => {
  const { launch, run, api, eventsOf } = await withTools(
    120,
    byTurn(call('ToolSearch', { query: 'give money back' }), refund, 'Refunded.', refund, 'Again.'),
  );
  const { id, result } = await launch('clerk');
  expect(result).toBe('Refunded.');
  expect(toolNames(api.requests[0])).toEqual(['ToolSearch', 'CallTool']);
  expect(systemText(api.requests[0])).toContain('- mcp__shop__refundOrder: It works');
  expect(api.exchanges[0].bytes).toBeLessThan(16_000);
  expect(lastResults(api.requests[1])[0].text).toMatch(
    /^Tool \{"name":"mcp__shop__refundOrder".*"required":\["order"\]/,
  );
  expect(eventsOf(id, 'reply')[1].content.at(-1)).toMatchObject({
    name: 'mcp__shop__refundOrder',
    input: { order: 'A7' },
  });

  await run({ type: 'message', runId: id, content: 'Once more.' });
  expect([2, 4].map((index) => lastResults(api.requests[index])[0].text)).toEqual(['Done with A7', 'Done with A7']);
  expect(api.requests[4].tools).toEqual(api.requests[0].tools);
});

test('a rule on a tool holds when it is called through CallTool', async () => {
  const permissions = { allow: ['mcp__shop'], ask: ['mcp__shop__refundOrder'] };
  const { launch, api } = await withTools(120, byTurn(refund, 'Refused.'), { permissions });
  expect(await launch('clerk')).toMatchObject({ unasked: 1 });
  expect(lastResults(api.requests[1])).toMatchObject([{ isError: true }]);
});

test.each([
  [5, undefined, 5],
  [5, 'true', 2],
  [120, 'false', 120],
  [130, 'false', 2],
])('%i tools with ENABLE_TOOL_SEARCH=%s are sent as %i', async (count, value, sent) => {
  const { launch, api } = await withTools(count, byTurn('Done.'), { env: { ENABLE_TOOL_SEARCH: value } });
  await launch('clerk');
  expect(toolNames(api.requests[0])).toHaveLength(sent);
});

test('long lists of agents and skills are shortened, and each entry can be looked up', async () => {
  const files = Array.from({ length: 200 }, (_, n) => [
    [
      `.claude/agents/agent-${n}.md`,
      agentFile(`agent-${n}`, { description: FILLER + (n === 77 ? 'Tunes Postgres.' : '') }),
    ],
    [`.claude/skills/skill-${n}/SKILL.md`, agentFile(`skill-${n}`, { description: FILLER })],
  ]);
  const lookUp = (query) => call('ToolSearch', { query });
  const script = byTurn(lookUp('slow postgres query'), lookUp('select:skill-3'), 'Done.');
  const { run, api } = await useEngine(makeProject(Object.fromEntries(files.flat())), script);
  await run('Help.');
  expect(api.exchanges[0].bytes).toBeLessThan(40_000);
  expect(systemText(api.requests[0]).match(/^- (agent|skill)-\d+: It works/gm)).toHaveLength(400);
  expect(lastResults(api.requests[1])[0].text).toMatch(/^Agent agent-77: .*Tunes Postgres\./);
  expect(lastResults(api.requests[2])[0].text).toBe(`Skill skill-3: ${FILLER.trim()}`);
});

// Authors give examples of the requests that their agent is for. Each is a routing case, and is taken out of the file.
test.skipIf(!hasTestData)('a search with the request finds the agent that its author meant', async () => {
  const source = unpack('real-agents');
  const agents = new Map();
  for (const file of readdirSync(source, { recursive: true })
    .filter((name) => name.endsWith('.md'))
    .sort((a, b) => a.localeCompare(b))) {
    const text = readFileSync(join(source, file), 'utf8');
    const name = /^name: *([a-z][a-z\d-]*)\s*$/m.exec(text)?.[1];
    const description = /^description: *"?(.{40,}?)(Examples?:|<example>|$)/m.exec(text)?.[1];
    const request = /user: *\\?["']([^"\\]{20,})/.exec(text.split(/^---/m)[1] ?? '')?.[1];
    if (name && description && (request || !agents.has(name))) agents.set(name, { description, request });
  }
  const cases = [...agents].filter(([, { request }]) => request);
  const files = [...agents].map(([name, { description }]) => [
    `.claude/agents/${name}.md`,
    agentFile(name, { description }),
  ]);
  const calls = cases.map(([, { request }]) => ({ name: 'ToolSearch', input: { query: request } }));
  const { run, api } = await useEngine(makeProject(Object.fromEntries(files)), byTurn({ calls }, 'Done.'));
  await run('Help.');
  const found = lastResults(api.requests[1]).filter(({ text }, index) => text.includes(`Agent ${cases[index][0]}:`));
  expect(cases.length).toBeGreaterThan(50);
  expect(found.length / cases.length).toBeGreaterThan(0.5);
});
