import { cpSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readConfig, rememberTrust, untrustedFeatures } from '../../src/core/config/index.ts';
import { sha256 } from '../../src/core/system/text.ts';
import { locateWorkspace } from '../../src/core/system/workspace.ts';
import { byTurn, call } from '../stand-in/server.ts';
import { useStandIn } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { agentFile, makeProject, type Project } from '../support/project.ts';

const MOVED = '../moved';
const RULES = { '.claude/settings.json': { permissions: { allow: ['Write'] } } };

async function ran(git = true) {
  const agents = { '.claude/agents/fixer.md': agentFile('fixer', { isolation: 'worktree' }) };
  const packages = { '.gitignore': 'node_modules', 'node_modules/dep/index.js': 'dep' };
  const project = makeProject({ ...agents, ...packages, ...RULES }, { git });
  rememberTrust(project.config);
  const write = (file_path: string) => call('Write', { file_path, content: 'work' });
  const api = await useStandIn(byTurn(write('a.txt'), 'Done.', write('b.txt'), 'Done.'));
  const start = async (...args: string[]) =>
    (await runCli(project, ['run', 'Go.', '--json', ...args], { api })).json<{ id: string }>().id;
  return { project, api, start };
}

const runsAt = async (project: Project, cwd: string) =>
  (await runCli(project, ['runs', '--json'], { cwd })).json<{ id: string }[]>().map(({ id }) => id);
const isTrusted = (project: Project, folder: string) =>
  untrustedFeatures(readConfig(locateWorkspace([project.path(folder)], project.env))).length === 0;

test.each([
  ['renamed', renameSync],
  [
    'moved to another disk',
    (from: string, to: string) => {
      cpSync(from, to, { recursive: true });
      rmSync(from, { recursive: true });
    },
  ],
])(
  'a project that is %s keeps its runs, worktrees and trust, and a clone at its old path gets none',
  async (_, move) => {
    const { project, api, start } = await ran();
    const [isolated, plain] = [await start('--agent', 'fixer'), await start()];
    move(project.dir, project.path(MOVED));
    mkdirSync(project.dir);
    project.git('clone', '--quiet', MOVED, '.');
    expect([await runsAt(project, '.'), isTrusted(project, '.')]).toEqual([[], false]);
    const newcomer = await start('--trust');

    const there = (...args: string[]) => runCli(project, args, { cwd: MOVED, api });
    expect([await runsAt(project, MOVED), await runsAt(project, '.')]).toEqual([[plain, isolated], [newcomer]]);
    expect((await there('worktree', 'revert', plain)).stdout).toContain('Reverted 1 file');
    expect((await there('resume', isolated, 'More.')).exitCode).toBe(0);
    expect((await there('worktree', 'apply')).stdout).toContain('Applied 2 files');
    expect([project.read(`${MOVED}/b.txt`), project.read('a.txt'), existsSync(project.path('b.txt'))]).toEqual([
      'work',
      'work',
      false,
    ]);
    const [{ path }] = (await there('worktree', 'list', '--json')).json<[{ path: string }]>();
    expect(project.read(join(path, 'node_modules/dep/index.js'))).toBe('dep');
    await there('resume', plain, 'More.');
    expect(JSON.stringify(api.requests.at(-1)?.messages)).toContain(`is now ${project.path(MOVED)}`);
  },
);

test('a folder with no repository keeps its runs when it is renamed, and when it becomes one', async () => {
  const { project, start } = await ran(false);
  const id = await start();
  project.git('init');
  expect(await runsAt(project, '.')).toEqual([id]);
  rmSync(project.path('.git'), { recursive: true });
  renameSync(project.dir, project.path(MOVED));
  expect(await runsAt(project, MOVED)).toEqual([id]);
});

test('a copy is a project of its own', async () => {
  const { project, start } = await ran();
  const id = await start();
  cpSync(project.dir, project.path(MOVED), { recursive: true });
  expect([await runsAt(project, MOVED), await runsAt(project, '.')]).toEqual([[], [id]]);
});

test('the runs and trust that version 0.1 stored are found, and then follow a rename', async () => {
  const project = makeProject(RULES, { git: true });
  const home = join(project.home, '.deputy');
  const store = join(home, 'projects', `project-${sha256(project.dir).slice(0, 10)}`);
  cpSync(join(import.meta.dirname, '../core/journal/version-1'), join(store, '0123456789'), { recursive: true });
  const fingerprint = sha256(JSON.stringify([project.path('.claude/settings.json'), 'allow rules', 'Write', null]));
  project.write(join(home, 'consents.json'), { version: 1, trust: { [project.dir]: [fingerprint] } });
  expect([await runsAt(project, '.'), isTrusted(project, '.')]).toEqual([['0123456789'], true]);
  renameSync(project.dir, project.path(MOVED));
  expect([await runsAt(project, MOVED), isTrusted(project, MOVED)]).toEqual([['0123456789'], true]);
});
