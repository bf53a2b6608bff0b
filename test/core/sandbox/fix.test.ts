import { readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { allResults, byTurn, call, systemText, together } from '../../stand-in/server.ts';
import { useStandIn } from '../../support/api.ts';
import { runCli } from '../../support/cli.ts';
import { useEngine } from '../../support/engine.ts';
import { withSandbox } from '../../support/sandbox.ts';
import { bash, choose, play, read } from '../approval/play.ts';
import { isolated, link, nodeProject, program, pythonProject } from './projects.ts';

const fixing = (command: string, file: string) => [
  bash(command),
  read(file),
  // Python takes a file of the same size and second for unchanged.
  call('Edit', { file_path: file, old_string: 'a - b', new_string: '(a + b)' }),
  bash(command),
];

withSandbox('with default settings and no prompt', () => {
  test.each([
    ['Node', nodeProject, 'npm test', 'packages/sums/index.js', 'node_modules'],
    ['Python', pythonProject, 'pytest', 'src/sums/__init__.py', '.venv'],
  ])('an isolated agent fixes a bug in a %s project', async (_, make, command, file, dependencies) => {
    const project = make();
    const api = await useStandIn(byTurn(...fixing(command, file), 'Fixed.'));
    const ran = await runCli(project, ['run', '--agent', 'helper', '--json', 'Fix the sum.'], { api });
    expect(allResults(api.requests.at(-1))).toMatchObject([
      { isError: true, text: expect.stringContaining('AssertionError') },
      { isError: false },
      { isError: false },
      { isError: false, text: expect.stringContaining('1 passed') },
    ]);
    expect(systemText(api.requests[0])).toContain(`ready to use: ${dependencies}`);
    expect(ran.exitCode).toBe(0);
    expect(ran.json()).toMatchObject({ status: 'completed', sandboxed: true, worktree: { changedFiles: [file] } });
    expect(project.git('status', '--porcelain')).toBe('');
    expect((await runCli(project, ['worktree', 'diff'])).stdout).toMatch(/^\+.*a \+ b/m);
    // The sandbox's folders are gone.
    expect(readdirSync(join(project.scratch, 'tmp')).filter((name) => name.startsWith('deputy-'))).toEqual([]);
  });

  test('a virtual environment that is a link to another folder works too', async () => {
    const project = pythonProject();
    const elsewhere = join(project.home, 'environment');
    renameSync(project.path('.venv'), elsewhere);
    link(project, '.venv', elsewhere);
    project.write('.venv/bin/pytest', project.read('.venv/bin/pytest').replace(project.path('.venv'), elsewhere));
    const { results } = await play(project, fixing('pytest', 'src/sums/__init__.py'));
    expect(results.at(-1)?.text).toBe('1 passed');
  });

  test('so does a linked node_modules, which an approved command does not change', async () => {
    const project = isolated({ '.gitignore': 'node_modules', '../store/five/index.js': 'console.log("five")' });
    link(project, 'node_modules', '../store');
    const change = call('Bash', { command: 'rm node_modules/five/index.js', dangerouslyDisableSandbox: true });
    const { results } = await play(project, [bash('node node_modules/five'), change], { answer: choose('once') });
    expect(results).toMatchObject([{ text: 'five' }, { isError: false }]);
    expect(project.read('../store/five/index.js')).toContain('five');
  });

  test('five agents in the background do so at once', async () => {
    const project = nodeProject({ background: true });
    const fix = byTurn(...fixing('npm test', 'packages/sums/index.js'), 'Fixed.');
    const five = Array.from({ length: 5 }, (_, index) =>
      call('Agent', { subagent_type: 'helper', prompt: `Try ${index}.` }),
    );
    const lead = byTurn(together(...five), ...Array(6).fill('Done.'));
    const script = (request) => (systemText(request).includes('You are helper.') ? fix : lead)(request);
    const deputy = await useEngine(project, script, { answer: choose('refuse') });
    const { children } = await deputy.run('Fix it five times.');
    expect(deputy.prompts).toEqual([]);
    expect(new Set(children.map(({ worktree }) => worktree?.path)).size).toBe(5);
    for (const { id, status, worktree } of children) {
      expect([status, worktree?.changedFiles]).toEqual(['completed', ['packages/sums/index.js']]);
      expect(deputy.eventsOf(id, 'tool_result').at(-1)?.content).toContain('1 passed');
    }
  }, 180_000);

  test('the packages can be read, and neither a program nor an approved command changes those of the user', async () => {
    const project = nodeProject();
    const change = program("fs.writeFileSync('node_modules/five/index.js', 'module.exports = 6')");
    const outside = call('Bash', {
      command: `${change} && cat node_modules/five/index.js`,
      dangerouslyDisableSandbox: true,
    });
    const played = await play(project, [read('node_modules/five/index.js'), bash(change), outside], {
      answer: choose('once'),
    });
    expect(played.refused).toEqual([false, true, false]);
    expect(played.results[2].text).toBe('module.exports = 6');
    expect(played.prompts).toMatchObject([{ reason: expect.stringContaining('outside the sandbox') }]);
    expect(project.read('node_modules/five/index.js')).toBe('module.exports = 5;\n');
    expect(played.engine.tree(played.id).worktree?.changedFiles).toEqual([]);
  });
});

test('with no sandbox, edits in a worktree need no approval, commands ask, and the user is told once', async () => {
  const project = isolated({ 'a.txt': 'old' });
  const bin = join(project.scratch, 'bin');
  for (const name of ['git', 'bash'])
    link(project, join(bin, name), project.git('-c', `alias.x=!command -v ${name}`, 'x'));
  const bare = { ...project, workspace: { ...project.workspace, env: { ...project.workspace.env, PATH: bin } } };
  if (process.platform === 'darwin') project.write('.claude/settings.json', { sandbox: { enabled: false } });
  const played = await play(bare, [call('Write', { file_path: 'b.txt', content: 'b' }), bash('./run'), bash('./run')]);
  expect(played.refused).toEqual([false, true, true]);
  expect(played.results[1].text).toContain('needs approval');
  expect(JSON.stringify(played.api.requests[0])).not.toContain('dangerouslyDisableSandbox');
  if (process.platform !== 'linux') return;
  expect(played.eventsOf(played.id, 'notice')).toMatchObject([
    { text: expect.stringContaining('bubblewrap and socat') },
  ]);

  project.write('.claude/settings.json', { sandbox: { failIfUnavailable: true } });
  const { engine, id } = await play(bare, []);
  expect(engine.tree(id)).toMatchObject({ status: 'failed', reason: expect.stringContaining('failIfUnavailable') });
});

test('a resume follows changed worktree settings and newly installed packages', async () => {
  const project = nodeProject();
  project.write({
    '.gitignore': 'node_modules/\ndata\nold\nlocal.json\n',
    'data/a.txt': 'data',
    'old/b.txt': 'old',
    'local.json': '{}',
    '.claude/settings.json': { worktree: { symlinkDirectories: ['old'] } },
  });
  const deputy = await useEngine(
    project,
    byTurn(call('Write', { file_path: 'new.txt', content: '' }), 'Done.', 'Again.'),
  );
  const { id, worktree } = await deputy.launch('helper');
  const names = (folder: string) => readdirSync(join(worktree?.path ?? '', folder));
  expect(names('.')).toContain('old');

  rmSync(project.path('.claude/settings.json'));
  project.write({
    '.claude/settings.local.json': { worktree: { symlinkDirectories: ['data'] } },
    '.worktreeinclude': 'local.json',
    'node_modules/six/index.js': '',
  });
  const resumed = await deputy.run({ type: 'message', runId: id, content: 'Go on.' });
  expect(names('.')).toEqual(expect.arrayContaining(['data', 'local.json']));
  expect(names('.')).not.toContain('old');
  expect(names('node_modules')).toContain('six');
  expect([project.read('old/b.txt'), resumed.worktree?.changedFiles]).toEqual(['old', ['new.txt']]);
});
