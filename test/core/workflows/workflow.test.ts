import { existsSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { readConfig } from '../../../src/core/config/config.ts';
import { positionAt } from '../../../src/core/config/problem.ts';
import { findWorkflow } from '../../../src/core/workflows/discover.ts';
import { checkWorkflowText } from '../../../src/core/workflows/parse.ts';
import { inputsFromText, workflowCommand } from '../../../src/core/workflows/start.ts';
import { progressOf } from '../../../src/protocol/progress.ts';
import { byTurn, call, delegate, gate, lastResults, refusal, systemText, taskText } from '../../stand-in/server.ts';
import { useStandIn } from '../../support/api.ts';
import { runCli, startCli } from '../../support/cli.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject, type Project, type ProjectOptions } from '../../support/project.ts';

const FILE = '.deputy/workflows/flow.yaml';
const withFlow = (flow: string | object, options?: ProjectOptions) =>
  makeProject({ [FILE]: flow, '.claude/agents/worker.md': agentFile('worker', { tools: 'Read, Write' }) }, options);
const start = (project: Project, inputs = {}) =>
  workflowCommand('flow', findWorkflow(project.config, 'flow').workflow, inputs);
const step = (id: string, more = {}) => ({ id, agent: 'worker', prompt: id, ...more });

const AUDIT = `name: flow
description: Scan each area, then merge the reports
inputs: { focus: { default: injection } }
steps:
  - id: scan
    agent: worker
    forEach: [frontend, backend, infra]
    prompt: Audit {{item}} for {{inputs.focus}}
  - id: report
    agent: general-purpose
    needs: [scan]
    prompt: "Merge these by severity: {{steps.scan.result}}"
`;

test.each([
  ['plain', AUDIT],
  ['copied from a web page', AUDIT.replaceAll('  ', '\u00a0 ').replaceAll('id: ', 'id:\u00a0').replaceAll('\n', '\r')],
  ['half filled in', AUDIT.replace(/description.*/, 'description:').replace('    forEach', '    needs:\n$&')],
  ['saved on Windows', `\uFEFF${AUDIT.replaceAll('\n', '\r\n')}`],
])('a %s file runs with no coordinating request, results in order, and nothing expanded twice', async (_form, text) => {
  const project = withFlow(text);
  const { run, api } = await useEngine(project, (request) => ({
    text: `On ${taskText(request).split(' ')[1]} {{inputs.focus}}`,
    delayMs: taskText(request).includes('frontend') ? 50 : 0,
  }));
  expect((await run(start(project, { focus: '{{item}} $& leaks' }))).status).toBe('completed');
  expect(api.requests.map(taskText)).toContain('Audit infra for {{item}} $& leaks');
  expect(taskText(api.requests[3]!).match(/On .*/g)).toEqual(
    ['frontend', 'backend', 'infra'].map((area) => `On ${area} {{inputs.focus}}`),
  );
  expect(api.requests).toHaveLength(4);
});

test.each([
  ['agent: worker', 'agent: wroker', 6, 'Did you mean worker'],
  ['needs: [scan]', 'needs: [scna]', 11, 'Did you mean scan'],
  ['    needs: [scan]\n', '', 11, 'Add scan to its needs'],
  ['inputs.focus', 'inputs.fokus', 8, 'Did you mean focus'],
  ['steps.scan.result', 'steps.scan.output', 12, 'declares no `output`'],
  ['{{item}}', '{{item.name}}', 8, 'Not every item'],
  ['{{item}}', '{{area}}', 8, 'not one of'],
  ['forEach: [frontend', 'needs: report\n    forEach: [frontend', 7, 'cycle'],
  ['forEach:', 'foreach:', 7, 'Did you mean forEach'],
  ['id: report', 'id: scan', 9, 'Another step'],
  ['agent: worker', 'agent: {{item}}', 6, 'quotes'],
  ['prompt: Audit {{item}}', 'prompt: {{item}}', 8, 'quotes'],
  ['agent: worker', 'run: echo $(cat {{item}})', 6, 'read the value as code'],
  ['agent: worker', 'agent: worker\n    output: { files: list }', 7, 'accept anything'],
  ['name: flow', '```yaml', 1, 'Remove the ```'],
  ['Audit {{item}}', 'Audit issue #12 in {{item}}', 8, 'as a comment'],
  ['{{inputs.focus}}', '{{ inputs.focus | trim }}', 8, 'is no reference'],
  ['{{inputs.focus}}', '{{inputs.focus}', 8, 'is no reference'],
  ['agent: worker', 'agent: worker\n    isolation:', 7, '`isolation` is empty'],
  ['{ default: injection }', 'injection', 3, 'Write an input as'],
  ['needs: [scan]', 'needs: scan, other', 11, 'needs'],
  ['name: flow', 'version: 2', 1, 'newer Deputy'],
])('%s as %s is refused on its line', (right, wrong, line, message) => {
  const text = AUDIT.replace(right, () => wrong);
  const problems = checkWorkflowText(withFlow(text).config, text);
  expect(
    problems.map((problem) => ({ line: positionAt(text, problem.start).line, message: problem.message })),
  ).toContainEqual({ line, message: expect.stringContaining(message) });
});

test.each([
  ['{{steps.list.output.files.0}}', undefined],
  ['{{steps.list.output.file}}', 'Did you mean files'],
  ['{{steps.list.output.files.first}}', 'is a list'],
])('%s is checked against the schema of the output', (prompt, message) => {
  const output = { type: 'object', properties: { files: { type: 'array' } } };
  const text = JSON.stringify({ steps: [step('list', { output }), step('use', { needs: 'list', prompt })] });
  const messages = checkWorkflowText(withFlow(text).config, text).map((problem) => problem.message);
  expect(messages).toEqual(message ? [expect.stringContaining(message)] : []);
});

test('numbers in items and defaults stay as they were typed', () => {
  const text = AUDIT.replace('injection', '007').replace('frontend, backend, infra', '1.10, 1.20');
  expect(findWorkflow(withFlow(text).config, 'flow').workflow).toMatchObject({
    inputs: { focus: { default: '007' } },
    steps: [{ forEach: ['1.10', '1.20'] }, {}],
  });
});

test('a copy of a file does not take its name unnoticed, and a hidden file is no workflow', () => {
  const project = withFlow(AUDIT);
  project.write('.deputy/workflows/.flow.yaml', AUDIT);
  expect(findWorkflow(project.config, 'flow').file).toBe(project.path(FILE));
  project.write('.deputy/workflows/flow copy.yaml', AUDIT);
  expect(() => findWorkflow(project.config, 'flow')).toThrow('flow copy.yaml and flow.yaml are both named flow');
});

test('a command that is given as an input runs whole, or is refused before the start', async () => {
  const project = withFlow({ inputs: { check: null }, steps: [{ id: 'check', run: '{{inputs.check}}' }] });
  for (const check of ['true && false', 'true\nfalse', 'CI=1 true', 'echo "open', ' ']) {
    expect(() => start(project, { check })).toThrow(/cannot use|is empty/);
  }
  const { run } = await useEngine(project, () => '');
  const { result } = await run(start(project, { check: `printf '<%s>' "a && b" --c='$HOME'` }), {
    mode: 'bypassPermissions',
  });
  expect(result).toBe('<a && b><--c=$HOME>');
});

test('no mangling of a file makes the check throw', async () => {
  const { workspace } = withFlow(AUDIT);
  const edit = fc.tuple(
    fc.nat(AUDIT.length),
    fc.nat(12),
    fc.constantFrom('', ': ', '{{', '\n', '- ', '*a', '"', '[', '__proto__', '\t'),
  );
  await fc.assert(
    fc.property(fc.array(edit, { maxLength: 3 }), (edits) => {
      const text = edits.reduce((all, [at, length, put]) => all.slice(0, at) + put + all.slice(at + length), AUDIT);
      for (const problem of checkWorkflowText(readConfig(workspace), text))
        expect(problem.start).toBeLessThanOrEqual(text.length);
    }),
    { seed: 3, numRuns: 500 },
  );
});

test('the command line refuses a bad workflow or input before any request, and check finds it too', async () => {
  const api = await useStandIn(() => 'Done.');
  const broken = withFlow(AUDIT.replace('agent: worker', 'agent: nobody'));
  expect(await runCli(broken, ['workflow', 'flow'], { api })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(`${FILE}:6: `),
  });
  expect((await runCli(broken, ['check', '--json'])).json()).toContainEqual(
    expect.objectContaining({ file: FILE, line: 6, severity: 'error' }),
  );
  expect(await runCli(withFlow(AUDIT), ['workflow', 'flow', '--input', 'fokus=x'], { api })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Did you mean focus'),
  });
  expect(await runCli(broken, ['workflow', 'verify'], { api })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('needs the input "task"'),
  });
  expect(api.requests).toEqual([]);
  expect((await runCli(broken, ['workflow'])).stdout).toMatch(/flow \(project\): broken[^]*best-of-n \(built-in\)/);
});

test('commands need trust and pass the permission rules', async () => {
  const api = await useStandIn(() => 'Done.');
  const project = withFlow({ steps: [{ id: 'touch', run: 'touch made' }] });
  expect(await runCli(project, ['workflow', 'flow'], { api })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('touch made'),
  });
  expect(await runCli(project, ['workflow', 'flow', '--trust'], { api })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('was not run'),
  });
  expect(existsSync(project.path('made'))).toBe(false);
  expect(
    (await runCli(project, ['workflow', 'flow', '--trust', '--allowed-tools', 'Bash(touch:*)'], { api })).exitCode,
  ).toBe(0);
  expect(existsSync(project.path('made'))).toBe(true);
});

test('a value in a command stays text, however it is quoted', async () => {
  const project = withFlow({
    inputs: { text: null },
    steps: [
      { id: 'say', run: `printf '<%s>' {{inputs.text}} "a {{inputs.text}} b" 'c {{inputs.text}}' \\"{{inputs.text}}` },
    ],
  });
  const { run } = await useEngine(project, () => '');
  const nasty = fc.array(
    fc.constantFrom(
      "'",
      '"',
      '$(touch x)',
      '`touch x`',
      ';',
      ' ',
      '\\',
      '\n',
      '*',
      '$HOME',
      '&',
      '> x',
      '한',
      '{{inputs.text}}',
    ),
    { maxLength: 6 },
  );
  await fc.assert(
    fc.asyncProperty(nasty, async (parts) => {
      const text = parts.join('');
      const { result } = await run(start(project, { text }), { mode: 'bypassPermissions' });
      expect(result).toBe(`<${text}><a ${text} b><c ${text}><"${text}>`);
    }),
    { seed: 9, numRuns: 60 },
  );
  expect(existsSync(project.path('x'))).toBe(false);
});

test('a step starts as soon as its own needs have ended, and a failure skips only what needs it', async () => {
  const slow = gate();
  const project = withFlow({
    steps: [step('slow'), step('quick'), step('next', { needs: 'quick' }), step('last', { needs: ['slow'] })],
  });
  const { run, engine } = await useEngine(project, async (request) => {
    if (taskText(request) === 'next') slow.open();
    return taskText(request) === 'slow' ? slow.opened.then(() => refusal('no')) : 'Done.';
  });
  const tree = await run(start(project));
  expect(tree).toMatchObject({ status: 'failed', reason: expect.stringContaining('Step slow') });
  expect(progressOf(tree, engine.events(tree.id)).map(({ status }) => status)).toEqual([
    'failed',
    'completed',
    'completed',
    'skipped',
  ]);
});

test("a step fans out over an earlier step's output, after a preview", async () => {
  const files = Array.from({ length: 9 }, (_, index) => `f${index}`);
  const list = step('list', { output: { type: 'array', items: { type: 'string' } } });
  const project = withFlow({
    steps: [list, step('each', { needs: 'list', forEach: '{{steps.list.output}}', prompt: 'Do {{item}}' })],
  });
  const { run, prompts } = await useEngine(
    project,
    (request) => (taskText(request) === 'list' ? call('ReportResult', { value: files }) : 'Done.'),
    {
      answer: () => ({ kind: 'fanOut', proceed: true, model: 'haiku' }),
    },
  );
  const { children } = await run(start(project));
  expect(prompts).toMatchObject([{ groups: [{ agent: 'worker', count: 9 }] }]);
  expect(children.slice(1)).toMatchObject(files.map((file) => ({ title: `each: ${file}`, model: 'claude-haiku-5-5' })));
});

test('a declined workflow asks again when it is resumed', async () => {
  const project = withFlow({ steps: [step('each', { forEach: 'abcdefghi'.split(''), prompt: 'Do {{item}}' })] });
  const answers = [false, true];
  const { run } = await useEngine(project, () => 'Done.', {
    answer: () => ({ kind: 'fanOut', proceed: answers.shift() ?? false }),
  });
  const declined = await run(start(project));
  expect(declined).toMatchObject({ status: 'cancelled', children: [] });
  expect(await run({ type: 'resume', runId: declined.id })).toMatchObject({ status: 'completed' });
});

test("later steps and rounds work in an earlier step's worktree", async () => {
  const make = step('make', { isolation: 'worktree', until: { run: 'test -f two.txt' } });
  const project = withFlow(
    { steps: [make, { id: 'show', needs: 'make', in: 'make', run: 'cat one.txt two.txt' }] },
    { git: true },
  );
  const { run } = await useEngine(project, (request) => {
    const name = taskText(request).includes('failed') ? 'two' : 'one';
    return byTurn(call('Write', { file_path: `${name}.txt`, content: name }), 'Made.')(request);
  });
  expect(await run(start(project), { mode: 'acceptEdits' })).toMatchObject({ status: 'completed', result: 'onetwo' });
  expect(project.git('status', '--porcelain')).toBe('');
});

test('a workflow killed at step 3 of 5 resumes without paying for steps 1 and 2 again', async () => {
  const project = withFlow({ steps: [1, 2, 3, 4, 5].map((n) => step(`s${n}`, n > 1 ? { needs: `s${n - 1}` } : {})) });
  const api = await useStandIn((request) => (taskText(request) === 's3' ? { until: gate().opened } : 'Done.'));
  const { child, result } = startCli(project, ['workflow', 'flow'], { api });
  await vi.waitFor(() => expect(api.requests).toHaveLength(3), 30_000);
  child.kill('SIGKILL');
  await result;
  project.write(FILE, 'changed: meanwhile');
  api.script = () => 'Done.';
  const [run] = (await runCli(project, ['runs', '--json'])).json<{ id: string }[]>();
  expect((await runCli(project, ['resume', run!.id], { api })).exitCode).toBe(0);
  expect(api.requests.map(taskText)).toEqual(['s1', 's2', 's3', 's3', 's4', 's5']);
});

test.each([
  'make x=1 work check="node --test"',
  'make x=1 work check=node --test',
  'check=“node --test” make x=1 work',
  'check=node --test task=make x=1 work',
])('the words after /name fill its inputs: %s', (text) => {
  const { workflow } = findWorkflow(makeProject().config, 'best-of-n');
  expect(inputsFromText(workflow, text)).toEqual({ task: 'make x=1 work', check: 'node --test' });
});

test('a quality gate also loops from the chat, through a flat SubagentStop hook', async () => {
  const command = `case "$CLAUDE_SUBAGENT_RESULT" in *critical*) echo "Fix it and review again" >&2; exit 2;; esac`;
  const project = makeProject({
    '.claude/settings.json': { hooks: { SubagentStop: [{ matcher: 'code-reviewer', command }] } },
  });
  const reviews = ['One critical fault.', 'Clean.'];
  const { run } = await useEngine(project, (request) => {
    if (!systemText(request).includes('You are Deputy'))
      return call('ReportFindings', { findings: [], remarks: reviews.shift() });
    const [last] = lastResults(request);
    return !last || last.text.includes('Fix it and review again') ? delegate('code-reviewer', 'Review') : 'It passed.';
  });
  expect(await run('Go')).toMatchObject({
    result: 'It passed.',
    children: [{ requests: 1, caveat: expect.stringContaining('quality gate') }, { remarks: 'Clean.' }],
  });
});
