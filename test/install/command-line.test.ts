// Installs the command line as a user would, and runs it away from the checkout. It needs the npm registry.
import { readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { downloaded, npm } from '../../scripts/downloads.ts';
import { byTurn, call, lastResults } from '../stand-in/server.ts';
import { useStandIn } from '../support/api.ts';
import { EXAMPLE, makeProject, REPOSITORY } from '../support/project.ts';

const MINUTES = 60_000;
const usersPath = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'));

const SOURCES = {
  'npm pack': async (): Promise<string> => {
    const { dir } = makeProject();
    await execa('npm', ['pack', '--pack-destination', dir], { cwd: REPOSITORY });
    return join(dir, readdirSync(dir)[0] ?? '');
  },
  'a git URL': async (): Promise<string> => `git+${pathToFileURL(REPOSITORY).href}`,
};

describe.for(['20.20.2', '22.24.0'])('on Node %s', (version) => {
  let PATH = '';

  beforeAll(async () => {
    const dir = await downloaded(`node-${version}`, (folder) => npm(folder, 'install', `node@${version}`));
    PATH = [join(dir, 'node_modules/.bin'), ...usersPath].join(delimiter);
    expect((await execa('node', ['--version'], { env: { PATH } })).stdout).toBe(`v${version}`);
  }, 5 * MINUTES);

  test.for(Object.entries(SOURCES))('%s gives a working deputy', { timeout: 10 * MINUTES }, async ([, source]) => {
    const project = makeProject({}, { from: EXAMPLE, git: true });
    const prefix = join(project.scratch, 'global');
    await execa('npm', ['install', '--global', '--prefix', prefix, await source()], {
      cwd: project.scratch,
      env: { PATH },
    });

    // One call for each part that loads lazily or runs another program.
    const api = await useStandIn(
      byTurn(
        call('Grep', { pattern: 'function subtotal' }),
        call('Read', { file_path: 'src/cart.js' }),
        call('Edit', {
          file_path: 'src/cart.js',
          old_string: '+= item.price',
          new_string: '+= item.price * item.quantity',
        }),
        call('Bash', { command: 'git diff --name-only' }),
        'Fixed.',
      ),
    );
    const env = { ...project.env, ...api.env, PATH };
    const deputy = (...args: string[]) =>
      execa(join(prefix, 'bin/deputy'), args, { cwd: project.dir, env, extendEnv: false, all: true });

    const run = await deputy('run', 'Fix the total', '--permission-mode', 'acceptEdits', '--json');
    expect(JSON.parse(run.stdout)).toMatchObject({ status: 'completed', result: 'Fixed.' });
    expect(api.requests.flatMap(lastResults)).toMatchObject([
      { isError: false, text: expect.stringContaining('src/cart.js') },
      { isError: false },
      { isError: false },
      { isError: false, text: expect.stringContaining('src/cart.js') },
    ]);
    expect((await deputy('check')).all).toContain('0 errors');
    expect((await deputy('agents')).stdout).toContain('bug-fixer');
  });
});
