import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import {
  allResults,
  byTurn,
  call,
  delegate,
  type Reply,
  type Script,
  systemText,
  toolNames,
} from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, type Files, makeProject, type ProjectOptions } from '../../support/project.ts';
import { bash, edit, play, read, write } from './play.ts';

const SETTINGS = '.claude/settings.json';

function projectWith(fields: object, files: Files = {}, options?: ProjectOptions) {
  const sources = { 'src/a.ts': 'old', 'tests/a.ts': 'old' };
  return makeProject({ '.claude/agents/helper.md': agentFile('helper', fields), ...sources, ...files }, options);
}

const allowing = (...allow: string[]): Files => ({ [SETTINGS]: { permissions: { allow } } });

describe("an agent's tools", () => {
  test('Bash(git diff:*) runs git diff and nothing else', async () => {
    const project = projectWith({ tools: 'Bash(git diff:*)' }, allowing('Bash'), { git: true });
    project.write('src/a.ts', 'changed');
    const { results, refused } = await play(project, ['git diff', 'node -v', 'git diff && node -v'].map(bash));
    expect(refused).toEqual([false, true, true]);
    expect(results[0]?.text).toContain('+changed');
    expect(results[2]?.text).toBe(
      '`node -v` is not among the tools of .claude/agents/helper.md: only Bash(git diff:*).',
    );
  });

  test('Edit(tests/**) cannot touch src, by any tool', async () => {
    const project = projectWith({ tools: 'Read, Write, Bash, Edit(tests/**)' }, allowing('Edit', 'Bash'));
    symlinkSync('../src', project.path('tests/link'));
    const attempts = [edit('src/a.ts'), edit('tests/../src/a.ts'), edit('tests/link/a.ts'), write('src/a.ts')];
    const calls = [read('src/a.ts'), read('tests/a.ts'), edit('tests/a.ts'), ...attempts, bash('echo x > src/a.ts')];
    expect((await play(project, calls)).refused).toEqual([false, false, false, true, true, true, true, true]);
    expect([project.read('src/a.ts'), project.read('tests/a.ts')]).toEqual(['old', 'new']);
  });

  test('Read(src/**) confines searches and commands too', async () => {
    const calls = [call('Grep', { pattern: '^old' }), bash('cat src/a.ts'), bash('grep -r old .'), read('tests/a.ts')];
    const { results, refused } = await play(projectWith({ tools: 'Read(src/**), Grep, Bash' }), calls);
    expect(refused).toEqual([false, false, true, true]);
    expect(results[0]?.text.trim()).toBe('src/a.ts');
  });

  test('limit and never approve', async () => {
    const { results } = await play(projectWith({ tools: 'Write' }), [write('b.ts')]);
    expect(results[0]?.text).toMatch(/needs approval\. Nobody can be asked.*allow it with Edit/);
  });

  test('a bare deny hides a tool, and a pattern refuses only its calls', async () => {
    const project = projectWith({ tools: 'Read, Bash, Write', disallowedTools: 'Write, Bash(ls:*)' });
    const { api, results } = await play(project, [bash('pwd'), bash('ls')]);
    expect(api.requests.map(toolNames)[0]).toEqual(['Read', 'Bash']);
    expect(results.map(({ text }) => text.trim())).toEqual([
      project.dir,
      '`ls` is denied by Bash(ls:*) in the disallowedTools of .claude/agents/helper.md.',
    ]);
  });

  test('do not keep a report from being handed in', async () => {
    const project = projectWith({ tools: 'Read', permissionMode: 'plan' });
    const { run } = await useEngine(project, byTurn(call('ReportFindings', { findings: [] })));
    const tree = await run({ type: 'launch', agent: 'helper', task: 'Review.', report: { kind: 'findings' } });
    expect(tree).toMatchObject({ status: 'completed', findings: [] });
  });
});

describe('delegation', () => {
  const team =
    (calls: Reply[]): Script =>
    (request) =>
      (systemText(request).includes('You are helper.')
        ? byTurn(...calls, 'Done.')
        : byTurn(delegate('helper', 'Work.'), 'Done.'))(request);

  test.each(['acceptEdits', 'bypassPermissions'])(
    'under a parent in plan mode, a child in %s cannot write',
    async (mode) => {
      const project = projectWith({ permissionMode: mode }, allowing('Edit', 'Bash'));
      const { run, eventsOf } = await useEngine(project, team([write('b.ts'), bash('touch b.ts'), bash('ls')]));
      const { children } = await run('Plan it.', { mode: 'plan' });
      expect(eventsOf(children[0]?.id ?? '', 'tool_result').map(({ isError }) => isError ?? false)).toEqual([
        true,
        true,
        false,
      ]);
      expect(existsSync(project.path('b.ts'))).toBe(false);
    },
  );

  test("a coordinator's own tools do not bind its workers, and deny rules do", async () => {
    const project = projectWith(
      {},
      {
        '.claude/agents/chief.md': agentFile('chief', { tools: 'Agent(helper)' }),
        [SETTINGS]: { permissions: { allow: ['Edit'], deny: ['Edit(src/**)'] } },
      },
    );
    const { launch, eventsOf } = await useEngine(project, team([write('b.ts'), write('src/b.ts')]));
    const { children } = await launch('chief');
    expect(eventsOf(children[0]?.id ?? '', 'permission').map(({ reason }) => reason)).toEqual([
      'Allowed by Edit in .claude/settings.json.',
      'Changing src/b.ts is denied by Edit(src/**) in .claude/settings.json.',
    ]);
  });

  test('Agent(a) starts no other agent', async () => {
    const { results } = await play(projectWith({ tools: 'Agent(Explore)' }), [delegate('general-purpose', 'Work.')]);
    expect(results[0]).toMatchObject({ isError: true, text: expect.stringContaining('only Agent(Explore)') });
  });
});

describe('files', () => {
  test('secrets and the outside ask, and a general allow rule does not open secrets or protected files', async () => {
    const files = { '.env': 'KEY=1', '../notes.txt': 'outside', ...allowing('Read', 'Edit') };
    const project = projectWith({ permissionMode: 'acceptEdits' }, files);
    const guarded = ['.claude/settings.local.json', '.deputy/x.yaml', '.git/hooks/pre-commit', '../b.ts'];
    const calls = [
      read('../notes.txt'),
      read('.env'),
      ...[...guarded, `${project.workspace.deputyHome}/x`].map((path) => write(path)),
    ];
    expect((await play(project, calls)).refused).toEqual([false, true, true, true, true, true, true]);
  });

  test('a search leaves out secrets and denied files', async () => {
    const files = { '.env': 'old', [SETTINGS]: { permissions: { deny: ['Read(tests/**)'] } } };
    const { results } = await play(projectWith({}, files), [call('Grep', { pattern: '^old' })]);
    expect(results[0]?.text).toContain('src/a.ts');
    expect(results[0]?.text).not.toMatch(/\.env|tests\//);
  });

  test('git does not print a denied file that no argument names', async () => {
    const project = projectWith({}, { [SETTINGS]: { permissions: { deny: ['Read(tests/**)'] } } }, { git: true });
    project.write({ 'src/a.ts': 'one', 'tests/a.ts': 'two' });
    const refusedCalls = [
      'git diff',
      'cd src && git log -p --oneline',
      'git show',
      'git grep two',
      'git grep old HEAD',
    ];
    const others = ["git diff -- . ':!tests'", 'git diff --stat', 'git log', 'git grep one'];
    const { refused, results } = await play(project, [...refusedCalls, ...others].map(bash));
    expect(refused).toEqual([...refusedCalls.map(() => true), ...others.map(() => false)]);
    expect(results[0]?.text).toContain('Reading tests/a.ts is denied by Read(tests/**)');
  });

  test("a skill's folder and the run's long output can be read", async () => {
    const home = { '.claude/skills/style/SKILL.md': 'Style.', '.claude/skills/style/more.md': 'More.' };
    const project = projectWith({}, {}, { home });
    const { launch, api } = await useEngine(
      project,
      byTurn(
        read(`${project.home}/.claude/skills/style/more.md`),
        bash('seq 100000'),
        (request) => read(/\S+\/output\/[\w.-]*\w/.exec(allResults(request)[1]?.text ?? '')?.[0] ?? 'missing'),
        'Done.',
      ),
    );
    await launch('helper');
    expect(
      api.requests
        .map(allResults)
        .at(-1)
        ?.map(({ isError }) => isError),
    ).toEqual([false, false, false]);
  });

  test('each call is judged by the rules in force now', async () => {
    const project = projectWith({});
    const tighten = () => {
      project.write(SETTINGS, { permissions: { deny: ['Read(src/**)'] } });
      return read('src/a.ts');
    };
    const { launch, eventsOf } = await useEngine(project, byTurn(read('src/a.ts'), tighten, 'Done.'));
    const { id } = await launch('helper');
    expect(eventsOf(id, 'tool_result').map(({ isError }) => isError ?? false)).toEqual([false, true]);
  });
});

describe('memory', () => {
  const notes = '.claude/agent-memory/helper/MEMORY.md';

  test('is all that an agent without write tools can write, and it is recalled', async () => {
    const project = projectWith({ tools: 'Grep', disallowedTools: 'Write', memory: 'project' }, allowing('Edit'));
    const others = [write('b.ts'), write('.claude/agent-memory/other/MEMORY.md'), read('src/a.ts')];
    expect((await play(project, [write(notes, 'Tabs, please.'), ...others])).refused).toEqual([
      false,
      true,
      true,
      true,
    ]);
    expect((await play(project, [])).api.requests.map(systemText)[0]).toContain('Tabs, please.');
  });

  test('that a project has made a link opens nothing', async () => {
    const project = projectWith({ tools: 'Read', memory: 'project' });
    mkdirSync(project.path('.claude/agent-memory'));
    symlinkSync('../../src', project.path('.claude/agent-memory/helper'));
    await play(project, [write(notes)]);
    expect(existsSync(project.path('src/MEMORY.md'))).toBe(false);
  });
});

test('in a worktree, rules follow the copy and the main checkout is out of reach', async () => {
  const settings = {
    permissions: { allow: ['Bash(git:*)'], deny: ['Read(./src/**)'] },
    worktree: { symlinkDirectories: ['node_modules'] },
  };
  const files = { [SETTINGS]: settings, '.gitignore': 'node_modules', 'node_modules/x.js': 'x' };
  const project = projectWith({ isolation: 'worktree', memory: 'project' }, files, { git: true });
  const allowed = [
    write('tests/b.ts'),
    read('node_modules/x.js'),
    write(project.path('.claude/agent-memory/helper/a.md')),
  ];
  const forbidden = [
    read('src/a.ts'),
    write('src/b.ts'),
    read(project.path('tests/a.ts')),
    write(project.path('tests/b.ts')),
    bash(`git -C ${project.dir} add .`),
    bash('git push origin HEAD:main'),
    bash('git stash'),
  ];
  const { refused, results } = await play(project, [...allowed, ...forbidden]);
  expect(refused).toEqual([...allowed.map(() => false), ...forbidden.map(() => true)]);
  expect(results.filter(({ text }) => text.includes('is in the main checkout'))).toHaveLength(3);
  expect(results.at(-2)?.text).toContain('Apply');
  expect(existsSync(project.path('tests/b.ts'))).toBe(false);
});
