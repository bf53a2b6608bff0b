// OpenAI's two protocols on the real servers, with scripted weights.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { byTurn, delegate, together } from '../stand-in/server.ts';
import { useStandIn } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { agentFile, makeProject } from '../support/project.ts';
import { calling, type Server, scriptedModels, startLiteLlm, startLlama, startOllama } from './servers.ts';

const KEY = 'sk-local-0123456789abcdef';
const MODELS = { talker: ['A scripted answer.'], seeker: calling('Read', { file_path: 'a.txt' }) };
const NAMES = Object.keys(MODELS);
let servers: Record<string, Server> = {};

beforeAll(async () => {
  const folder = await scriptedModels(MODELS);
  const ollama = await startOllama(folder, NAMES);
  servers = { ollama };
  servers.llama = await startLlama(folder);
  servers.litellm = await startLiteLlm(ollama, NAMES, KEY);
}, 600_000);
afterAll(() => Promise.all(Object.values(servers).map((server) => server.stop())));

function projectOn(api: string, files = {}) {
  const providers = Object.entries(servers).map(([name, { url }]) => [
    name,
    { api, url, keyEnv: name === 'litellm' ? 'GATEWAY_KEY' : undefined },
  ]);
  const prices = { 'litellm/talker': { price: { input: 1, output: 2, cacheRead: 1 } } };
  return makeProject(
    { 'a.txt': 'apple', '.claude/agents/reader.md': agentFile('reader', { tools: 'Read' }), ...files },
    {
      home: { '.deputy/providers.json': Object.fromEntries(providers), '.deputy/models.json': prices },
      env: { GATEWAY_KEY: KEY },
    },
  );
}

test('a parent on the Messages API has children on llama.cpp, Ollama and LiteLLM, each at its own cost', async () => {
  const names = ['llama', 'ollama', 'litellm'];
  const agents = names.map((name) => [
    `.claude/agents/${name}.md`,
    agentFile(name, { tools: 'Read', deputy: { model: `${name}/talker` } }),
  ]);
  const usage = {
    input_tokens: 10_000,
    output_tokens: 1000,
    cache_creation_input_tokens: 0,
    cache_read_input_tokens: 0,
  };
  const api = await useStandIn(
    byTurn({ ...together(...names.map((name) => delegate(name, 'Say something.'))), usage }, { text: 'Done.', usage }),
  );
  const run = (
    await runCli(projectOn('openai-chat', Object.fromEntries(agents)), ['run', 'Go', '--json'], { api })
  ).json();
  const { inputTokens, cacheReadTokens, outputTokens } = run.children[2].usage;
  const gatewayUsd = (inputTokens + cacheReadTokens + 2 * outputTokens) / 1e6;
  expect(inputTokens).toBeGreaterThan(100);
  expect(run).toMatchObject({
    status: 'completed',
    costUsd: expect.closeTo(0.06 + gatewayUsd, 6),
    children: [0, 0, expect.closeTo(gatewayUsd, 6)].map((costUsd, at) => ({
      model: `${names[at]}/talker`,
      result: 'A scripted answer.',
      costUsd,
    })),
  });
});

describe.each(
  ['openai-chat', 'openai-responses'].flatMap((api) => ['llama', 'ollama', 'litellm'].map((name) => [api, name])),
)('%s on %s', (api, name) => {
  const run = (project, model, ...args) =>
    runCli(project, ['run', '--agent', 'reader', '--model', `${name}/${model}`, '--json', ...args]);

  test('runs a call, and takes its result back', async () => {
    const project = projectOn(api);
    const first = await run(project, 'seeker', 'Read it.', '--max-turns', '2');
    expect(first.stderr).toMatch(/(reader: Read a.txt\n){2}It reached its limit/);
    const second = await runCli(project, [
      'resume',
      first.json().id,
      'What is it?',
      '--model',
      `${name}/talker`,
      '--json',
    ]);
    expect(second.json(), second.stderr).toMatchObject({ status: 'completed', result: 'A scripted answer.' });
  });

  test('a prompt that is too long gives no result', async () => {
    const long = Array.from({ length: 1200 }, (_, n) => `export const value${n} = (input) => input + ${n};\n`).join('');
    const result = await run(projectOn(api), 'talker', long);
    expect([result.exitCode, result.json().result, result.stderr]).toEqual([
      1,
      '',
      expect.stringContaining('too long'),
    ]);
  });

  test('a model that is not there is named', async () => {
    expect((await run(projectOn(api), 'absent', 'Hello')).stderr).toContain('has no model "absent"');
  });
});

test('deputy models lists the local models as free', async () => {
  const { stdout } = await runCli(projectOn('openai-chat'), ['models']);
  for (const line of [/^llama\/talker +free/m, /^ollama\/talker:latest +free/m, /^litellm\/seeker +price unknown/m])
    expect(stdout).toMatch(line);
});
