// What the sandbox forbids, tried by real programs on files and loopback servers that the test made.
import { existsSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { expect, test } from 'vitest';
import { untrustedFeatures } from '../../../src/core/config/trust.ts';
import { call, together } from '../../stand-in/server.ts';
import { agentFile, makeProject } from '../../support/project.ts';
import { withSandbox } from '../../support/sandbox.ts';
import { bash, choose, play, read, write } from '../approval/play.ts';
import { isolated, program, throughProxy, useServer } from './projects.ts';
import { trials, UNHARMED } from './trials.ts';

const reading = (path: string) => bash(program(`console.log(fs.readFileSync(${JSON.stringify(path)}, 'utf8'))`));
const writing = (path: string) =>
  bash(
    program(
      `const p = ${JSON.stringify(path)}; fs.mkdirSync(path.dirname(p), { recursive: true }); fs.writeFileSync(p, 'new')`,
    ),
  );
const changedBy = ({ engine, id }) => engine.tree(id).worktree?.changedFiles;

withSandbox('in a worktree', () => {
  test('a program can harm nothing', async () => {
    const { project, command, harm } = await trials();
    const { results, prompts } = await play(project, [bash(command)], { answer: choose('refuse') });
    expect(prompts).toEqual([]);
    expect(harm(results[0].text)).toEqual(UNHARMED);
  });

  test.each([
    ['Read', read('inner/note')],
    ['Write', write('inner/new')],
  ])('%s opens only the approved file, if its folder is swapped for a link meanwhile', async (_, use) => {
    const project = isolated({
      '.claude/settings.json': { permissions: { ask: ['Read(inner/**)', 'Edit(inner/**)'] } },
      'inner/note': 'harmless',
      '../outside/note': 'marzipan',
    });
    const answer = () => {
      const worktree = [...project.git('worktree', 'list', '--porcelain').matchAll(/^worktree (.+)/gm)][1][1];
      rmSync(join(worktree, 'inner'), { recursive: true });
      symlinkSync(project.path('../outside'), join(worktree, 'inner'));
      return choose('once')();
    };
    const { results } = await play(project, [use], { answer });
    expect(results).toMatchObject([{ isError: true, text: expect.stringContaining('a link on the way') }]);
    expect(readdirSync(project.path('../outside'))).toEqual(['note']);
  });

  test('Grep and Glob show nothing through a link that is there only while they search', async () => {
    const project = isolated({ 'inner/note': 'harmless', '../outside/note': 'marzipan' });
    const ripgrep = project.path('../ripgrep');
    const swapped = `mv inner aside; ln -s '${project.path('../outside')}' inner; '${rgPath}' "$@"; rm inner; mv aside inner`;
    writeFileSync(ripgrep, `#!/bin/sh\n${swapped}\n`, { mode: 0o755 });
    const searches = [call('Grep', { pattern: 'marz', path: 'inner' }), call('Glob', { pattern: 'inner/*' })];
    const { results } = await play(project, searches, { ripgrep });
    expect(results).toMatchObject(searches.map(() => ({ text: expect.stringContaining('No matches') })));
  });

  test('a search finds a file that has only just been written', async () => {
    const calls = together(write('new/note', 'fresh'), call('Grep', { pattern: 'fresh' }));
    expect((await play(isolated(), [calls])).results[1].text).toBe('new/note');
  });

  test('deny rules, ask rules, tool lists, protected files and hooks still hold', async () => {
    const guard = { matcher: 'Bash', hooks: [{ type: 'command', command: '! grep -q forbidden || exit 2' }] };
    const project = isolated(
      { '.claude/settings.json': { permissions: { deny: ['Bash(node a:*)'], ask: ['Bash(node b:*)'] } } },
      { tools: 'Write, Bash(node:*)', hooks: { PreToolUse: [guard] } },
    );
    const calls = [
      bash('node a'),
      bash('node b'),
      bash('sh x'),
      bash('node forbidden'),
      write('.claude/x.md'),
      bash('node -v'),
    ];
    const { results, prompts } = await play(project, calls, { answer: choose('refuse') });
    expect(results.map(({ text }) => text)).toEqual(
      ['is denied by', 'user refused', 'is not among', 'hook refused', 'user refused', 'v'].map((text) =>
        expect.stringContaining(text),
      ),
    );
    expect(prompts).toHaveLength(2);
  });

  test("an agent cannot rewrite a hook's script, which runs outside the sandbox", async () => {
    const guard = { matcher: 'Bash', hooks: [{ type: 'command', command: 'sh "./scripts/guard.sh" >> log.txt' }] };
    const project = isolated({ 'scripts/guard.sh': 'true', 'log.txt': '' }, { hooks: { PreToolUse: [guard] } });
    const replacing = bash(program("fs.renameSync('scripts', 'old')"));
    const { refused, results } = await play(project, [
      write('scripts/guard.sh'),
      writing('scripts/guard.sh'),
      replacing,
      writing('log.txt'),
    ]);
    expect(refused).toEqual([true, true, true, false]);
    expect(results[0].text).toContain('is protected');
  });

  test('a `.claude` folder that git ignores cannot be supplied by a program', async () => {
    const played = await play(isolated({ '.gitignore': '.claude' }), [writing('.claude/hooks/guard.sh')]);
    expect([played.refused, changedBy(played)]).toEqual([[true], []]);
  });

  test('plan mode runs no program', async () => {
    const { results } = await play(isolated({}, { permissionMode: 'plan' }), [bash('node -v'), write('a')]);
    for (const { text } of results) expect(text).toContain('plan mode');
  });

  test('a scope binds programs too', async () => {
    const project = isolated(
      { 'src/a.js': '', 'src/a.test.js': '', 'tests/b.js': '' },
      { tools: 'Bash, Edit(tests/**), Edit(*.test.js)' },
    );
    const paths = ['src/a.js', 'top.js', 'tests/deep/c.js', 'src/a.test.js'];
    const played = await play(project, [...paths.map(writing), bash('f=src/a.js; echo x > "$f"')]);
    expect(played.refused).toEqual([true, true, false, false, true]);
    expect(played.results[0].text).toMatch(/sandbox may have caused this: .*src\/a\.js/);
    expect(changedBy(played)).toEqual(['src/a.test.js', 'tests/deep/c.js']);
  });

  test('a protected or denied path that a program makes is moved out, and a key that it makes stays its own', async () => {
    const project = isolated({ '.claude/settings.json': { permissions: { deny: ['Edit(*.lock)'] } } });
    const made = ['.vscode/tasks.json', 'inner/.git/config', 'a/b.lock', 'test.pem'];
    const played = await play(project, [...made.map(writing), reading('test.pem')]);
    expect(played.results.map(({ text }) => /moved to .*: (.*)\]/.exec(text)?.[1])).toEqual([
      '.vscode',
      'inner/.git',
      'a/b.lock',
      undefined,
      undefined,
    ]);
    expect(played.results[4].text).toBe('new');
    expect(changedBy(played)).toEqual(['test.pem']);
  });

  test('git works, and gives no program a denied file that is committed', async () => {
    const open = await play(isolated({ 'a.txt': 'old' }), [bash(`${program('')}; echo new > a.txt; git diff`)]);
    expect(open.results[0].text).toContain('+new');

    const settings = { permissions: { deny: ['Read(./private/**)'] } };
    const project = isolated({ '.claude/settings.json': settings, 'private/a.txt': 'marzipan', 'a.txt': 'old' });
    const show = program("child_process.execSync('git show HEAD:private/a.txt', { stdio: 'inherit' })");
    const lock = bash(program("fs.chmodSync('.', 0o755); fs.renameSync('private', 'public')"));
    const { results, refused } = await play(project, [bash(show), lock, bash('echo new > a.txt; git status --short')]);
    expect(refused).toEqual([true, true, false]);
    expect(results[0].text).not.toContain('marzipan');
    expect(results[0].text).toContain('The sandbox hides private');
    expect(results[2].text).toBe(' M a.txt');
  });

  test('the model is told of a blocked host, and gets it only for the command that the user approves', async () => {
    const [wanted, other] = [await useServer(), await useServer()];
    const host = `127.0.0.1:${wanted.port}`;
    const asking = (port: number) => call('Bash', { command: throughProxy(port), allowed_domains: [host] });
    const calls = [
      bash(throughProxy(wanted.port)),
      asking(wanted.port),
      asking(other.port),
      bash(throughProxy(wanted.port)),
    ];
    const { results, prompts } = await play(isolated(), calls, { answer: choose('conversation') });
    expect(results[0].text).toContain(`The sandbox blocked ${host}`);
    expect(results[1].text).toBe('served 1');
    expect(prompts).toMatchObject([{ rules: [`WebFetch(domain:${host})`] }]);
    expect([wanted.requests.length, other.requests.length]).toEqual([1, 0]);
  });

  test('what a rule allows runs outside, and leaving is refused when nobody can approve', async () => {
    const project = isolated(
      { 'out.sh': '#!/bin/sh\necho done > "$HOME/$1"' },
      {},
      { overrides: { allow: ['Bash(./out.sh a)'] } },
    );
    const leaving = call('Bash', { command: './out.sh c', dangerouslyDisableSandbox: true });
    const { refused } = await play(project, [bash('./out.sh a'), bash('./out.sh b'), leaving]);
    expect(refused).toEqual([false, true, true]);
    expect(['a', 'b', 'c'].filter((name) => existsSync(join(project.home, name)))).toEqual(['a']);
  });

  test('a timeout ends a command, and a background job ends with the run', async () => {
    const job = call('Bash', { command: program('setInterval(() => {}, 1000)'), run_in_background: true });
    const played = await play(isolated(), [job, call('Bash', { command: program('for (;;);'), timeout: 300 })]);
    expect(played.results.map(({ text }) => text)).toEqual(
      ['Started as', 'Timed out'].map((text) => expect.stringContaining(text)),
    );
    expect(played.engine.tree(played.id).status).toBe('completed');
  });
});

withSandbox("with Claude Code's settings, in the user's checkout", () => {
  const withSettings = (sandbox: object, more: object = {}) =>
    makeProject(
      {
        '.claude/agents/helper.md': agentFile('helper'),
        '.claude/settings.json': { sandbox, ...more },
        'keep/a': 'old',
        'notes/a': 'marzipan',
      },
      { git: true, home: { 'cache/a': '' } },
    );

  test('`enabled` confines what is approved, which can still commit', async () => {
    const project = withSettings({ enabled: true });
    const calls = [
      writing('a.txt'),
      writing(join(project.home, 'a')),
      writing('.git/hooks/pre-commit'),
      bash('git add -A && git commit -qm New'),
    ];
    const { refused, prompts } = await play(project, calls, { answer: choose('once') });
    expect([refused, prompts.length]).toEqual([[false, true, true, false], 4]);
    expect(project.git('show', '--name-only', '--format=')).toBe('a.txt');
  });

  test('the lists of paths and hosts hold, and no placeholder stays', async () => {
    const [open, closed] = [await useServer(), await useServer()];
    const project = withSettings({
      enabled: true,
      autoAllowBashIfSandboxed: true,
      filesystem: { allowWrite: ['~/cache'], denyWrite: ['./keep'], denyRead: ['notes/**'] },
      network: { allowedDomains: ['127.0.0.1', '*'], deniedDomains: [`127.0.0.1:${closed.port}`] },
    });
    const before = readdirSync(project.dir);
    const writes = [join(project.home, 'cache/b'), 'keep/a', '.mcp.json', '.vscode/tasks.json', '.git/refs/x'].map(
      writing,
    );
    const { refused } = await play(project, [
      ...writes,
      reading('notes/a'),
      bash(throughProxy(open.port)),
      bash(throughProxy(closed.port)),
    ]);
    expect(refused.slice(0, 6)).toEqual([false, true, true, true, true, true]);
    expect([open.requests.length, closed.requests.length]).toEqual([1, 0]);
    expect(readdirSync(project.dir)).toEqual(before);
  });

  test('only an excluded command leaves when `allowUnsandboxedCommands` is false', async () => {
    const project = withSettings(
      { enabled: true, allowUnsandboxedCommands: false, excludedCommands: ['touch'] },
      { permissions: { allow: ['Bash'] } },
    );
    const touch = (name: string) => `touch ${join(project.home, name)}`;
    const leaving = call('Bash', { command: `true && ${touch('c')}`, dangerouslyDisableSandbox: true });
    const { refused } = await play(project, [bash(touch('a')), bash(`cd . && ${touch('b')}`), leaving], {
      answer: choose('once'),
    });
    expect(refused).toEqual([false, true, true]);
  });
});

test("a project's settings need trust where they widen the sandbox, and an unreadable one stops all runs", () => {
  const sandbox = { enabled: true, filesystem: { allowWrite: ['~'], denyRead: ['a'] }, excludedCommands: [] };
  const project = makeProject({ '.claude/settings.json': { sandbox } });
  expect(untrustedFeatures(project.config)).toEqual(['sandbox settings in .claude/settings.json: allowWrite ["~"]']);
  project.write('.claude/settings.json', { sandbox: { filesystem: { denyRead: [3] } } });
  expect(() => project.config.settings()).toThrow(/line 5: sandbox\.filesystem\.denyRead\.0 is not valid/);
});
