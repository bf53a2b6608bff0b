// The real servers with scripted weights: they really template, tokenise and parse, and the answers are always the same.
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { agentFile, EXAMPLE, makeProject } from '../support/project.ts';
import { calling, type Server, scriptedModels, startLiteLlm, startLlama, startOllama } from './servers.ts';

const KEY = 'sk-local-0123456789abcdef';
// The grammar of llama.cpp takes required fields first, and then the others in the order of the schema.
const FINDING = {
  file: 'src/cart.js',
  summary: 'The quantity is ignored.',
  line: 9,
  code: 'sum += item.price;',
  severity: 'high',
};
const MODELS = {
  reviewer: calling('ReportFindings', { findings: [FINDING] }),
  approver: calling('ReportFindings', { findings: [] }),
  talker: ['A scripted answer.'],
  delegator: calling('Agent', { prompt: 'Say something.', subagent_type: 'reader' }),
  seeker: calling('Read', { file_path: 'absent.txt' }),
  endless: [' and so on', null],
};
const NAMES = Object.keys(MODELS);
const servers = new Map<string, Server>();

beforeAll(async () => {
  const folder = await scriptedModels(MODELS);
  const ollama = await startOllama(folder, NAMES);
  servers.set('Ollama', ollama).set('llama.cpp', await startLlama(folder));
  servers.set('no tools', await startLlama(join(folder, 'talker.gguf'), 4096, '--chat-template', 'chatml'));
  servers.set('LiteLLM', await startLiteLlm(ollama, NAMES, KEY));
}, 600_000);
afterAll(() => Promise.all([...servers.values()].map((server) => server.stop())));

const lines = (count: number) =>
  Array.from({ length: count }, (_, n) => `export const value${n} = (input) => input + ${n};\n`).join('');

async function deputy(server: string, model: string, ...args: string[]) {
  const project = makeProject(
    { 'big.js': lines(1200), '.claude/agents/reader.md': agentFile('reader', { tools: 'Read', model: 'haiku' }) },
    { from: EXAMPLE, git: true },
  );
  const env = {
    ANTHROPIC_BASE_URL: servers.get(server)?.url,
    ANTHROPIC_API_KEY: server === 'LiteLLM' ? KEY : undefined,
    ANTHROPIC_DEFAULT_SONNET_MODEL: model,
    ANTHROPIC_DEFAULT_HAIKU_MODEL: model === 'delegator' ? 'talker' : model,
  };
  const result = await runCli(project, [...args, '--json', '--trust'], { env });
  return { ...result.json<Record<string, unknown>>(), exitCode: result.exitCode, stderr: result.stderr };
}

describe.each(['llama.cpp', 'Ollama', 'LiteLLM'])('%s', (server) => {
  const costUsd = server === 'LiteLLM' ? null : 0;

  test('a review gives its finding', async () => {
    const run = await deputy(server, 'reviewer', 'review', 'src/cart.js', '--fail-on', 'high');
    expect(run).toMatchObject({
      exitCode: 1,
      status: 'completed',
      costUsd,
      findings: [{ file: 'src/cart.js', line: 9 }],
    });
  });

  test('a review in prose has no verdict', async () => {
    expect(await deputy(server, 'talker', 'review', 'src/cart.js')).toMatchObject({ exitCode: 3, status: 'partial' });
  });

  test('a mention gives its answer', async () => {
    expect(await deputy(server, 'talker', 'run', '@reader hello')).toMatchObject({
      exitCode: 0,
      result: 'A scripted answer.',
    });
  });

  test('a delegation starts its agent', async () => {
    const run = await deputy(server, 'delegator', 'run', 'Ask the reader.', '--max-turns', '1');
    expect(run).toMatchObject({ status: 'partial', children: [{ agent: 'reader', result: 'A scripted answer.' }] });
  });

  test('a workflow runs its steps side by side', async () => {
    const run = await deputy(
      server,
      'talker',
      'workflow',
      'fan-out',
      '--input',
      'question=What is here?',
      '--input',
      'paths=src/*',
    );
    expect(run).toMatchObject({ exitCode: 0, result: 'A scripted answer.', children: [{}, {}, {}, {}] });
  });

  test('a model that repeats a call is paused', async () => {
    expect(await deputy(server, 'seeker', 'run', '@reader find it')).toMatchObject({ exitCode: 3, status: 'paused' });
  });

  test('a prompt that is too long gives no result', async () => {
    const run = await deputy(server, 'talker', 'run', `@reader ${lines(1200)}`);
    expect(run).toMatchObject({ exitCode: 1, result: '', stderr: expect.stringContaining('too long') });
  });

  test('a model that is not there is named', async () => {
    expect(await deputy(server, 'absent', 'run', '@reader hello')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('no model "absent"'),
    });
  });
});

test.each(['llama.cpp', 'Ollama'])('%s reviews a large file in parts that fit', async (server) => {
  const run = await deputy(server, 'approver', 'review', 'big.js', '--fail-on', 'low');
  expect(run).toMatchObject({ exitCode: 0, findings: [], children: expect.toSatisfy(({ length }) => length > 5) });
});

test("llama.cpp gives the model a message's blocks as plain text", async () => {
  const body = { model: 'talker', messages: [{ role: 'user', content: [{ type: 'text', text: 'Hello' }] }] };
  const url = `${servers.get('llama.cpp')?.url}/apply-template`;
  const response = await fetch(url, { method: 'POST', body: JSON.stringify(body) });
  expect(await response.json()).toEqual({ prompt: expect.stringContaining('user\nHello<|im_end|>') });
});

test('a model that llama.cpp would not show its tools gives no answer', async () => {
  expect(await deputy('no tools', 'talker', 'run', '@reader hello')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('The chat template of talker.gguf has no tools'),
  });
});

test('a large review through a gateway, whose window is unknown, is not passed', async () => {
  expect((await deputy('LiteLLM', 'approver', 'review', 'big.js', '--fail-on', 'low')).exitCode).not.toBe(0);
});

test('a reply that fills the window of llama.cpp names the cause', async () => {
  const run = await deputy('llama.cpp', 'endless', 'run', `@reader ${lines(150)}`);
  expect(run).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/window filled.*--ctx-size/) });
});
