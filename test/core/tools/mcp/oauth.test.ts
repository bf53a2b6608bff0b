import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { byTurn, call, lastResults, together } from '../../../stand-in/server.ts';
import { useStandIn } from '../../../support/api.ts';
import { runCli, startCli } from '../../../support/cli.ts';
import { makeProject } from '../../../support/project.ts';
import { drive } from '../drive.ts';
import { guardedServer } from './guarded-server.ts';

const add = call('mcp__notes__add', { a: 1, b: 2 });
const agent = { tools: 'mcp__notes' };

function user(choice: string) {
  const stored = new Map<string, string>();
  const secrets = {
    get: async (key: string) => stored.get(key),
    store: async (key: string, value: string) => void stored.set(key, value),
    delete: async (key: string) => void stored.delete(key),
  };
  const oauth = { secrets, openBrowser: (url: string) => fetch(url).then(() => {}) };
  return { agent, oauth, answer: () => ({ kind: 'questions', answers: [[choice]] }) as const };
}

test('a run asks the user to sign in, renews the token once for all its calls, and says when that fails', async () => {
  const { state, files } = await guardedServer();
  const after = (change: object, calls: object) => () => Object.assign(state, change) && calls;
  const steps = [
    add,
    after({ isExpired: true }, together(add, add, add)),
    after({ isExpired: true, isRevoked: true }, add),
  ];
  const { texts, events } = await drive(makeProject(files), steps, user('Sign in'));
  expect(texts).toEqual(['3', '3', '3', '3', expect.stringContaining('deputy mcp login notes')]);
  expect(state).toMatchObject({ issued: 2, registrations: 1 });
  expect(JSON.stringify(events)).not.toMatch(/access-\d|refresh-\d/);
});

test('runs that are refused at the same time renew the token once between them', async () => {
  const { state, files } = await guardedServer();
  const options = user('Sign in');
  await drive(makeProject(files), [], options);
  state.isExpired = true;
  const runs = await Promise.all([1, 2, 3, 4].map(() => drive(makeProject(files), [add], options)));
  expect([runs.flatMap(({ texts }) => texts), state.issued]).toEqual([['3', '3', '3', '3'], 2]);
});

test.each([
  ['Go on without it', 'needs a sign-in', 0],
  ['Sign in', 'failed: access_denied', 1],
])('after "%s" with no approval, the agent has no tools', async (choice, reason, registrations) => {
  const { state, files } = await guardedServer();
  state.refuses = true;
  const { tree } = await drive(makeProject(files), [add], user(choice));
  expect(tree).toMatchObject({ status: 'failed', reason: expect.stringContaining(reason) });
  expect(state.registrations).toBe(registrations);
});

test('deputy mcp login needs trust, takes only its own answer, and lasts until logout', async () => {
  const project = makeProject((await guardedServer()).files);
  const api = await useStandIn(byTurn(add, 'Done.'));
  const run = () => runCli(project, ['run', 'Add', '--trust', '--allowed-tools', 'mcp__notes'], { api });
  expect(await runCli(project, ['mcp', 'login', 'notes'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--trust'),
  });

  const { child, result } = startCli(project, ['mcp', 'login', 'notes', '--trust']);
  let printed = '';
  child.stderr?.on('data', (text) => (printed += text));
  await expect.poll(() => printed, { timeout: 30_000 }).toMatch(/http\S+\n/);
  const page = new URL(/http\S+/.exec(printed)?.[0] ?? '');
  expect((await fetch(`${page.searchParams.get('redirect_uri')}?code=good&state=other`)).status).toBe(404);
  await fetch(page);
  expect(await result).toMatchObject({ exitCode: 0 });
  if (process.platform !== 'win32')
    expect(statSync(join(project.home, '.deputy/.credentials.json')).mode & 0o077).toBe(0);

  await run();
  expect(api.requests.flatMap(lastResults)).toMatchObject([{ text: '3' }]);
  await runCli(project, ['mcp', 'logout', 'notes']);
  expect((await run()).stderr).toContain('needs a sign-in');
});
