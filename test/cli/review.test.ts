import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { rememberDismissal } from '../../src/core/review/index.ts';
import {
  byTurn,
  call,
  httpError,
  lastResults,
  type Reply,
  refusal,
  systemText,
  taskText,
  toolNames,
} from '../stand-in/server.ts';
import { useStandIn } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { agentFile, EXAMPLE, makeProject } from '../support/project.ts';

const FINDING = {
  file: 'src/cart.js',
  line: 9,
  summary: 'The quantity is ignored.',
  severity: 'high',
  suggestion: '    sum += item.price * item.quantity;',
};
const report = (...findings: object[]): Reply => call('ReportFindings', { findings });
const example = () => makeProject({ 'src/cart.js': readFileSync(join(EXAMPLE, 'src/cart.js')) });
const long = (name: string): string => `// ${name} ${'x'.repeat(90)}\n`.repeat(1000);

test('a plain review is one request that holds the numbered code', async () => {
  const api = await useStandIn(() => report(FINDING));
  const result = await runCli(example(), ['review', 'src/cart.js', '--json'], { api });
  expect(result.json()).toMatchObject({
    agent: 'code-reviewer',
    status: 'completed',
    findings: [FINDING],
    children: [],
  });
  expect(result.exitCode).toBe(0);
  expect(api.requests.map(taskText)).toEqual([expect.stringContaining('\n9\t    sum += item.price;\n')]);
  expect(api.requests.flatMap(toolNames)).not.toContain('Edit');
});

test("a project's own code-reviewer takes over, and with no path the uncommitted changes are read", async () => {
  const project = makeProject(
    { '.claude/agents/mine.md': agentFile('code-reviewer', {}, 'Be strict.'), 'a.js': 'a\n' },
    { git: true },
  );
  project.write('a.js', 'b\n');
  const api = await useStandIn(() => report());
  const result = await runCli(project, ['review', '--model', 'haiku'], { api });
  expect(result.stdout).toBe('No findings.\n');
  expect(api.requests.map(systemText)).toEqual([expect.stringContaining('Be strict.')]);
  expect(api.requests.map(taskText)).toEqual([expect.stringContaining('-\ta\n+1\tb')]);
  expect(api.requests[0]?.model).toContain('haiku');
});

test.each([
  ['critical', 0],
  ['high', 1],
  ['low', 1],
])('--fail-on %s gives status %i for a high finding', async (severity, status) => {
  const api = await useStandIn(() => report(FINDING));
  expect((await runCli(example(), ['review', 'src', '--fail-on', severity], { api })).exitCode).toBe(status);
});

describe('never reads as clean', () => {
  test.each<[string, Reply]>([
    ['refused', refusal('No.')],
    ['empty', {}],
    ['cut short', { ...report(), stopReason: 'max_tokens' }],
    ['rejected', httpError(400, 'Bad request')],
  ])('when it is %s', async (_name, reply) => {
    const api = await useStandIn(() => reply);
    for (const agents of [[], ['--agent', 'code-reviewer', '--agent', 'Explore']]) {
      const result = await runCli(example(), ['review', 'src/cart.js', '--json', ...agents], { api });
      expect(result.exitCode).not.toBe(0);
      expect(result.json().status).not.toBe('completed');
      expect(result.json().findings).toBeUndefined();
      expect(result.stdout + result.stderr).not.toMatch(/no findings/i);
    }
  });

  test('when the answer is prose, which gets one reminder and is shown', async () => {
    const api = await useStandIn(() => 'Sorry, I cannot review this.');
    const project = example();
    expect(await runCli(project, ['review', 'src'], { api })).toMatchObject({
      exitCode: 3,
      stdout: 'Sorry, I cannot review this.\n',
    });
    expect(api.requests).toHaveLength(2);
    const several = await runCli(project, ['review', 'src', '--agent', 'code-reviewer', '--agent', 'Explore'], { api });
    expect(several).toMatchObject({
      exitCode: 3,
      stdout: expect.stringContaining('Sorry'),
      stderr: expect.stringContaining('no verdict'),
    });
  });

  test('when all its findings are in a file that does not exist', async () => {
    const api = await useStandIn(() => report({ ...FINDING, file: 'nope.ts', line: 4000 }));
    const result = await runCli(example(), ['review', 'src', '--fail-on', 'high'], { api });
    expect(result).toMatchObject({ exitCode: 3, stdout: expect.stringContaining('nope.ts:4000') });
  });
});

test('a finding in a file that does not exist goes back to the reviewer', async () => {
  const api = await useStandIn(byTurn(report({ ...FINDING, file: 'nope.ts', line: 4000 }), report()));
  expect((await runCli(example(), ['review', 'src', '--fail-on', 'high'], { api })).exitCode).toBe(0);
  expect(api.requests.flatMap(lastResults)).toMatchObject([
    { isError: true, text: expect.stringMatching(/nope.ts:4000.*does not exist/) },
  ]);
});

test('a finding that the reviewer will not rate passes no gate', async () => {
  const api = await useStandIn(() => report({ ...FINDING, severity: undefined }));
  expect((await runCli(example(), ['review', 'src', '--fail-on', 'critical'], { api })).exitCode).toBe(1);
  expect(api.requests).toHaveLength(2);
});

test('a finding that is reported again and again counts once, at its worst severity', async () => {
  const repeats = ['low', 'high', 'medium'].map((severity) => ({ ...FINDING, severity }));
  const api = await useStandIn(() => report(...repeats, { ...FINDING, summary: 'Another fault.' }));
  const result = await runCli(example(), ['review', 'src', '--json'], { api });
  expect(result.json()).toMatchObject({
    findings: [{ summary: FINDING.summary, severity: 'high' }, { summary: 'Another fault.' }],
  });
});

test('a staged finding is placed in the staged text, and one in a secret file does not carry its lines', async () => {
  const project = makeProject({ 'src/a.js': 'one();\n', '.env': 'TOKEN=hunter2\n' }, { git: true });
  project.write('src/a.js', 'one();\ntwo();\n');
  project.git('add', '.');
  project.write('src/a.js', '// later\none();\ntwo();\n');
  const api = await useStandIn(() =>
    report(
      { file: 'a.js', line: 7, code: 'two()', summary: 'Twice.', severity: 'low' },
      { file: '.env', line: 1, summary: 'Tracked.', severity: 'low' },
    ),
  );
  const result = await runCli(project, ['review', '--staged', '--json'], { api });
  expect(result.json()).toMatchObject({
    title: 'Review staged changes in src/a.js',
    findings: [{ file: 'src/a.js', line: 2, code: 'two();' }, { file: '.env' }],
  });
  expect(result.stdout).not.toContain('hunter2');
});

test("a gate reads the agent's own words, and its rejection decides the exit status", async () => {
  const hooks = { SubagentStop: [{ type: 'command', command: 'grep -q "심각도: Critical" && exit 2; exit 0' }] };
  const project = makeProject({ 'a.js': 'a\n', '.claude/settings.json': { hooks } });
  const api = await useStandIn(() => ({
    ...report({ file: 'a.js', summary: 'Bad.', severity: 'critical' }),
    text: '심각도: Critical',
  }));
  const rejected = await runCli(project, ['review', 'a.js', '--trust'], { api });
  expect(rejected).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('심각도: Critical') });

  api.script = () => call('ReportFindings', { findings: [], remarks: '심각도: Low', unchecked: 'The callers of a.' });
  const accepted = await runCli(project, ['review', 'a.js', '--trust'], { api });
  expect(accepted).toMatchObject({
    exitCode: 0,
    stdout: '심각도: Low\n\nNo findings.\n\nNot checked: The callers of a.\n',
  });
});

test('a second review reads only the files that changed, and keeps the findings of the others', async () => {
  const project = makeProject({ 'a.js': 'alpha\n', 'b.js': 'beta\n' });
  const finding = { file: 'a.js', line: 1, summary: 'Wrong.', severity: 'high' } as const;
  const api = await useStandIn((request) => (taskText(request).includes('alpha') ? report(finding) : report()));
  const review = (...more: string[]) =>
    runCli(project, ['review', 'a.js', 'b.js', '--fail-on', 'high', ...more], { api });
  await review();

  project.write('b.js', 'gamma\n');
  expect(await review()).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('a.js:1: Wrong.'),
    stderr: expect.stringContaining('not read again: 1 of 2 files'),
  });
  expect(api.requests.map((request) => taskText(request).match(/alpha|beta|gamma/g))).toEqual([
    ['alpha', 'beta'],
    ['gamma'],
  ]);
  expect((await review()).exitCode).toBe(1);
  expect(api.requests).toHaveLength(2);

  rememberDismissal(project.workspace, finding, ['alpha']);
  expect((await review()).exitCode).toBe(0);
  expect(await review('--fresh')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('1 that you dismissed'),
  });
  project.write('REVIEW.md', 'Be strict.');
  await review();
  expect(api.requests).toHaveLength(4);
  project.write('a.js', 'alpha + 1\n');
  expect((await review()).exitCode).toBe(1);
});

test('--deep has a finder for each kind of fault, and keeps what the verifier cannot refute', async () => {
  const doubtful = { ...FINDING, summary: 'The sum can overflow.', severity: 'critical' };
  const api = await useStandIn((request) => {
    const task = taskText(request);
    if (task.includes('candidate findings')) return report(FINDING);
    return task.includes('Yours is security') ? report(doubtful) : report(FINDING);
  });
  const result = await runCli(example(), ['review', 'src', '--deep', '--json', '--fail-on', 'critical'], { api });
  expect(result.stderr).toMatch(/It takes 5 runs, for about \$0\.\d+/);
  expect(result.exitCode).toBe(0);
  expect(result.json().findings).toMatchObject([FINDING]);
  const tasks = api.requests.map(taskText);
  expect(new Set(tasks).size).toBe(5);
  expect(tasks.at(-1)).toMatch(/quantity is ignored[^]*can overflow/);

  api.script = (request) => (taskText(request).includes('candidate findings') ? 'Hard to say.' : report(FINDING));
  const unverified = await runCli(example(), ['review', 'src', '--deep'], { api });
  expect(unverified.exitCode).toBe(3);
  expect(unverified.stdout).not.toMatch(/no findings/i);
});

test('every agent reads every part of a large input', async () => {
  const project = makeProject({ 'a.js': long('a'), 'b.js': long('b'), '.claude/agents/x.md': agentFile('x') });
  const api = await useStandIn((request) =>
    report({ file: taskText(request).includes('// a') ? 'a.js' : 'b.js', summary: 'Long.', severity: 'low' }),
  );
  const result = await runCli(
    project,
    ['review', 'a.js', 'b.js', '--agent', 'x', '--agent', 'code-reviewer', '--json'],
    { api },
  );
  const { findings, children } = result.json<{ findings: { file: string }[]; children: { agent: string }[] }>();
  expect(findings.map(({ file }) => file)).toEqual(['a.js', 'b.js', 'a.js', 'b.js']);
  expect(children.map(({ agent }) => agent)).toEqual(['x', 'x', 'code-reviewer', 'code-reviewer']);
});

test('a part that fails is named, keeps the other findings, and is all that a resume repeats', async () => {
  const project = makeProject({ 'a.js': long('a'), 'b.js': long('b') });
  const api = await useStandIn((request) =>
    taskText(request).includes('// a')
      ? report({ file: 'a.js', summary: 'Long.', severity: 'low' })
      : httpError(400, 'Bad'),
  );
  const first = await runCli(project, ['review', '.', '--json'], { api });
  expect(first.exitCode).toBe(1);
  expect(first.json()).toMatchObject({
    status: 'failed',
    findings: [{ file: 'a.js' }],
    reason: expect.stringContaining('b.js'),
  });

  api.script = () => report();
  const second = await runCli(project, ['resume', first.json<{ id: string }>().id, '--json'], { api });
  expect(second.json()).toMatchObject({ status: 'completed', findings: [{ file: 'a.js' }] });
  expect(api.requests).toHaveLength(3);
});

test.each([
  [['logo.png'], /logo.png is binary/],
  [['huge.js'], /huge.js is larger than 1 MB. Select/],
  [['a.js', '--agent', 'code-reviewr'], /code-reviewer/],
  [['--staged', '--base', 'main'], /cannot be used with/],
  [['a.js', '--json', '--sarif'], /cannot be used with/],
  [['a.js', '--fail-on', 'bad'], /critical, high, medium, low/],
])('review %j is refused before any request', async (args, message) => {
  const project = makeProject({ 'a.js': 'a', 'logo.png': new Uint8Array([0]), 'huge.js': 'x\n'.repeat(600_000) });
  const api = await useStandIn(() => report());
  expect(await runCli(project, ['review', ...args], { api })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(message),
  });
  expect(api.requests).toEqual([]);
});
