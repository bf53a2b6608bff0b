import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as lsp from 'vscode-languageserver/node';
import { CLI } from '../support/cli.ts';
import { agentFile, makeProject } from '../support/project.ts';
import { startServer } from './session.ts';

const FILE = '.claude/agents/team/mine.md';
const agent = (lines: string) => `---\nname: mine\ndescription: 日本語 🙂 does my work.\n${lines}\n---\nDo it.\n`;
const SKILL = '---\ndescription: How we write.\n---\nBe brief.';
const eventually = <Value>(read: () => Value) => expect.poll(read, { timeout: 20_000 });

test('flags the exact word as it is typed, fixes it in place, and clears up when the file closes', async () => {
  const server = await startServer(makeProject());
  const crlf = (text: string) => text.replaceAll('\n', '\r\n');
  const broken = await server.show(FILE, crlf(agent('# 🙂\ntools: Read, Gr▮pe # search')));
  await eventually(broken.flagged).toEqual(['Grpe']);

  const [fix] = await broken.fixes();
  expect(fix).toMatchObject({ kind: 'quickfix', result: crlf(agent('# 🙂\ntools: Read, Grep # search')) });
  await eventually((await server.show(FILE, fix?.result)).flagged).toEqual([]);

  await eventually((await server.show(FILE, agent('permissionMode: sometimes'))).flagged).toEqual(['sometimes']);
  const uri = server.uriOf(FILE);
  await server.connection.sendNotification(lsp.DidCloseTextDocumentNotification.type, { textDocument: { uri } });
  await eventually(() => server.published.get(uri)?.diagnostics).toEqual([]);
});

test('applies every safe fix at once, and no guess', async () => {
  const server = await startServer(makeProject());
  const page = await server.show(FILE, agent('allowed-tools: read, Grpe'));
  const results = (await page.fixes(['source.fixAll'])).map(({ result }) => result);
  expect(results).toEqual([agent('tools: Read, Grpe')]);
  expect(await (await server.show(FILE, results[0])).fixes(['source.fixAll'])).toEqual([]);
});

test('checks again when files change on disk', async () => {
  const project = makeProject();
  const server = await startServer(project);
  const page = await server.show(FILE, agent('tools: Read\nskills: house-style'));
  await eventually(page.flagged).toEqual(['house-style']);
  project.write('.claude/skills/house-style/SKILL.md', SKILL);
  await server.connection.sendNotification(lsp.DidChangeWatchedFilesNotification.type, { changes: [] });
  await eventually(page.flagged).toEqual([]);
});

test('checks each file against its own project, and leaves other Markdown alone', async () => {
  const text = agent('tools: Read\nskills: house-style, absent');
  const project = makeProject(
    { 'packages/a/.claude/skills/house-style/SKILL.md': SKILL, [`packages/a/${FILE}`]: text },
    { home: { [FILE]: text } },
  );
  const server = await startServer(project);
  const other = await server.show('docs/agents/page.md', text);
  const nested = await server.show(`packages/a/${FILE}`);
  await eventually(nested.flagged).toEqual(['absent']);
  await eventually((await server.show(join(project.home, FILE))).flagged).toEqual(['house-style', 'absent']);
  expect(other.flagged()).toEqual([]);
  expect(await nested.lenses()).toEqual([]);
});

test("checks a plugin's agents in its own repository", async () => {
  const server = await startServer(makeProject({ '.claude-plugin/plugin.json': { name: 'kit' } }));
  await eventually((await server.show('agents/mine.md', agent('tools: Grpe'))).flagged).toContain('Grpe');
});

test("checks workflows, the user's too, against the project's agents", async () => {
  const project = makeProject({ [FILE]: agentFile('mine') });
  const server = await startServer(project);
  const step = (id: string) => `  - { id: ${id}, agent: ${id}, prompt: Go. }\n`;
  for (const folder of [project.dir, project.home]) {
    const text = `name: flow\ndescription: Flows.\nsteps:\n${step('mine')}${step('nobody')}`;
    await eventually((await server.show(join(folder, '.deputy/workflows/flow.yaml'), text)).flagged).toEqual([
      'nobody',
    ]);
  }
});

test('knows a file that is opened through a link to its project', async () => {
  const project = makeProject({ [FILE]: agent('tools: Read') });
  const link = join(project.scratch, 'link');
  symlinkSync(project.dir, link, 'junction');
  const page = await (await startServer(project, { folders: [link] })).show(join(link, FILE));
  await eventually(page.flagged).toEqual([]);
  expect(await page.lenses()).toHaveLength(3);
});

test('offers to run only the agent that wins its name', async () => {
  const settings = { namedSubagents: { notes: { description: 'Keeps notes on changes.', allowedTools: ['Raed'] } } };
  const project = makeProject(
    { [FILE]: agentFile('mine'), '.claude/settings.json': settings },
    { home: { [FILE]: agentFile('mine') } },
  );
  const server = await startServer(project);
  const commands = async (file: string) => (await (await server.show(file)).lenses()).map(({ command }) => command);

  expect(await commands(FILE)).toMatchObject([
    { command: 'deputy.runAgent', arguments: ['mine'] },
    { command: 'deputy.chatAsAgent' },
    { command: 'deputy.explainAgent' },
  ]);
  expect(await commands(join(project.home, FILE))).toEqual([{ title: `Shadowed by ${FILE}.`, command: '' }]);

  const page = await server.show('.claude/settings.json');
  await eventually(page.flagged).toContainEqual(expect.stringContaining('Raed'));
  expect((await page.lenses()).at(-1)).toMatchObject({
    range: { start: { line: 2 } },
    command: { command: 'deputy.convertAgent', arguments: [{ name: 'notes' }] },
  });
});

test('`deputy language-server` serves another editor with no folder open, and ends with it', async () => {
  const project = makeProject({ [FILE]: agent('tools: Grpe') });
  const server = await startServer(project, { program: [CLI, 'language-server', '--stdio'], folders: [], plain: true });
  const page = await server.show(FILE);
  await eventually(page.flagged).toContain('Grpe');
  expect(await page.lenses()).toEqual([]);

  await server.connection.sendRequest(lsp.ShutdownRequest.type);
  await server.connection.sendNotification(lsp.ExitNotification.type);
  expect(await once(server.child, 'exit')).toEqual([0, null]);
});
