// Real weights on llama.cpp and Ollama. A model this small proves the machinery and not the quality, so any honest
// ending passes.

import { availableParallelism } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { listConversations } from '../../src/core/journal/index.ts';
import { type RunTree, runsOf } from '../../src/protocol/tree.ts';
import { expect, test } from '../support/editor.ts';
import { agentFile, EXAMPLE, makeProject, type Project, REPOSITORY } from '../support/project.ts';
import { REAL_WEIGHTS } from './downloads.ts';
import { type Server, startLlama, startOllama } from './servers.ts';

const MODEL = basename(REAL_WEIGHTS, '.gguf');
const SLOW = { timeout: 900_000 };
let server: Server;
test.afterEach(() => server.stop());

const example = () =>
  makeProject(
    {
      '.claude/agents/reader.md': agentFile(
        'reader',
        { tools: 'Read', maxTurns: 4 },
        'Read the file that you are asked about, and answer in one sentence.',
      ),
    },
    { from: EXAMPLE, git: true },
  );

async function deputy(project: Project, ...args: string[]): Promise<string> {
  const aliases = { ANTHROPIC_DEFAULT_SONNET_MODEL: MODEL, ANTHROPIC_DEFAULT_HAIKU_MODEL: MODEL };
  const env = { ...project.env, ...aliases, ANTHROPIC_BASE_URL: server.url };
  const options = { cwd: project.dir, env, extendEnv: false, reject: false };
  return (await execa(process.execPath, [`${REPOSITORY}/dist/cli.js`, ...args], options)).stdout;
}

/** Prints the transcripts, and checks that each run says how it ended. */
async function expectHonest(project: Project): Promise<RunTree> {
  const tree = listConversations(project.workspace)[0]!;
  for (const run of runsOf(tree)) {
    console.log(await deputy(project, 'show', run.id));
    expect(run.status === 'completed' ? run.result : run.reason).toMatch(/\S/);
    expect(run.cause).not.toBe('setup');
  }
  expect(tree.total.costUsd).toBe(0);
  expect(tree.total.usage.outputTokens).toBeGreaterThan(0);
  return tree;
}

test('a right-click in VS Code gives findings on their lines, or no verdict', async ({ launch }) => {
  server = await startLlama(REAL_WEIGHTS, 8192);
  const project = example();
  // conda-forge's build writes three tokens a second on two cores, so a reply that rambles must end soon.
  project.write(
    join(project.home, '.deputy/models.json'),
    JSON.stringify({ [basename(REAL_WEIGHTS)]: { maxOutput: 300 } }),
  );
  const editor = await launch({ project, settings: { 'deputy.model.url': server.url } });
  await editor.row(/^src$/).click();
  await editor.contextMenu(editor.row('cart.js'), 'Review with code-reviewer');
  const ending = editor.notification(/\d findings?|no findings|no verdict/i);
  await expect(ending).toBeVisible(SLOW);
  await editor.screenshot('real-review');
  const { status, findings = [] } = await expectHonest(project);
  if (status !== 'completed') await expect(ending).toContainText(/no verdict/i);
  for (const { line } of findings.filter((finding) => finding.line)) {
    await expect(editor.page.locator('.comments-panel')).toContainText(`Ln ${line}`);
  }
});

for (const [what, ...args] of [
  ['a review', 'review', 'src/cart.js'],
  ['a mention', 'run', '@reader Which functions does src/stock.js export?'],
  ['a delegation', 'run', 'Use the Agent tool to ask the reader agent which functions src/stock.js exports.'],
  ['a workflow', 'workflow', 'fan-out', '--input', 'question=What does it export?', '--input', 'paths=src/s*.js'],
]) {
  test(`${what} on Ollama ends honestly`, async () => {
    const settings = ['num_ctx 8192', 'temperature 0', `num_thread ${availableParallelism()}`];
    server = await startOllama(dirname(REAL_WEIGHTS), [MODEL], settings);
    const project = example();
    await deputy(project, ...args, '--max-turns', '4', '--trust');
    await expectHonest(project);
  });
}
