import { expect, onTestFinished, test, vi } from 'vitest';
import { environmentFor } from '../../../src/core/model/endpoint.ts';
import { byTurn, KEY } from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { makeProject } from '../../support/project.ts';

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
