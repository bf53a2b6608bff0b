import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { journalPath } from '../../../src/core/journal/paths.ts';
import { recordResolution } from '../../../src/core/review/resolutions.ts';
import { statsOf } from '../../../src/core/stats/stats.ts';
import { formatShare, type Stats } from '../../../src/protocol/stats.ts';
import { byTurn, delegate, refusal, type Script, taskText } from '../../stand-in/server.ts';
import { runCli } from '../../support/cli.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject } from '../../support/project.ts';

const usage = { input_tokens: 1000, cache_read_input_tokens: 3000, cache_creation_input_tokens: 0, output_tokens: 500 };
const script: Script = (request) => {
  if (taskText(request).includes('Delegate')) return byTurn(delegate('worker', 'Work'), 'Done.')(request);
  return { ...(taskText(request) === 'Fail' ? refusal('no') : { text: 'Done.' }), usage };
};

async function setUp() {
  const project = makeProject({ '.claude/agents/worker.md': agentFile('worker', { tools: 'Read' }) });
  return { project, ...(await useEngine(project, script)) };
}

test('each run counts under its own agent, and the rows add up to what was spent', async () => {
  const { project, run, launch } = await setUp();
  const trees = [
    await run('Delegate'),
    await run('@worker Work'),
    await launch('worker'),
    await launch('worker', 'Fail'),
  ];
  for (const verdict of ['applied', 'applied', 'dismissed'] as const)
    recordResolution(project.workspace, 'worker', verdict);
  recordResolution(project.workspace, 'gone', 'dismissed');

  const { agents, total, days } = (await runCli(project, ['stats', '--json'])).json<Stats>();
  expect(agents).toMatchObject([
    { agent: 'worker', runs: 4, successRate: 0.75, cacheShare: 0.75, findingsApplied: 2, findingsDismissed: 1 },
    { agent: 'main', runs: 1, successRate: 1 },
    { agent: 'gone', runs: 0, successRate: null, medianMs: null, cacheShare: null, findingsDismissed: 1 },
  ]);
  expect(total.costUsd).toBeCloseTo(
    trees.reduce((sum, tree) => sum + tree.total.costUsd!, 0),
    9,
  );
  expect(days.reduce((sum, day) => sum + day.runs, 0)).toBe(5);
  expect((await runCli(project, ['stats'])).stdout).toMatch(/^worker +4 +75% +\d+s +\$0\.\d+ +75% +2 +1$/m);
});

test('an unknown cost is never 0, and an unreadable conversation is owned up to', async () => {
  const { project, launch } = await setUp();
  const path = journalPath(project.workspace, (await launch('worker')).id);
  writeFileSync(path, readFileSync(path, 'utf8').replace(/"costUsd":[\d.e-]+/g, '"costUsd":null'));
  expect((await runCli(project, ['stats'])).stdout).toMatch(/^worker .* cost unknown/m);

  await launch('worker');
  appendFileSync(journalPath(project.workspace, (await launch('worker')).id), 'damaged\n{}\n');
  expect(await runCli(project, ['stats'])).toMatchObject({
    stdout: expect.stringMatching(/^worker +2 .* ≥ \$0\.\d+/m),
    stderr: expect.stringContaining('left out: 1'),
  });
  expect((await runCli(project, ['stats', '--json'])).json<Stats>().total.costUsd).toBeNull();
});

test('a stopped run is no failure, time is a median, and days are local', async () => {
  const base = await (await setUp()).launch('worker');
  const startedAt = new Date(2026, 2, 1, 23, 59).getTime();
  const runs = [1000, 3000, 5000, 90_000].map((activeMs) => ({ ...base, activeMs, startedAt }));
  const { total, days } = statsOf([...runs, { ...base, status: 'cancelled' }], [], new Date(2026, 2, 30, 0, 1));
  expect(total).toMatchObject({ runs: 5, successRate: 1, medianMs: 4000 });
  expect(days[0]).toMatchObject({ day: '2026-03-01', runs: 4 });
  expect([0, 0.001, 0.999, 1].map(formatShare)).toEqual(['0%', '1%', '99%', '100%']);
});

test("an agent's versions are told apart, and a period leaves out earlier runs", async () => {
  const { project, engine, launch } = await setUp();
  await launch('worker', 'Fail');
  project.write('.claude/agents/worker.md', agentFile('worker', { tools: 'Read' }, 'Try harder.'));
  await launch('worker');
  await launch('worker');
  const { stdout } = await runCli(project, ['stats', '--since', '7d']);
  expect(stdout).toMatch(/^worker +3 +67%.*\n {2}\w{8} from [\d-]+ +2 +100%.*\n {2}\w{8} from [\d-]+ +1 +0%/m);

  const later = new Date(Date.now() + 3.5 * 86_400_000);
  expect([0, 7, 2].map((days) => statsOf(engine.conversations(), [], later, days).total.runs)).toEqual([3, 3, 0]);
  expect((await runCli(project, ['stats', '--since', '2020-02-30'])).exitCode).toBe(2);
});
