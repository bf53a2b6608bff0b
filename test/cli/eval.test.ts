import { existsSync, globSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  byTurn,
  call,
  delegate,
  gate,
  httpError,
  lastResults,
  type Request,
  systemText,
  taskText,
  toolNames,
} from '../stand-in/server.ts';
import { useStandIn } from '../support/api.ts';
import { runCli, startCli } from '../support/cli.ts';
import { installPlugin } from '../support/plugin.ts';
import { agentFile, type Files, makeProject, REPOSITORY } from '../support/project.ts';
import { NO_SANDBOX } from '../support/sandbox.ts';

const isJudge = (request: Request) => systemText(request).includes('You grade the work');
const says = (word: string, more: object = {}) => ({
  agent: 'greeter',
  prompt: 'Greet.',
  graders: [{ type: 'regex', pattern: word }],
  ...more,
});
const greeter = (files: Files, git = false) =>
  makeProject(
    { '.claude/agents/greeter.md': agentFile('greeter', { tools: 'Read' }, 'Say hello.'), ...files },
    { git },
  );
const obey = (request: Request) => /Say (\w+)\./.exec(systemText(request))?.[1] ?? 'nothing';

test('an attempt works on a copy without the cases, a command grades it, and the checkout stays as it was', async () => {
  const project = makeProject(
    {
      '.claude/agents/fixer.md': agentFile('fixer', { isolation: 'worktree', memory: 'project' }),
      'word.txt': 'committed',
      'evals/fix/prompt.md': 'Fix the word.',
      'evals/fix/graders/creates.md': '---\ntype: file_exists\npath: "*.log"\n---\n',
      'evals/fix/deputy.yaml': `agent: fixer
runs: 2
graders:
  - type: command
    run: grep -q right word.txt && test ! -e evals -a ! -e .env && test "$(git diff --name-only)" = word.txt
  - { type: turns, max: 4 }
  - { type: cost, max_usd: 1 }
`,
    },
    { git: true },
  );
  project.write({ 'word.txt': 'wrong', '.env': 'KEY=1' });
  const state = () => [
    project.git('status', '--porcelain', '--ignored'),
    project.git('for-each-ref'),
    project.git('worktree', 'list'),
  ];
  const before = state();
  const api = await useStandIn(
    byTurn(
      call('Read', { file_path: 'word.txt' }),
      call('Edit', { file_path: 'word.txt', old_string: 'wrong', new_string: 'right' }),
      call('Write', { file_path: 'fix.log', content: 'fixed' }),
      'Fixed.',
    ),
  );

  const untrusted = await runCli(project, ['eval'], { api });
  expect([untrusted.exitCode, api.requests.length]).toEqual([2, 0]);
  expect(untrusted.stderr).toContain('commands in evals/fix/deputy.yaml: grep -q right');

  const result = await runCli(project, ['eval', '--trust', '--json'], { api });
  expect(result.stderr).toMatch(/^Test fix\. Attempts: 2\. Budget: \$10\.00\./);
  expect(result.json()).toMatchObject({
    score: 1,
    cases: [{ name: 'fix', score: 1, runs: [{ score: 1 }, { score: 1 }] }],
  });
  expect(result.exitCode).toBe(0);
  expect([state(), project.read('word.txt')]).toEqual([before, 'wrong']);
  expect(globSync('*/attempts/*', { cwd: project.workspace.projectStore })).toEqual([]);
});

test.skipIf(NO_SANDBOX)("a grader has the project's dependencies, and no command can change the checkout", async () => {
  const project = makeProject(
    { '.claude/agents/greeter.md': agentFile('greeter'), '.gitignore': 'node_modules', 'package.json': {} },
    { git: true },
  );
  const graders = ['node -e "require(\'dep\')"', `touch ${project.path('escaped')}`].map((run) => ({
    type: 'command',
    run,
  }));
  project.write({ 'node_modules/dep/index.js': '', 'evals/a/deputy.yaml': says('', { runs: 1, graders }) });
  const api = await useStandIn(
    byTurn(call('Bash', { command: `node -e "fs.writeFileSync('${project.path('escaped')}', '')"` }), 'Done.'),
  );
  const { cases } = (await runCli(project, ['eval', '--trust', '--json', '--allowed-tools', 'Bash'], { api })).json();
  expect(cases[0].runs[0].graders[0]).toMatchObject({ passed: true });
  expect([cases[0].runs[0].graders.length, existsSync(project.path('escaped'))]).toEqual([2, false]);
});

test('a case starts from a commit or from its own files, also in a shallow clone and from a subfolder', async () => {
  const reads = (word: string, more: object) => says(`\\b${word}\\b`, { runs: 1, ...more });
  const project = makeProject(
    { 'app/.claude/agents/greeter.md': agentFile('greeter'), 'app/word.txt': 'old' },
    { git: true },
  );
  project.git('clone', '--quiet', '--depth=1', `file://${project.dir}`, '../shallow');
  project.write({
    '../shallow/app/word.txt': 'new',
    '../shallow/app/evals/a/deputy.yaml': reads('old', { commit: 'HEAD' }),
    '../shallow/app/evals/b/deputy.yaml': reads('new', {}),
    '../shallow/app/evals/c/deputy.yaml': reads('inline', { files: { 'word.txt': 'inline' } }),
    '../shallow/app/evals/d/deputy.yaml': reads('copied', { files: 'start' }),
    '../shallow/app/evals/d/start/word.txt': 'copied',
  });
  const api = await useStandIn(
    byTurn(call('Read', { file_path: 'word.txt' }), (request) => lastResults(request)[0].text),
  );
  const { stderr, exitCode } = await runCli(project, ['eval'], { api, cwd: '../shallow/app' });
  expect(stderr).toContain('Cases: 4 passed.');
  expect(exitCode).toBe(0);
});

test('a failure shows its grader, an attempt that broke is an error at any threshold, and JUnit tells them apart', async () => {
  const never = [{ type: 'tool_used', tool: 'Bash', min: 0, max: 0 }];
  const project = greeter({
    'evals/broken/deputy.yaml': says('', { prompt: 'Break.', graders: never }),
    'evals/endless/deputy.yaml': says('', { prompt: 'Loop.', graders: never, max_turns: 2 }),
    'evals/late/deputy.yaml': says('', { prompt: 'Hang.', graders: never, timeout_seconds: 0.2 }),
    'evals/right/deputy.yaml': says('hello'),
    'evals/wrong/deputy.yaml': 'agent: greeter\nprompt: Greet.\ngraders:\n  - type: regex\n    pattern: <bye>\n',
  });
  const answers = {
    'Break.': httpError(400, 'No.'),
    'Loop.': call('Read', { file_path: 'x' }),
    'Hang.': { until: gate().opened },
  };
  const api = await useStandIn((request) => answers[taskText(request)] ?? 'hello \u001b[31m');
  const result = await runCli(project, ['eval', '--runs', '1', '--json', '--junit', 'out/junit.xml'], { api });
  expect(result.json().cases).toMatchObject([
    { status: 'error', score: 0 },
    { status: 'error', runs: [{ error: expect.stringContaining('in 2 turns') }] },
    { status: 'error', runs: [{ error: expect.stringContaining('in 0.2 s') }] },
    { status: 'passed' },
    { status: 'failed' },
  ]);
  expect(result.exitCode).toBe(1);
  expect(result.stderr).toContain(
    'regex (evals/wrong/deputy.yaml:4)\n  Expected: last message matches /<bye>/\n  Got: hello',
  );
  expect(project.read('out/junit.xml')).toContain('tests="5" failures="1" errors="3"');
  expect(project.read('out/junit.xml')).toMatch(/matches \/&lt;bye&gt;\/\n {2}Got: hello {2}\[31m/);

  expect((await runCli(project, ['resume', result.json().id], { api })).exitCode).toBe(1);

  const lenient = (name: string) => runCli(project, ['eval', '--case', name, '--threshold', '0'], { api });
  expect([(await lenient('wr*')).exitCode, (await lenient('broken')).exitCode]).toEqual([0, 1]);
});

test('an agent that goes in circles or spends its own budget is an error, and the suite goes on', async () => {
  const project = greeter({
    '.claude/agents/poor.md': agentFile('poor', { deputy: { maxBudgetUsd: 0.000001 } }),
    'evals/circles/deputy.yaml': says('x', { prompt: 'Loop.', runs: 1 }),
    'evals/poor/deputy.yaml': says('x', { agent: 'poor', runs: 1 }),
    'evals/right/deputy.yaml': says('hello', { runs: 1 }),
  });
  const api = await useStandIn((request) =>
    taskText(request) === 'Loop.' ? call('Read', { file_path: 'x' }) : 'hello',
  );
  const result = await runCli(project, ['eval', '--json', '--max-concurrency', '1'], { api });
  expect(result.json().cases).toMatchObject([
    { status: 'error' },
    { runs: [{ error: expect.stringContaining('budget of poor') }] },
    { status: 'passed' },
  ]);
  expect(result.exitCode).toBe(1);
});

test('a faulty case is refused with its file and line before anything is spent', async () => {
  const project = greeter({
    'evals/a/prompt.md': '---\nruns: 2\nagent: greeter\n---\nHi',
    'evals/b/deputy.yaml': says('x'),
  });
  const api = await useStandIn(obey);
  const { stderr, exitCode } = await runCli(project, ['eval'], { api });
  expect(stderr).toContain('evals/a/prompt.md:3: There is no key "agent" here. Move it to deputy.yaml.');
  expect([exitCode, api.requests.length]).toEqual([2, 0]);
});

test('a suite stops at its budget, and the same command goes on without paying twice', async () => {
  const project = greeter({
    'evals/a/deputy.yaml': says('', { runs: 4, graders: [{ type: 'llm', criteria: 'It greets.' }] }),
  });
  const api = await useStandIn((request) =>
    isJudge(request) ? 'PASS' : { text: 'hello', usage: { input_tokens: 100_000 } },
  );
  const run = (budget: string) =>
    runCli(project, ['eval', '--json', '--max-concurrency', '1', '--max-budget-usd', budget], { api });
  const first = await run('0.3');
  expect([first.exitCode, first.json().partial]).toEqual([3, true]);
  expect(api.requests.length).toBeGreaterThan(0);
  const second = await run('5');
  expect(second.json()).toMatchObject({ id: first.json().id, score: 1, partial: false });
  expect([second.exitCode, api.requests.length, api.requests.filter(isJudge).length]).toEqual([0, 12, 8]);
});

test.each(['SIGINT', 'SIGKILL'] as const)('after %s only the unfinished attempt runs again', async (signal) => {
  const project = greeter({ 'evals/a/deputy.yaml': says('hello') });
  const api = await useStandIn(() => (api.requests.length === 3 ? { until: gate().opened } : 'hello'));
  const args = ['eval', '--json', '--max-concurrency', '1'];
  const { child, result } = startCli(project, args, { api });
  await expect.poll(() => api.requests.length).toBe(3);
  child.kill(signal);
  await result;
  expect((await runCli(project, args, { api })).json()).toMatchObject({ score: 1 });
  expect(api.requests).toHaveLength(4);
});

test('a wrong key stops the suite and is no verdict on the agent', async () => {
  const project = greeter({ 'evals/a/deputy.yaml': says('hello') });
  const api = await useStandIn(obey);
  expect((await runCli(project, ['eval'], { api, env: { ANTHROPIC_API_KEY: 'sk-ant-wrong' } })).exitCode).toBe(2);
  expect((await runCli(project, ['eval'], { api })).exitCode).toBe(0);
});

test('--against runs the agent as it was, and says what is within the noise', async () => {
  const project = greeter({ 'evals/a/deputy.yaml': says('hello') }, true);
  project.write('.claude/agents/greeter.md', agentFile('greeter', {}, 'Say bye.'));
  const api = await useStandIn(obey);
  const three = await runCli(project, ['eval', '--against', 'HEAD', '--json'], { api });
  expect(three.json()).toMatchObject({
    score: 0,
    against: { score: 1, cases: [{ name: 'a', score: 1 }] },
    comparisons: [{ differences: { score: { by: -1, withinNoise: false } } }],
  });
  expect(three.exitCode).toBe(1);
  const one = await runCli(project, ['eval', '--against', 'HEAD', '--runs', '1'], { api });
  expect(one.stdout).toContain('now against HEAD: score -1.00 (within the noise)');
});

test("an earlier version's hooks need trust", async () => {
  const hooks = { Stop: [{ hooks: [{ type: 'command', command: 'touch hooked' }] }] };
  const project = greeter(
    { 'evals/a/deputy.yaml': says('x'), '.claude/agents/greeter.md': agentFile('greeter', { hooks }) },
    true,
  );
  project.write('.claude/agents/greeter.md', agentFile('greeter'));
  const { stderr, exitCode } = await runCli(project, ['eval', '--against', 'HEAD'], { api: await useStandIn(obey) });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('touch hooked')]);
});

test('several models find the cheapest that passes', async () => {
  const project = greeter({ 'evals/a/deputy.yaml': says('hello', { runs: 1 }) });
  const api = await useStandIn(({ model }) => (model.includes('haiku') ? 'eh' : 'hello'));
  const { stdout, exitCode } = await runCli(
    project,
    ['eval', ...['opus', 'sonnet', 'haiku'].flatMap((name) => ['--model', name])],
    { api },
  );
  expect(stdout).toMatch(/\| a +\| 1\.00 passed \| 1\.00 passed \| 0\.00 failed \|/);
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining('The cheapest model that passes is sonnet.')]);
});

test('shards cover every case once, and a tag narrows them', async () => {
  const project = greeter(
    Object.fromEntries(
      ['a', 'b', 'c'].map((name) => [`evals/${name}/deputy.yaml`, says('hello', { runs: 1, tags: [name] })]),
    ),
  );
  const api = await useStandIn(obey);
  const names = async (...args: string[]) =>
    (await runCli(project, ['eval', '--json', ...args], { api })).json().cases.map(({ name }) => name);
  expect(
    await Promise.all([names('--shard', '1/2'), names('--shard', '2/2'), names('--tag', 'c'), names('--shard', '4/4')]),
  ).toEqual([['a', 'c'], ['b'], ['c'], []]);
});

test('a review case gives precision and recall', async () => {
  const review = (name: string, grader: object) => ({
    review: true,
    runs: 1,
    files: { [name]: 'a\nb\nc\n' },
    changes: { [name]: 'a\nB\nc\n' },
    graders: [{ type: 'findings', only: true, ...grader }],
  });
  const project = makeProject({
    'evals/clean/deputy.yaml': review('clean.js', {}),
    'evals/found/deputy.yaml': review('found.js', { expect: [{ file: 'found.js', line: 2 }] }),
    'evals/missed/deputy.yaml': review('missed.js', { expect: [{ file: 'missed.js', line: 3 }] }),
  });
  const api = await useStandIn((request) =>
    call('ReportFindings', {
      findings: [{ file: /\w+\.js/.exec(taskText(request))[0], line: 2, summary: 'B is wrong.' }],
    }),
  );
  const { stdout } = await runCli(project, ['eval'], { api });
  expect(stdout).toMatch(/33% \(1 of 3\) +\| 50% \(1 of 2\)/);
});

test("the reviewer's suite gives figures for a plain and a deep review", async () => {
  const api = await useStandIn(() => call('ReportFindings', { findings: [] }));
  const args = [
    'eval',
    join(REPOSITORY, 'evals/reviewer'),
    '--case',
    '*-sql-*',
    '--deep',
    '--threshold',
    '0',
    '--no-project-config',
    '--json',
  ];
  const result = await runCli(makeProject(), args, { api });
  const findings = { precision: null, recall: 0, expected: 3 };
  expect(result.json().variants).toMatchObject([
    { label: 'plain', findings },
    { label: 'deep', findings, passed: true },
  ]);
  expect(api.requests.length).toBeGreaterThan(8);
});

test('routing takes one request and runs nothing, and a rewrite is scored on cases that its writer did not see', async () => {
  const project = greeter({
    '.claude/settings.json': {
      hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'touch "$CLAUDE_PROJECT_DIR/hooked"' }] }] },
    },
  });
  const api = await useStandIn((request) => {
    if (!toolNames(request).includes('Agent')) return 'Welcomes: anyone.';
    const fits = taskText(request).includes(systemText(request).includes('greeter: Welcomes') ? 'friend' : 'Greet');
    return fits ? delegate('greeter', 'Go') : call('Write', { file_path: 'made', content: 'x' });
  });
  const cli = (...args: string[]) => runCli(project, [...args, '--trust'], { api });
  expect((await cli('route', 'Greet my friend', '--should', 'greeter')).stdout).toBe('greeter\n');
  expect(api.requests).toHaveLength(1);
  expect((await cli('improve', 'greeter')).stderr).toContain('has 1 and 0');
  for (const [name, prompt, should] of [
    ['a', 'Receive a friend', true],
    ['b', 'Greet means what?', false],
    ['c', 'Sort a list', false],
  ]) {
    project.write(`evals/routing/${name}/deputy.yaml`, { agent: 'greeter', prompt, should_trigger: should });
  }

  const { score, against, diff } = (await cli('improve', 'greeter', '--json')).json();
  expect([score, against.score]).toEqual([1, 0]);
  expect(diff).toContain('+description: "Welcomes: anyone."');
  const shown = taskText(api.requests.find((request) => !toolNames(request).includes('Agent')));
  expect(
    ['Greet my friend', 'Sort a list', 'Receive a friend', 'Greet means'].map((text) => shown.includes(text)),
  ).toEqual([true, true, false, false]);
  expect(['made', 'hooked'].filter((file) => existsSync(project.path(file)))).toEqual([]);
});

test("a routing case and the model may each write a plugin's agent in short or in full", async () => {
  const routing = (agent: string, prompt: string, should_trigger: boolean) => ({ agent, prompt, should_trigger });
  const project = makeProject({
    'evals/a/deputy.yaml': routing('packer', 'kit:packer', true),
    'evals/b/deputy.yaml': routing('kit:packer', 'packer', false),
  });
  installPlugin(project, 'kit', { 'agents/packer.md': agentFile('packer') });
  const api = await useStandIn((request) => delegate(taskText(request), 'Go.'));
  const { cases } = (await runCli(project, ['eval', '--agent', 'packer', '--runs', '1', '--json'], { api })).json();
  expect(cases).toMatchObject([{ status: 'passed' }, { status: 'failed' }]);
});

test('mocks answer MCP calls, and a call that breaks their expectation is an error', async () => {
  const grader = { type: 'regex', target: 'mock_calls', pattern: '"title":"Typo"' };
  const project = makeProject({
    'evals/mocks/tracker/create.md': '---\nexpect:\n  title: string\n---\nCreated {{input.title}}.',
    'evals/good/deputy.yaml': {
      prompt: '"Typo"',
      runs: 1,
      graders: [grader, { type: 'regex', pattern: 'Created Typo' }],
    },
    'evals/bad/deputy.yaml': { prompt: '7', runs: 1, graders: [{ type: 'turns', max: 9 }] },
  });
  const api = await useStandIn(
    byTurn(
      (request) => call('mcp__tracker__create', { title: JSON.parse(taskText(request)) }),
      (request) => lastResults(request)[0].text,
    ),
  );
  expect((await runCli(project, ['eval', '--json'], { api })).json().cases).toMatchObject([
    { name: 'bad', runs: [{ error: expect.stringContaining('expects `title`') }] },
    { name: 'good', status: 'passed' },
  ]);
});

test("a case's history, folders, variables, limits and model-played mock reach its attempt", async () => {
  const project = makeProject({
    'evals/a/case.yaml': {
      schema_version: '1.1',
      name: 'a',
      runs: 1,
      execution: {
        prompt: 'Go on.',
        append_system_prompt: 'Be brief.',
        disallowed_tools: ['Write'],
        env: { EVAL_WORD: 'plum' },
      },
      context: { history_file: 'before.jsonl', add_dirs: ['notes'] },
    },
    'evals/a/before.jsonl': '{"type":"user","message":{"content":"My name is Kim."}}\n',
    'evals/a/notes/word.txt': 'plum',
    'evals/a/mocks/weather/today.md': '---\ntype: agent\n---\nIt always rains.',
    'evals/a/deputy.yaml': {
      graders: [
        { type: 'command', run: 'grep -x "$EVAL_WORD" notes/word.txt' },
        { type: 'regex', pattern: 'Rain' },
      ],
    },
  });
  const work = byTurn(call('mcp__weather__today'), (request) => lastResults(request)[0].text);
  const api = await useStandIn((request) =>
    systemText(request).includes('It always rains.') ? 'Rain' : work(request),
  );
  expect((await runCli(project, ['eval', '--trust'], { api })).stderr).toContain('Cases: 1 passed.');
  const [first] = api.requests;
  expect(taskText(first)).toMatch(/user: My name is Kim\.[^]*Go on\./);
  expect([systemText(first).includes('Be brief.'), toolNames(first).includes('Write')]).toEqual([true, false]);
});

test('a judge that the server lacks is named, and once it is mapped the attempt is not run again', async () => {
  const project = greeter({
    'evals/a/deputy.yaml': says('', { runs: 1, graders: [{ type: 'llm', criteria: 'It greets.' }] }),
  });
  const api = await useStandIn((request) => (isJudge(request) ? 'It does.\n**PASS**' : 'hello'), {
    local: true,
    actsAs: 'ollama',
    models: ['small'],
    contextWindow: 32_768,
  });
  const run = (env = {}) => runCli(project, ['eval', '--model', 'small'], { api, env });
  expect(await run()).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--judge-model') });
  expect((await run({ ANTHROPIC_DEFAULT_HAIKU_MODEL: 'small' })).stderr).toContain('Cases: 1 passed.');
  expect(api.requests.filter((request) => !isJudge(request))).toHaveLength(1);
});
