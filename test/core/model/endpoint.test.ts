import { expect, onTestFinished, test, vi } from 'vitest';
import { environmentFor } from '../../../src/core/model/endpoint.ts';
import { byTurn, KEY } from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { makeProject } from '../../support/project.ts';
import { serve } from '../tools/serve.ts';

const GATEWAY = 'http://127.0.0.1:1';
const env = { ANTHROPIC_BASE_URL: GATEWAY, ANTHROPIC_CUSTOM_HEADERS: 'X-Team: blue\r\n X-Gateway-Token : secret' };

test.each([
  ['their own server', GATEWAY, ['blue', 'secret']],
  ['no other', 'http://127.0.0.1:2', [undefined, undefined]],
])("the environment's custom headers go to %s", async (_, server, expected) => {
  vi.stubEnv('ANTHROPIC_CUSTOM_HEADERS', env.ANTHROPIC_CUSTOM_HEADERS);
  onTestFinished(() => void vi.unstubAllEnvs());
  const endpoint = { withheldHeaders: environmentFor(server, env).withheldHeaders, key: KEY };
  const { run, api } = await useEngine(makeProject(), byTurn('Done.'), { endpoint });
  expect(await run('Hello')).toMatchObject({ status: 'completed' });
  const { headers } = api.exchanges[0]!;
  expect([headers['x-team'], headers['x-gateway-token']]).toEqual(expected);
});

test.each(['anthropic', 'openai-chat'])('on %s, a redirect takes no key or history to another server', async (api) => {
  const reached: string[] = [];
  const elsewhere = await serve((request) => (reached.push(request.url), new Response()));
  const url = await serve((request) => {
    const { pathname, origin } = new URL(request.url);
    return Response.redirect(pathname.startsWith('/moved') ? elsewhere : `${origin}/moved${pathname}`, 307);
  });
  const { run } = await useEngine(makeProject(), () => '', { endpoint: { api, url } });
  expect(await run('Hello')).toMatchObject({
    cause: 'setup',
    reason: expect.stringContaining(`redirects to ${elsewhere}`),
  });
  expect(reached).toEqual([]);
});

test('opusplan plans with Opus and works with Sonnet', async () => {
  const { run, engine, api } = await useEngine(makeProject(), () => 'Done.');
  const { id: runId } = await run('Plan it', { model: 'opusplan', mode: 'plan' });
  await engine.send({ type: 'configure', runId, mode: 'default' });
  await run({ type: 'message', runId, content: 'Do it' });
  expect(api.requests.map(({ model }) => model)).toEqual(['claude-opus-5-6', 'claude-sonnet-5-6']);
});
