import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { conversationDir } from '../../src/core/journal/paths.ts';
import { listConversations, readEvents } from '../../src/core/journal/store.ts';
import { runsOf } from '../../src/protocol/tree.ts';
import {
  byTurn,
  call,
  delegate,
  gate,
  inOrder,
  type Script,
  silence,
  systemText,
  taskText,
  together,
  turnOf,
} from '../stand-in/server.ts';
import { useStandIn } from '../support/api.ts';
import { CLI, runCli, startCli } from '../support/cli.ts';
import { agentFile, makeProject } from '../support/project.ts';

const team = () => makeProject({ '.claude/agents/worker.md': agentFile('worker', { tools: 'Bash' }) });
const ALLOW = ['--allowed-tools', 'Bash'];

const script: Script = (request) => {
  if (systemText(request).includes('You are Deputy')) {
    return byTurn(
      together(delegate('worker', 'a'), delegate('worker', 'b'), delegate('worker', 'c', { run_in_background: true })),
      'Done.',
    )(request);
  }
  const step = `${taskText(request)}${turnOf(request)}`;
  return turnOf(request) < 6 ? call('Bash', { command: `echo ${step} >> calls.log` }) : `Result ${step}.`;
};

test('a process killed at 100 random points resumes every time, and repeats no call', async () => {
  const api = await useStandIn(script);
  // Each point is a number of requests, and then some milliseconds more.
  const points = await fc.sample(fc.tuple(fc.integer({ min: 1, max: 6 }), fc.nat(25)), {
    seed: 11,
    numRuns: 400,
  });
  let kills = 0;
  while (kills < 100) {
    const project = team();
    for (let args = ['run', 'Go']; ; ) {
      const [requests, delayMs] = points.pop()!;
      const { child, result } = startCli(project, [...args, ...ALLOW], { api });
      let seen = 0;
      api.script = (request) => {
        if (++seen === requests) void sleep(delayMs).then(() => child.kill('SIGKILL'));
        return script(request);
      };
      const { exitCode, stderr } = await result;
      expect(exitCode ?? 0, stderr).toBe(0);
      if (exitCode === null) kills++;
      const [tree] = listConversations(project.workspace);
      if (tree!.status === 'completed') break;
      expect(tree).toMatchObject({ status: 'paused', cause: 'restart' });
      args = ['resume', tree!.id];
    }
    const [tree] = listConversations(project.workspace);
    expect(runsOf(tree!).map((run) => run.status)).toEqual(Array(4).fill('completed'));
    const calls = project.read('calls.log').trim().split('\n');
    expect(new Set(calls).size).toBe(calls.length);
    const reports = readEvents(project.workspace, tree!.id).flatMap((event) =>
      'delivers' in event ? [event.delivers!.runId] : [],
    );
    expect(reports.sort()).toEqual(tree!.children.map((child) => child.id));
  }
  expect(api.rejected).toEqual([]);
}, 600_000);

test('a second process may read a conversation that runs, but not write to it', async () => {
  const held = gate();
  const project = team();
  const api = await useStandIn(() => ({ text: 'Done.', until: held.opened }));
  const first = startCli(project, ['run', 'Go'], { api });
  await vi.waitFor(() => expect(api.requests).toHaveLength(1), 30_000);
  const [run] = (await runCli(project, ['runs', '--json'])).json<{ id: string; status: string }[]>();
  expect(run!.status).toBe('running');
  expect(await runCli(project, ['resume', run!.id, 'Hi'], { api })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('another window or terminal'),
  });
  held.open();
  expect((await first.result).exitCode).toBe(0);
});

test.skipIf(process.platform === 'win32')(
  'a journal that cannot grow pauses the run and loses nothing earlier',
  async () => {
    const project = team();
    const count = call('Bash', { command: 'echo x >> calls.log' });
    const api = await useStandIn(byTurn(count, { ...count, text: 'word '.repeat(8000) }, 'Done.'));
    // A limit on file size fails a write midway, as a full disk does.
    const limited = spawn(
      'bash',
      ['-c', 'trap "" XFSZ; ulimit -f 20; exec "$@"', 'bash', process.execPath, CLI, 'run', '@worker Go', ...ALLOW],
      { cwd: project.dir, env: { ...project.env, ...api.env } },
    );
    const [stderr, [exitCode]] = await Promise.all([text(limited.stderr), once(limited, 'close')]);
    expect({ exitCode, stderr }).toMatchObject({
      exitCode: 3,
      stderr: expect.stringContaining('Free some disk space'),
    });
    const [tree] = listConversations(project.workspace);
    expect(await runCli(project, ['resume', tree!.id, ...ALLOW], { api })).toMatchObject({
      exitCode: 0,
      stdout: 'Done.\n',
    });
    expect(project.read('calls.log')).toBe('x\nx\n');
  },
);

test('a crashed run is paused even when another process has its id now', async () => {
  const project = makeProject();
  const api = await useStandIn(inOrder(silence(), 'Done.'));
  const { child, result } = startCli(project, ['run', 'Go'], { api });
  await expect.poll(() => api.requests).toHaveLength(1);
  const { id, status } = listConversations(project.workspace)[0]!;
  expect(status).toBe('running');
  child.kill('SIGKILL');
  await result;

  const dir = conversationDir(project.workspace, id);
  renameSync(join(dir, `${child.pid}.lock`), join(dir, `${process.ppid}.lock`));
  expect(listConversations(project.workspace)[0]!.status).toBe('paused');
  expect((await runCli(project, ['resume', id], { api })).exitCode).toBe(0);
});
