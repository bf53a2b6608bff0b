import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { byTurn, call, lastText, together } from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { makeProject } from '../../support/project.ts';
import { allEnded, isAlive, pidsOf, started } from '../tools/processes.ts';

const notes = {
  command: process.execPath,
  args: ['--no-warnings', join(import.meta.dirname, '../tools/mcp/notes-server.ts')],
};
const job = (command: string) => call('Bash', { command, run_in_background: true });
const SLEEPER = job('echo $$ >> pids; exec sleep 300');
const BYPASS = { mode: 'bypassPermissions' } as const;

test.each(['delete', 'close'])("a chat's server and job outlive its answers, and end on %s", async (way) => {
  const project = makeProject({ '.mcp.json': { mcpServers: { notes } } });
  const add = call('mcp__notes__add', { a: 1, b: 2 });
  const { run, engine } = await useEngine(project, byTurn(together(SLEEPER, add), 'Started.', add, 'Again.'));
  const { id } = await run('Go.', BYPASS);
  expect(await run({ type: 'message', runId: id, content: 'More.' })).toMatchObject({ result: 'Again.' });
  await started(project, 2);
  await (way === 'close' ? engine.close() : engine.send({ type: 'delete', runId: id }));
  await allEnded(project, 2);
});

test('the model hears of a job that ended between two answers, and Stop ends the others', async () => {
  const project = makeProject();
  const brief = job('echo $$ >> pids; until [ -e go ]; do sleep 0.05; done; exit 3');
  const { run, engine } = await useEngine(project, byTurn(together(SLEEPER, brief), 'Started.', lastText, lastText));
  const { id } = await run('Go.', BYPASS);
  await started(project, 2);
  project.write('go', '');
  const say = async () => (await run({ type: 'message', runId: id, content: 'More.' })).result;
  await started(project, 1);
  const first = await say();
  await engine.send({ type: 'stop', runId: id });
  await allEnded(project, 2);
  expect(first + (await say())).toMatch(/Exit code 3.*The user stopped/s);
});

test('only five idle chats keep their processes, for an hour', async () => {
  const timers = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => timers.mockRestore());
  const project = makeProject();
  const { run } = await useEngine(project, byTurn(SLEEPER, 'Started.', lastText));
  const ids = [];
  for (let count = 1; count <= 6; count++) {
    ids.push((await run('Go.', BYPASS)).id);
    await expect.poll(() => pidsOf(project), { timeout: 30_000 }).toHaveLength(count);
  }
  await started(project, 5);
  expect(pidsOf(project).map(isAlive).indexOf(false)).toBe(0);
  expect((await run({ type: 'message', runId: ids[0]!, content: 'More.' })).result).toContain('The chat was idle');
  for (const [expire, ms] of timers.mock.calls) if (ms === 3_600_000) expire();
  await allEnded(project, 6);
});
