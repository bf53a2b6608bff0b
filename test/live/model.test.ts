// The only tests that talk to a real model: `npm run test:live`. Each run is capped at 0.50 USD.
import { expect, test } from 'vitest';
import { endpointFromEnvironment } from '../../src/core/model/endpoint.ts';
import type { Finding } from '../../src/protocol/findings.ts';
import type { Usage } from '../../src/protocol/usage.ts';
import { runCli } from '../support/cli.ts';
import { EXAMPLE, makeProject } from '../support/project.ts';

interface Run {
  result: string;
  usage: Usage;
  findings?: Finding[];
  children: { agent: string; status: string }[];
}

const { url, key } = endpointFromEnvironment(process.env);
if (!url && !key) throw new Error('Set ANTHROPIC_API_KEY, or ANTHROPIC_BASE_URL for a server of your own.');
const timeout = 300_000;

async function deputy(...args: string[]): Promise<Run> {
  const project = makeProject(
    { 'notes/first.txt': 'See second.txt.', 'notes/second.txt': 'The word is marzipan.' },
    { from: EXAMPLE, git: true },
  );
  const env = { ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: url };
  const run = await runCli(project, [...args, '--max-budget-usd', '0.5', '--json'], { env });
  expect(run.exitCode, run.stderr).toBe(0);
  return run.json<Run>();
}

test('a review finds that the subtotal ignores quantities', { timeout }, async () => {
  const { findings = [] } = await deputy('review', 'src/cart.js', 'test/cart.test.js');
  expect(findings.filter(({ file, line = 0 }) => file === 'src/cart.js' && line >= 6 && line <= 11)).not.toEqual([]);
});

test.for(['sonnet', 'haiku'])(
  '%s uses tools over several turns, reading from the cache',
  { timeout },
  async (model) => {
    const run = await deputy('run', 'Read notes/first.txt, do as it says, and tell me the word.', '--model', model);
    expect(run.result).toMatch(/marzipan/i);
    expect(run.usage.cacheReadTokens).toBeGreaterThan(0);
  },
);

test('the main conversation delegates', { timeout }, async () => {
  const { children } = await deputy('run', 'Have the security-auditor agent check src/invoices.js.');
  expect(children).toContainEqual(expect.objectContaining({ agent: 'security-auditor', status: 'completed' }));
});
