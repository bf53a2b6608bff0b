import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { call, httpError, type Reply, refusal, systemText, taskText, toolNames } from '../stand-in/server.ts';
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

test('--sarif gives the place, level and fix of a finding, and the files left out', async () => {
  const project = example();
  project.write('src/logo.png', new Uint8Array([0]));
  const api = await useStandIn(() => report(FINDING));
  const result = await runCli(project, ['review', 'src', '--sarif'], { api });
  const place = { artifactLocation: { uri: 'src/cart.js' }, region: { startLine: 9 } };
  expect(result.json()).toMatchObject({
    version: '2.1.0',
    runs: [
      {
        invocations: [{ executionSuccessful: true, toolExecutionNotifications: [{ level: 'warning' }] }],
        results: [
          { level: 'error', message: { text: FINDING.summary }, locations: [{ physicalLocation: place }], fixes: [{}] },
        ],
      },
    ],
  });
  expect(result.stderr).toContain('src/logo.png is binary');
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

  test('when the answer is prose, which is shown and cannot pass --fail-on', async () => {
    const api = await useStandIn(() => 'Line 9 looks wrong.');
    const project = example();
    expect(await runCli(project, ['review', 'src'], { api })).toMatchObject({
      exitCode: 3,
      stdout: 'Line 9 looks wrong.\n',
    });
    const gated = await runCli(project, ['review', 'src', '--fail-on', 'critical', '--sarif'], { api });
    expect(gated).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('prose') });
    expect(gated.json<{ runs: object[] }>().runs[0]).not.toHaveProperty('results');
  });
});

test('every agent reads every part of a large input', async () => {
  const project = makeProject({ 'a.js': long('a'), 'b.js': long('b'), '.claude/agents/x.md': agentFile('x') });
  const api = await useStandIn((request) =>
    report({ file: taskText(request).includes('// a') ? 'a.js' : 'b.js', summary: 'Long.' }),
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
    taskText(request).includes('// a') ? report({ file: 'a.js', summary: 'Long.' }) : httpError(400, 'Bad'),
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
