import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readConfig } from '../../../src/core/config/config.ts';
import * as worktrees from '../../../src/core/worktrees/index.ts';
import { byTurn, call } from '../../stand-in/server.ts';
import { useStandIn } from '../../support/api.ts';
import { CLI, runCli } from '../../support/cli.ts';
import { agentFile, makeProject, type Project } from '../../support/project.ts';
import { checkoutOf, filesOf, OWNER, put, siteOf, work } from './bench.ts';

const RUNS = Number(process.env.DEPUTY_PROPERTY_RUNS ?? 4);
const many = (count: number, content: string) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`dir${n % 4}/${n}.txt`, content]));
const CHANGES = { ...many(8, 'agent'), 'new/deep/a.txt': 'new', gone: null, 'notes.log': 'ignored work' };

function repository(): Project {
  const agent = agentFile('fixer', { isolation: 'worktree' });
  const files = { ...many(150, 'old'), gone: 'x', '.gitignore': '*.log', '.claude/agents/fixer.md': agent };
  const project = makeProject(files, { git: true });
  project.write('untracked.txt', 'mine');
  return project;
}

/** Runs the command on a new project for each point at which it is killed, and checks what is left. */
async function killing<State extends { project: Project }>(
  args: string[],
  prepare: () => Promise<State>,
  check: (state: State) => Promise<void>,
  env = {},
): Promise<void> {
  const attempt = async (at: number, delay: number): Promise<{ signal: string | null; points: number }> => {
    const state = await prepare();
    const child = spawn(process.execPath, ['--require', join(import.meta.dirname, 'kill-at.cjs'), CLI, ...args], {
      cwd: state.project.dir,
      env: { ...state.project.env, ...env, KILL_AT: String(at), KILL_AFTER_MS: String(delay) },
      detached: true,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const [errors] = await Promise.all([text(child.stderr), once(child, 'close')]);
    await check(state).catch((error) => {
      throw new Error(`After a kill at point ${at}: ${error.message}`, { cause: error });
    });
    state.project.git('fsck', '--no-dangling');
    return { signal: child.signalCode, points: Number(/points: (\d+)/.exec(errors)?.[1]) };
  };
  const { points } = await attempt(0, 0);
  // One point from each stretch of the command, so that a few runs cover all of it.
  const draws = await fc.sample(fc.noBias(fc.tuple(fc.nat(999), fc.nat(12))), {
    seed: 3,
    numRuns: Math.min(RUNS, points),
  });
  const signals = [];
  for (const [index, [offset, delay]] of draws.entries()) {
    signals.push((await attempt(1 + Math.floor(((index + offset / 1000) * points) / draws.length), delay)).signal);
  }
  expect(signals).toContain('SIGKILL');
}

async function worked() {
  const project = repository();
  const site = siteOf(project);
  const { path } = await work(site, (cwd) => put(cwd, CHANGES));
  const { 'notes.log': _ignored, ...applied } = filesOf(path);
  return {
    project,
    site,
    path,
    before: checkoutOf(project),
    old: filesOf(project.dir),
    inside: filesOf(path),
    applied,
  };
}

const rescue = (site: worktrees.Site) => worktrees.rescueWorktrees(site, (problem) => expect.fail(problem));

async function expectAllOrNothing({ project, site, before, old, applied }: Awaited<ReturnType<typeof worked>>) {
  await rescue(site);
  const [record] = worktrees.listWorktrees(site.workspace);
  const isApplied = record && worktrees.statusOf(site.workspace, record) === 'applied';
  expect(filesOf(project.dir)).toEqual(isApplied ? applied : old);
  await worktrees.applyWorktree(site, OWNER);
  expect(filesOf(project.dir)).toEqual(applied);
  await worktrees.undoApply(site, OWNER);
  expect(checkoutOf(project)).toEqual(before);
  expect(existsSync(project.path('new'))).toBe(false);
}

async function expectRecoverable({ project, site, path, before, inside }: Awaited<ReturnType<typeof worked>>) {
  await worktrees.recoverWorktree(site, readConfig(site.workspace).settings(), OWNER);
  expect(filesOf(path)).toEqual(inside);
  await worktrees.discardWorktree(site, OWNER);
  expect([project.git('branch'), existsSync(path), checkoutOf(project)]).toEqual(['* main', false, before]);
}

const killed = test.skipIf(process.platform === 'win32');
const timeout = 120_000 + RUNS * 10_000;

killed('a run that is killed as it makes or commits its worktree loses and deletes nothing', { timeout }, async () => {
  const api = await useStandIn(byTurn(call('Write', { file_path: 'b.txt', content: 'b' }), 'Done.'));
  const check = async ({ project }: { project: Project }): Promise<void> => {
    const [site, old] = [siteOf(project), filesOf(project.dir)];
    const ownerId = worktrees.listWorktrees(site.workspace)[0]?.ownerId ?? OWNER;
    const hadWritten = worktrees.listWorktrees(site.workspace).some(({ path }) => existsSync(join(path, 'b.txt')));
    // Entering again is what a resume does.
    await work(site, (cwd) => put(cwd, { 'c.txt': 'c' }), ownerId);
    await worktrees.applyWorktree(site, ownerId);
    expect(filesOf(project.dir)).toEqual({ ...old, 'c.txt': '644 c', ...(hadWritten && { 'b.txt': '644 b' }) });
    expect(readdirSync(project.path('.git/worktrees'))).toEqual([ownerId]);
  };
  const args = ['run', 'Go.', '--agent', 'fixer', '--allowed-tools', 'Write'];
  await killing(args, async () => ({ project: repository() }), check, api.env);
});

killed('a checkout that is killed half way is made again on resume, and Apply deletes nothing', async () => {
  const project = repository();
  project.write('.gitattributes', 'dir2/* filter=kill');
  // Signal 9 to process 0 ends the filter's whole process group, git and Deputy included.
  project.git('config', '--global', 'filter.kill.smudge', 'kill -9 0');
  const old = filesOf(project.dir);
  const api = await useStandIn(byTurn(call('Write', { file_path: 'b.txt', content: 'b' }), 'Done.'));
  const options = { cwd: project.dir, env: { ...project.env, ...api.env }, detached: true, stdio: 'ignore' } as const;
  const child = spawn(process.execPath, [CLI, 'run', 'Go.', '--agent', 'fixer'], options);
  expect(await once(child, 'close')).toEqual([null, 'SIGKILL']);
  const [{ ownerId, path }] = worktrees.listWorktrees(project.workspace);
  expect(['dir0', 'untracked.txt'].map((name) => existsSync(join(path, name)))).toEqual([true, false]);

  project.git('config', '--global', '--unset', 'filter.kill.smudge');
  expect((await runCli(project, ['resume', ownerId], { api })).exitCode).toBe(0);
  await runCli(project, ['worktree', 'apply']);
  expect(filesOf(project.dir)).toEqual({ ...old, 'b.txt': '644 b' });
});

killed('a killed Apply has changed all files or none', { timeout }, () =>
  killing(['worktree', 'apply'], worked, expectAllOrNothing),
);

killed('a killed Undo has changed all files or none', { timeout }, async () => {
  const applied = async () => {
    const state = await worked();
    await worktrees.applyWorktree(state.site, OWNER);
    return state;
  };
  await killing(['worktree', 'undo'], applied, expectAllOrNothing);
});

killed('work outlives a killed Discard', { timeout }, () =>
  killing(['worktree', 'discard'], worked, expectRecoverable),
);

killed('work outlives a killed Recover', { timeout }, async () => {
  const discarded = async () => {
    const state = await worked();
    await worktrees.discardWorktree(state.site, OWNER);
    return state;
  };
  await killing(['worktree', 'recover'], discarded, expectRecoverable);
});
