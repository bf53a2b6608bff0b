import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createMcpHandler } from '@modelcontextprotocol/server';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { listCommands } from '../../../../src/core/commands/index.ts';
import { plainSchema } from '../../../../src/core/tools/mcp/schema.ts';
import { call, lastText, systemText, toolNames } from '../../../stand-in/server.ts';
import { runCli } from '../../../support/cli.ts';
import { useEngine } from '../../../support/engine.ts';
import { makeProject, REPOSITORY } from '../../../support/project.ts';
import { drive } from '../drive.ts';
import { serve } from '../serve.ts';
import { notesServer } from './notes-server.ts';

const reference = (name: string) => ({
  command: process.execPath,
  args: [join(REPOSITORY, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`)],
});
const configured = (mcpServers: object) => ({ '.mcp.json': { mcpServers } });

test("server-everything's tools, instructions, resources and roots all reach the agent", async () => {
  const project = makeProject(configured({ all: reference('everything') }));
  const read = (uri: string) => call('ReadMcpResourceTool', { server: 'all', uri });
  const { texts, first, notices } = await drive(project, [
    call('mcp__all__get-sum', { a: 1, b: 2 }),
    call('mcp__all__get-structured-content', { location: 'Chicago' }),
    call('mcp__all__get-roots-list'),
    call('ListMcpResourcesTool'),
    read('demo://resource/dynamic/text/7'),
    read('demo://nothing'),
  ]);
  expect(notices).toEqual([]);
  expect(systemText(first)).toMatch(/mcp__all__\* tools, in their server's words:\n# Everything Server/);
  expect(texts).toEqual(
    [
      /is 3/,
      /temperature/,
      project.dir,
      /static\/document.*\{resourceId\}/s,
      /Resource 7/,
      /"all" failed.*not found/,
    ].map((part) => expect.stringMatching(part)),
  );
});

test("a server's prompts are commands, which are listed once it has run", async () => {
  const project = makeProject(configured({ all: reference('everything') }));
  project.write('.claude/settings.json', { permissions: { deny: ['mcp__all__simple-prompt'] } });
  const { run, api } = await useEngine(project, lastText);
  const { id, result } = await run('/mcp__all__args-prompt "San Jose" New Mexico');
  expect(result).toContain("What's weather in San Jose, New Mexico?");
  const say = (content: string) => run({ type: 'message', runId: id, content });
  expect((await say('/mcp__all__args-prompt state=Ohio Akron')).result).toContain('Akron, Ohio');
  expect((await say('/mcp__all__args-prompt')).reason).toContain('takes <city> [state]');
  expect((await say('/mcp__all__arg-prompt x')).reason).toContain('Did you mean mcp__all__args-prompt?');
  expect((await say('/mcp__all__simple-prompt')).reason).toContain('is denied');
  expect(api.requests).toHaveLength(2);
  expect(listCommands(project.config)).toContainEqual(
    expect.objectContaining({ name: 'mcp__all__args-prompt', hint: '<city> [state]' }),
  );
  expect((await runCli(project, ['commands'])).stdout).toContain('/mcp__all__args-prompt');
});

test('an agent has only the resource tools that it lists, and no instructions for tools that it lacks', async () => {
  const project = makeProject(configured({ all: reference('everything') }));
  const { first } = await drive(project, [], { agent: { tools: 'ReadMcpResourceTool' } });
  expect(toolNames(first)).toEqual(['ReadMcpResourceTool']);
  expect(systemText(first)).not.toContain('Everything Server');
});

test("server-filesystem works in the roots, which for an isolated agent is its worktree and not the user's checkout", async () => {
  const project = makeProject({ ...configured({ fs: reference('filesystem') }), a: 'text' }, { git: true });
  const write = call('mcp__fs__write_file', { path: project.path('b'), content: 'new' });
  const list = call('mcp__fs__list_allowed_directories');
  const isolated = await drive(project, [list, list, write], { agent: { isolation: 'worktree' } });
  expect(isolated.texts.slice(1)).toEqual([
    expect.stringContaining(project.home),
    expect.stringContaining('Access denied'),
  ]);
  expect(existsSync(project.path('b'))).toBe(false);
  await drive(project, [list, write]);
  expect(project.read('b')).toBe('new');
});

test.each([undefined, 'worktree'])(
  'roots do not widen a server that was given its folders (isolation: %s)',
  async (isolation) => {
    const { command, args } = reference('filesystem');
    const files = { ...configured({ fs: { command, args: [...args, './docs'] } }), 'docs/a': 'text', private: 'text' };
    const project = makeProject(files, { git: true });
    const list = call('mcp__fs__list_allowed_directories');
    const { texts } = await drive(project, [list, list], { agent: isolation ? { isolation } : {} });
    expect(texts[1]).toMatch(/^Allowed directories:\s+\S+docs$/);
    expect(texts[1]).toContain(isolation ? project.home : project.path('docs'));
  },
);

test('no odd tool, line or block costs the others', async () => {
  const odd = { command: process.execPath, args: ['--no-warnings', join(import.meta.dirname, 'odd-server.ts')] };
  const search = call('mcp__odd__search', { filter_name_1: 'a', filter_name: 'b', page: { top: 1 } });
  const { first, texts, notices } = await drive(
    makeProject(configured({ '//': 'Ours', odd })),
    [search, call('mcp__odd__bare')],
    {
      agent: { tools: 'mcp__odd' },
    },
  );
  const object = (properties: object) => expect.objectContaining({ type: 'object', properties });
  expect(first.tools).toMatchObject([
    { name: 'mcp__odd__bare', input_schema: object({}) },
    { name: 'mcp__odd__either', input_schema: object({ id: { type: 'integer' }, title: {} }) },
    { name: 'mcp__odd__old', input_schema: object({ n: {}, m: {} }) },
    { name: 'mcp__odd__search', input_schema: { required: ['filter_name_1'] } },
  ]);
  expect(texts).toEqual([
    '[Left out: hologram]\n{"filter[name]":"a","filter_name":"b","page":{"$top":1}}',
    '[Left out: hologram]\n{}',
  ]);
  expect(notices).toEqual(['The tool mcp__odd__deep is left out: its schema is more than 64 levels deep.']);
});

test('any property names become ones that the API takes, and come back as they were', async () => {
  const name = fc.oneof(
    fc.string({ unit: 'grapheme', maxLength: 80 }),
    fc.constantFrom('a', 'a[]', 'a()', 'a_1', 'a_2'),
  );
  const property = fc.property(fc.uniqueArray(name), fc.jsonValue(), (names, junk) => {
    const { schema, restore } = plainSchema({
      allOf: junk,
      properties: Object.fromEntries(names.map((each) => [each, junk])),
    });
    const offered = Object.keys(schema.properties as object);
    expect(offered.filter((each) => !/^[\w.-]{1,64}$/.test(each))).toEqual([]);
    expect(Object.keys(restore(schema.properties) as object).sort()).toEqual(names.toSorted());
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('an HTTP server that has lost its session is joined again, and an endless reply is cut off', async () => {
  const handler = createMcpHandler(notesServer);
  let session = 'first';
  const url = await serve(async (request) => {
    if ((request.headers.get('mcp-session-id') ?? session) !== session) return new Response('Gone', { status: 404 });
    if ((await request.clone().text()).includes('flood')) return Response.json({ text: 'x'.repeat(11_000_000) });
    const response = await handler.fetch(request);
    return new Response(response.body, {
      status: response.status,
      headers: [...response.headers, ['mcp-session-id', session]],
    });
  });
  const restarted = () => {
    session = 'second';
    return call('mcp__notes__add', { a: 1, b: 2 });
  };
  const { texts } = await drive(makeProject(configured({ notes: { url } })), [restarted, call('mcp__notes__flood')]);
  expect(texts).toEqual(['3', expect.stringContaining('more than 10 MB')]);
});
