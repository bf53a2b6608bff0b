import { PDFDocument } from '@cantoo/pdf-lib';
import { expect, test } from 'vitest';
import { byTurn, call, lastResults, together, toolNames } from '../../stand-in/server.ts';
import { useStandIn } from '../../support/api.ts';
import { runCli } from '../../support/cli.ts';
import { makeProject } from '../../support/project.ts';
import { drive } from './drive.ts';
import { serve } from './serve.ts';

const sizeOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

test('first requests stay small', async () => {
  const project = makeProject({ '.claude/skills/tea/SKILL.md': 'Brew it.' });
  const api = await useStandIn(byTurn('Done.'));
  await runCli(project, ['run', 'Go'], { api });
  const { first } = await drive(project, [], { agent: { tools: 'Read, Grep, Glob' } });
  expect(api.requests.map(toolNames)).toEqual([expect.arrayContaining(['Bash', 'Skill', 'Agent'])]);
  expect(sizeOf(api.requests[0])).toBeLessThan(12_000);
  expect(toolNames(first)).toEqual(['Read', 'Grep', 'Glob']);
  expect(sizeOf(first)).toBeLessThan(4000);
});

test('the libraries that tools load late work in the built program', async () => {
  const pdf = await PDFDocument.create();
  pdf.addPage();
  const project = makeProject({ 'a.pdf': await pdf.save() });
  const url = await serve(() => new Response('<h1>Tea</h1>', { headers: { 'content-type': 'text/html' } }));
  const calls = [
    call('Read', { file_path: 'a.pdf' }),
    call('WebFetch', { url }),
    call('Write', { file_path: 'b', content: 'b' }),
  ];
  const api = await useStandIn(byTurn(together(...calls), 'Done.'));
  await runCli(project, ['run', 'Go', '--allowed-tools', 'WebFetch,Edit,Write'], { api });
  expect(api.requests.flatMap(lastResults).map(({ text }) => text)).toEqual(['Pages 1-1 of 1.', '# Tea', 'Created b.']);
});

test('ReportFindings takes what models really send, whatever the tool list', async () => {
  const project = makeProject(
    Object.fromEntries(['src/a.ts', 'src/b.ts', 'c.ts', 'd.ts'].map((file) => [file, 'old\n'.repeat(12)])),
  );
  const findings = [
    { file: project.path('src/a.ts'), line: '12', endLine: null, summary: 'A', severity: 'Important', category: null },
    { file: './src\\b.ts:7', summary: 'B', severity: 'pre-existing', suggestion: 'x' },
    { file: 'c.ts', line: 0, summary: 'C', severity: 'warning', suggestion: 'has no lines' },
    { file: 'd.ts', line: 9, endLine: 3, summary: 'D', severity: 'nit', suggestion: 'has wrong lines' },
  ];
  const steps = [
    call('ReportFindings', { findings: [{ file: 'a' }] }),
    call('ReportFindings', { findings: JSON.stringify(findings) }),
  ];
  const { tree, requests } = await drive(project, steps, { agent: { tools: 'Read' }, report: { kind: 'findings' } });
  expect(requests).toHaveLength(2);
  expect(tree.findings).toEqual([
    { file: 'src/a.ts', line: 12, code: 'old', summary: 'A', severity: 'high' },
    { file: 'src/b.ts', line: 7, code: 'old', summary: 'B', severity: 'low', suggestion: 'x' },
    { file: 'c.ts', summary: 'C', severity: 'medium' },
    { file: 'd.ts', line: 9, code: 'old', summary: 'D', severity: 'low' },
  ]);
});

test.each([
  [{ type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] }, { n: 'one' }, { n: 1 }, { n: 1 }],
  [
    { type: 'array', items: { $ref: '#/$defs/n' }, $defs: { n: { type: 'number' } } },
    { value: ['one'] },
    { value: [1] },
    [1],
  ],
])('ReportResult takes only a value that fits %j', async (schema, wrong, right, output) => {
  const steps = [call('ReportResult', wrong), call('ReportResult', right)];
  const { tree, results } = await drive(makeProject(), steps, { report: { kind: 'json', schema } });
  expect(results).toMatchObject([{ isError: true }]);
  expect(tree.output).toEqual(output);
});

test('TodoWrite shows its list, and AskUserQuestion brings the answer and is not offered when none can come', async () => {
  const ask = call('AskUserQuestion', {
    questions: [{ question: 'Which?', options: [{ label: 'Tea' }, { label: 'Coffee' }] }],
  });
  const todo = call('TodoWrite', { todos: [{ content: 'Ask', status: 'completed' }] });
  const answered = await drive(makeProject(), [todo, ask], {
    answer: () => ({ kind: 'questions', answers: [['Tea']] }),
  });
  expect(answered.texts).toEqual(['1 of 1 done.', 'Which?\nTea']);
  expect(answered.events).toContainEqual(
    expect.objectContaining({
      details: { kind: 'todos', todos: [{ content: 'Ask', status: 'completed', activeForm: 'Ask' }] },
    }),
  );
  const alone = await drive(makeProject(), [ask]);
  expect(alone.results).toMatchObject([
    { isError: true, text: expect.stringContaining('You have no tool AskUserQuestion') },
  ]);
  expect(alone.tree.status).toBe('completed');
});

test("a slow pattern in a result's schema refuses the value, and holds nothing up", async () => {
  const schema = { type: 'object', properties: { name: { type: 'string', pattern: '^(a+)+$' } } };
  const calls = [`${'a'.repeat(60)}!`, 'aa'].map((name) => call('ReportResult', { name }));
  const { texts, tree } = await drive(makeProject(), calls, { report: { kind: 'json', schema } });
  expect([texts[0], tree.output]).toEqual([expect.stringContaining('took more than 500 ms'), { name: 'aa' }]);
});
