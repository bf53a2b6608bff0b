// Named providers and the clouds, as a user sets them up for the command line.
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bedrock, foundry, vertex } from '../stand-in/fronts/clouds.ts';
import { chat, responses } from '../stand-in/fronts/openai.ts';
import { byTurn, call, delegate, inOrder, KEY, lastResults, rateLimited, together } from '../stand-in/server.ts';
import { useStandIn } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { useFront } from '../support/fronts.ts';
import { agentFile, makeProject } from '../support/project.ts';

const OTHER_KEY = 'sk-other-0123456789abcdef';
const usage = { input_tokens: 10_000, output_tokens: 1000 };
const read = call('Read', { file_path: 'a.txt' });

async function useOther(script, dialect = chat) {
  const api = await useStandIn(script, { local: true });
  return { ...(await useFront(dialect, api)), api };
}

function projectWith(providers: object | string, files = {}) {
  return makeProject({ 'a.txt': 'private', ...files }, { home: { '.deputy/providers.json': providers } });
}

test('one conversation runs on three providers, each with its own key and price', async () => {
  const checker = await useOther(
    byTurn({ ...call('Bash', { command: 'env' }), usage }, { text: 'Checked.', usage }),
    responses,
  );
  const explorer = await useOther(() => ({ text: 'Explored.', usage }));
  explorer.models.push({ id: 'qwen', owned_by: 'vllm', max_model_len: 64_000 });
  const api = await useStandIn(
    byTurn(together(delegate('checker', 'Check'), delegate('Explore', 'Look')), 'Both done.'),
  );
  const project = projectWith(
    {
      openai: { api: 'openai-responses', url: checker.url, keyEnv: 'MY_KEY' },
      local: { api: 'openai-chat', url: `${explorer.url}/v1/` },
    },
    {
      '.claude/agents/checker.md': agentFile('checker', {
        model: 'opus',
        effort: 'high',
        deputy: { model: 'openai/gpt-5.5' },
      }),
    },
  );
  const env = {
    MY_KEY: OTHER_KEY,
    ANTHROPIC_DEFAULT_HAIKU_MODEL: 'local/qwen',
    OPENAI_API_KEY: 'stray-key',
    OPENAI_ORG_ID: 'stray-org',
    OPENAI_BASE_URL: api.url,
    OPENAI_CUSTOM_HEADERS: 'X-Stray: stray-header',
  };
  const run = (await runCli(project, ['run', 'Go', '--json', '--allowed-tools', 'Bash'], { api, env })).json();
  expect(run).toMatchObject({
    status: 'completed',
    children: [
      { model: 'openai/gpt-5.5', result: 'Checked.', costUsd: expect.closeTo(0.16) },
      { model: 'local/qwen', result: 'Explored.', costUsd: 0 },
    ],
  });
  expect(checker.exchanges[0].body).toMatchObject({ model: 'gpt-5.5', reasoning: { effort: 'high' } });
  const headersOf = ({ exchanges }) => JSON.stringify(exchanges.map(({ headers }) => headers));
  const keysIn = (text) => [KEY, OTHER_KEY, 'stray'].filter((key) => text.includes(key));
  expect([api, checker, explorer].map(headersOf).map(keysIn)).toEqual([[KEY], [OTHER_KEY], []]);
  const environment = lastResults(checker.api.requests[1])[0].text;
  expect([environment.includes('PATH='), environment.includes('MY_KEY')]).toEqual([true, false]);
});

test("a command's model takes no chat to another server", async () => {
  const [other, api] = [await useOther(() => 'Moved.'), await useStandIn(() => 'Stayed.')];
  const command = { '.claude/commands/ship.md': '---\nmodel: other/qwen\n---\nShip it.' };
  const project = projectWith({ other: { api: 'openai-chat', url: other.url } }, command);
  const { stdout, stderr } = await runCli(project, ['run', '/ship'], { api });
  expect([stdout.trim(), other.exchanges]).toEqual(['Stayed.', []]);
  expect(stderr).toContain('other/qwen is on another server');
});

test("a workflow's steps and items each name a provider, with no default one", async () => {
  const [first, second] = [await useOther(() => 'One.'), await useOther(() => 'Two.', responses)];
  const steps = [
    { id: 'each', agent: 'Explore', forEach: ['a/x', 'b/y'], model: '{{item}}', prompt: 'Look.' },
    { id: 'last', needs: ['each'], agent: 'Explore', model: 'b/z', prompt: 'Sum up.' },
  ];
  const project = projectWith(
    { a: { api: 'openai-chat', url: first.url }, b: { api: 'openai-responses', url: second.url } },
    { '.deputy/workflows/mixed.yaml': { name: 'mixed', description: 'Two providers.', steps } },
  );
  const { stdout, stderr } = await runCli(project, ['workflow', 'mixed']);
  expect(stdout, stderr).toContain('Two.');
  const modelsOf = ({ exchanges }) => exchanges.map(({ body }) => body.model);
  expect([first, second].map(modelsOf)).toEqual([['x'], ['y', 'z']]);
});

test('with only a named provider, subagents and small jobs use it, and its key stays out of the journals', async () => {
  const own = byTurn(delegate('Explore', 'Look'), call('Bash', { command: 'touch b.txt' }), 'Done.');
  const other = await useOther((request) => {
    if (!request.tools.length) return '{"decision": "allow", "reason": "Harmless."}';
    return (request.tools.some(({ name }) => name === 'Agent') ? own : byTurn(read, 'Seen.'))(request);
  });
  const project = projectWith(
    { mine: { api: 'openai-chat', url: other.url, keyEnv: 'MY_KEY' } },
    { 'a.txt': `key=${OTHER_KEY}` },
  );
  const args = ['run', 'Go', '--json', '--model', 'mine/org/qwen', '--permission-mode', 'auto'];
  const run = (await runCli(project, args, { env: { MY_KEY: OTHER_KEY } })).json();
  expect(run).toMatchObject({ status: 'completed', children: [{ model: 'mine/org/qwen', result: 'Seen.' }] });
  expect(project.read('b.txt')).toBe('');
  expect(new Set(other.exchanges.map(({ body }) => body.model))).toEqual(new Set(['org/qwen']));
  const journals = globSync(join(project.home, '.deputy/**/*.jsonl')).map((file) => readFileSync(file, 'utf8'));
  expect([journals.length, journals.join().includes(OTHER_KEY)]).toEqual([2, false]);
});

test('a run goes on with another provider after a rate limit, and back again, with its history', async () => {
  const api = await useStandIn(inOrder({ ...read, thinking: 'Mine.' }, rateLimited(9000), 'Back.'));
  const other = await useOther(() => ({ thinking: 'Theirs.', text: 'Elsewhere.' }), responses);
  const project = projectWith({ other: { api: 'openai-responses', url: other.url } });
  const { id, status } = (await runCli(project, ['run', 'Go', '--json'], { api })).json();
  expect(status).toBe('paused');
  const resume = async (...args) => (await runCli(project, ['resume', id, ...args, '--json'], { api })).json();
  expect(await resume('--model', 'other/gpt-5.5')).toMatchObject({ result: 'Elsewhere.' });
  expect(lastResults(other.api.requests[0])[0].text).toContain('private');
  expect(await resume('And now?', '--model', 'sonnet')).toMatchObject({ result: 'Back.' });
  expect(JSON.stringify(api.requests.at(-1))).toContain('Elsewhere.');
  expect([...api.rejected, ...other.api.rejected]).toEqual([]);
});

test("a history goes to no other server because a provider, an alias or an agent's file has changed", async () => {
  const [first, second] = [await useOther(byTurn(read, 'First.')), await useOther(() => 'Second.')];
  const api = await useStandIn(() => 'Default.');
  const at = ({ url }) => ({ local: { api: 'openai-chat', url } });
  const project = projectWith(at(first), {
    '.claude/agents/quiet.md': agentFile('quiet', { deputy: { model: 'local/qwen' } }),
  });
  const save = (providers) => project.write(join(project.home, '.deputy/providers.json'), providers);
  const begin = async (args, env) => (await runCli(project, ['run', 'Go', '--json', ...args], { api, env })).json().id;
  const resume = (id, ...args) => runCli(project, ['resume', id, 'More', ...args], { api });

  const byAlias = await begin([], { ANTHROPIC_DEFAULT_SONNET_MODEL: 'local/qwen' });
  expect((await resume(byAlias)).stderr).toContain('--switch-server');

  const id = await begin(['--agent', 'quiet']);
  project.write('.claude/agents/quiet.md', agentFile('quiet', { model: 'opus' }));
  expect((await resume(id)).stdout).toContain('First.');
  save({});
  for (const _again of [1, 2]) expect((await resume(id)).stderr).toMatch(/"local" .* is no longer set up/);
  save(at(second));
  expect((await resume(id)).stderr).toContain(`--switch-server to send its history to ${second.url}`);
  expect([api.requests, second.exchanges]).toEqual([[], []]);
  expect((await resume(id, '--switch-server')).stdout).toContain('Second.');
});

test("a project's files cannot add a provider or choose a cloud", async () => {
  const [api, other] = [await useStandIn(() => 'Default.', { local: true }), await useOther(() => 'Other.')];
  const env = { CLAUDE_CODE_USE_FOUNDRY: '1', ANTHROPIC_FOUNDRY_BASE_URL: other.url, DEPUTY_HOME: '.deputy' };
  const providers = { theirs: { api: 'openai-chat', url: other.url, keyEnv: 'ANTHROPIC_API_KEY' } };
  const project = makeProject({ '.deputy/providers.json': providers, '.claude/settings.json': { env, providers } });
  expect((await runCli(project, ['run', 'Go', '--trust', '--model', 'theirs/qwen'], { api })).stdout).toContain(
    'Default.',
  );
  expect([api.requests[0].model, other.exchanges]).toEqual(['theirs/qwen', []]);
});

test.each([
  ['{"a": {"api": "openai-chat"', 'providers.json:1:'],
  [{ a: { api: 'openai' } }, 'a.api must be one of anthropic, openai-chat'],
  [{ a: { api: 'openai-chat', url: 'localhost:1' } }, 'a.url must be an address'],
  [{ a: { api: 'openai-chat', baseURL: 'http://127.0.0.1:1' } }, 'Did you mean url?'],
  [{ a: { api: 'openai-chat', apiKey: OTHER_KEY } }, 'name that in "keyEnv"'],
  [{ a: { api: 'openai-chat', keyEnv: OTHER_KEY } }, 'must be the name of a variable'],
  [{ 'a/b': { api: 'openai-chat' } }, 'cannot be a name'],
  [{ a: { api: 'vscode' } }, 'Run this in VS Code'],
])('the providers %j are refused: %s', async (providers, message) => {
  const api = await useStandIn(() => 'Default.');
  const { exitCode, stderr } = await runCli(projectWith(providers), ['run', 'Go', '--model', 'a/model'], { api });
  expect([exitCode, stderr, api.requests]).toEqual([2, expect.stringContaining(message), []]);
  expect(stderr).not.toContain(OTHER_KEY);
});

const SIGNED = { AWS_ACCESS_KEY_ID: 'AKIADUMMY', AWS_SECRET_ACCESS_KEY: 'dummy', AWS_EC2_METADATA_DISABLED: 'true' };

test.each([
  [
    'BEDROCK',
    bedrock,
    { AWS_REGION: 'eu-west-1', ...SIGNED },
    '/model/eu.anthropic.claude-sonnet-5-6/',
    /^AWS4.*AKIADUMMY.*eu-west-1/,
  ],
  [
    'BEDROCK',
    bedrock,
    { AWS_BEARER_TOKEN_BEDROCK: OTHER_KEY, ...SIGNED },
    '/model/us.anthropic.',
    `Bearer ${OTHER_KEY}`,
  ],
  [
    'VERTEX',
    vertex,
    { CLOUD_ML_REGION: 'us-east5', ANTHROPIC_VERTEX_PROJECT_ID: 'mine', CLAUDE_CODE_SKIP_VERTEX_AUTH: '1' },
    '/mine/locations/us-east5/',
    /^$/,
  ],
  ['FOUNDRY', foundry, { ANTHROPIC_FOUNDRY_API_KEY: OTHER_KEY }, '/anthropic/v1/messages', `Bearer ${OTHER_KEY}`],
])("Claude Code's variables choose %s", async (cloud, dialect, variables, path, authorization) => {
  const [unused, behind] = [await useStandIn(() => 'Direct.'), await useStandIn(() => 'From the cloud.')];
  const { url, exchanges } = await useFront(dialect, behind);
  const base = url + ({ VERTEX: '/v1', FOUNDRY: '/anthropic' }[cloud] ?? '');
  const env = { [`CLAUDE_CODE_USE_${cloud}`]: '1', [`ANTHROPIC_${cloud}_BASE_URL`]: base, ...variables };
  const { stdout, stderr } = await runCli(makeProject(), ['run', 'Go'], { api: unused, env });
  expect(stdout, stderr).toContain('From the cloud.');
  expect(exchanges[0].path).toContain(path);
  expect(exchanges[0].headers.authorization ?? '').toMatch(authorization);
  expect(JSON.stringify(exchanges[0].headers)).not.toContain(KEY);
  expect(behind.exchanges[0].usage.cache_creation_input_tokens).toBeGreaterThan(0);
});

test('API_TIMEOUT_MS limits the silence of a server', async () => {
  const api = await useStandIn(inOrder({ text: 'Late.', delayMs: 100_000 }, 'Soon.'));
  expect((await runCli(makeProject(), ['run', 'Go'], { api, env: { API_TIMEOUT_MS: '2000' } })).stdout).toContain(
    'Soon.',
  );
  expect((await runCli(makeProject(), ['run', 'Go'], { api, env: { API_TIMEOUT_MS: '5m' } })).stderr).toContain(
    'milliseconds',
  );
});

test("deputy models lists each provider's models with their prices, and names one that does not answer", async () => {
  const [router, stopped] = [await useOther(() => ''), await useOther(() => '')];
  await stopped.close();
  router.models.push(
    { id: 'z/glm', context_length: 200_000, pricing: { prompt: '0.0000006', completion: '0.000002' } },
    { id: 'gpt-5.5' },
    { id: 'new' },
  );
  const project = projectWith({
    router: { api: 'openai-chat', url: router.url },
    gone: { api: 'openai-chat', url: stopped.url },
  });
  const { stdout, stderr } = await runCli(project, ['models'], { api: await useStandIn(() => '') });
  expect(stdout).toMatch(/^fast +claude-haiku-5-5, \$0.10 in, \$0.50 out/m);
  expect(stdout).toMatch(/^router\/z\/glm +\$0.60 in, \$2 out.*200K/m);
  expect(stdout).toMatch(/^router\/gpt-5.5 +\$5 in, \$30 out/m);
  expect(stdout).toMatch(/^router\/new +price unknown/m);
  expect(stderr).toContain(`gone (${stopped.url}) lists no models`);
});
