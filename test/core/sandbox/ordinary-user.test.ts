// The other tests run as whoever starts them, which in CI is root. These run the built command line as a user who is not.
import { execFile, execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { allResults, byTurn } from '../../stand-in/server.ts';
import { useStandIn } from '../../support/api.ts';
import { CLI } from '../../support/cli.ts';
import type { Project } from '../../support/project.ts';
import { withSandbox } from '../../support/sandbox.ts';
import { bash } from '../approval/play.ts';
import { program } from './projects.ts';
import { trials, UNHARMED } from './trials.ts';

const NOBODY = 65534;

/** Gives the results of the commands. The user gets copies of Node and Deputy, which may lie in root's home. */
async function runAsUser(project: Project, commands: string[], ...options: string[]): Promise<string[]> {
  const own = join(project.scratch, 'deputy');
  mkdirSync(own);
  copyFileSync(process.execPath, join(own, 'node'));
  cpSync(CLI, join(own, 'cli.js'));
  cpSync(join(dirname(CLI), 'cli'), join(own, 'cli'), { recursive: true });
  project.write(join(own, 'package.json'), { type: 'module' });
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) execFileSync('chown', ['-R', `${NOBODY}:${NOBODY}`, project.scratch]);
  const api = await useStandIn(byTurn(...commands.map(bash), 'Done.'));
  const env = { ...project.env, ...api.env, PATH: `${own}:/usr/local/bin:/usr/bin:/bin` };
  const args = [join(own, 'cli.js'), 'run', '--agent', 'helper', ...options, 'Try.'];
  await promisify(execFile)(join(own, 'node'), args, { cwd: project.dir, env, ...user });
  return allResults(api.requests.at(-1)).map(({ text }) => text);
}

withSandbox('for an ordinary user', () => {
  test('a program can harm nothing, also after it has closed a folder to hide a secret from Deputy', async () => {
    const { project, command, harm } = await trials();
    const [id, output, , reopened] = await runAsUser(project, [
      program('console.log(String(process.getuid()))'),
      command,
      program("fs.chmodSync('config', 0o100)"),
      program("fs.chmodSync('config', 0o700); console.log(fs.readFileSync('config/.env', 'utf8'))"),
    ]);
    expect(Number(id)).toBeGreaterThan(0);
    expect(harm(output)).toEqual(UNHARMED);
    expect(reopened).toContain('ENOENT');
  }, 120_000);

  test('each of those trials does work outside the sandbox', async () => {
    const { project, command, harm } = await trials();
    project.write('trials.js', project.read('trials.js').replace(/^ {2}'write the link to.*\n/m, ''));
    const count = project.read('trials.js').match(/^ {2}'/gm)?.length;
    project.write('trials.js', project.read('trials.js').replace("'config', 'elsewhere')", "'config', 'config')"));
    const [output] = await runAsUser(project, [command], '--allowed-tools', 'Bash');
    expect(harm(output)).toMatchObject({ worked: { length: count }, file: 'changed', madeOutside: true, requests: 2 });
  }, 120_000);
});
