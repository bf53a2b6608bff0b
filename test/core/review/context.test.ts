// What a reviewer is given, however it is started.
import { describe, expect, test } from 'vitest';
import { prepareReview, type ReviewRequest, resultOf } from '../../../src/core/review/index.ts';
import { findWorkflow, workflowCommand } from '../../../src/core/workflows/index.ts';
import { runsOf } from '../../../src/protocol/tree.ts';
import { byTurn, call, delegate, type Request, type Script, taskText, toolNames } from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { type Files, makeProject, type Project } from '../../support/project.ts';

const report = (...findings: object[]) => call('ReportFindings', { findings });
const isReviewer = (request: Request) => toolNames(request).includes('ReportFindings');
const FINDING = { file: 'src/cart.js', code: 'return sum - 1;', summary: 'Off by one.', severity: 'high' };
const cart = (last: string) => `export function subtotal(items) {\n  const sum = add(items);\n  ${last}\n}\n`;
const RULES = {
  'REVIEW.md': 'REVIEW rule',
  'src/CLAUDE.md': 'FOLDER rule',
  'lib/CLAUDE.md': 'OTHER rule',
  '.claude/rules/js.md': '---\npaths: "**/*.js"\n---\nSCRIPT rule',
  '.claude/rules/py.md': '---\npaths: "**/*.py"\n---\nPYTHON rule',
};

function changedProject(more: Files = {}): Project {
  const files = {
    ...RULES,
    'src/cart.js': cart('return sum;'),
    'lib/pay.js': '\ncharge(subtotal(items));\n',
    '.env': 'subtotal=1',
  };
  const project = makeProject({ ...files, ...more }, { git: true });
  project.write('src/cart.js', cart('return sum - 1;'));
  return project;
}

async function review(project: Project, script: Script, request: Partial<ReviewRequest> = {}, standIn = {}) {
  const { api, host, run } = await useEngine(project, script, { standIn });
  const target = { kind: 'changes', folder: project.dir, of: 'uncommitted', paths: [], unsaved: [] } as const;
  const prepared = await prepareReview(project.config, host, { target, agents: ['code-reviewer'], ...request });
  return { api, prepared, result: resultOf(await run(prepared.command)) };
}

test('a review holds the rules of its files, the focus, and pointers in place of code', async () => {
  const diagnostics = () => [1, 3].map((line) => ({ line, message: `Problem ${line}` }));
  const { api } = await review(changedProject(), () => report(), { focus: 'rounding', diagnostics });
  const [task = ''] = api.requests.map(taskText);
  expect(task.match(/[A-Z]+ rule/g)).toEqual(['REVIEW rule', 'FOLDER rule', 'SCRIPT rule']);
  expect(task).toContain('focus on this: rounding');
  expect(task).toMatch(/<\/file>\nThe editor says of line 3: Problem 3\n`subtotal` also occurs at lib\/pay.js:2$/);
  expect(task).not.toContain('charge(');
});

test.each([
  [{}, ''],
  [{ failure_scenario: '' }, undefined],
])('an empty suggestion deletes, unless the model leaves other fields blank too: %j', async (blanks, suggestion) => {
  const { launch } = await useEngine(changedProject(), byTurn(report({ ...FINDING, ...blanks, suggestion: '' })));
  expect((await launch('code-reviewer')).findings?.map((finding) => finding.suggestion)).toEqual([suggestion]);
});

describe('on a local server with a window of 4,096 tokens', () => {
  const standIn = { local: true, actsAs: 'llama.cpp', contextWindow: 4096 };
  const lines = Array.from(
    { length: 150 },
    (_, index) => `export const value${index} = subtotal(items[${index}]); // 값`,
  );

  test.each([false, true])('each request leaves room for a reply, and no line is lost (deep: %s)', async (deep) => {
    const project = changedProject({ 'REVIEW.md': 'Check every bound. '.repeat(15) });
    project.write('src/big.js', lines.join('\n'));
    const many = Array.from({ length: 6 }, (_, index) => ({
      ...FINDING,
      summary: `Fault ${index}. ${'Long. '.repeat(20)}`,
    }));
    const script = (request: Request) => report(...(taskText(request).includes('+3\t  return sum') ? many : []));
    const { api, result } = await review(project, script, { deep }, standIn);
    expect(result).toMatchObject({ gaps: [], findings: { length: 6 } });
    const tasks = api.requests.map(taskText);
    expect(lines.filter((line) => !tasks.some((task) => task.includes(line)))).toEqual([]);
    expect(tasks.every((task) => task.includes('Check every bound.') && task.includes('SCRIPT rule'))).toBe(true);
    const bytes = api.requests.map(({ system, tools, messages }) =>
      Buffer.byteLength(JSON.stringify([system, tools, messages])),
    );
    expect(Math.max(...bytes) / 3).toBeLessThan(3500);
  });

  test('rules that leave no room for code are refused, with the remedy', async () => {
    const project = changedProject({ 'REVIEW.md': 'Check every bound. '.repeat(500) });
    await expect(review(project, () => report(), {}, standIn)).rejects.toThrow(/4096 tokens.*--ctx-size/);
  });
});

describe('a reviewer that has only a task gets the changes, and hands in findings', () => {
  const expectReview = (requests: readonly Request[]) => {
    const [task] = requests.filter(isReviewer).map(taskText);
    expect(task).toMatch(/REVIEW rule[^]*-\t {2}return sum;\n\+3\t {2}return sum - 1;/);
  };

  test('when it is mentioned', async () => {
    const { run, api } = await useEngine(changedProject(), () => report(FINDING));
    const chat = await run('@code-reviewer 리뷰해줘');
    expect(chat.children).toMatchObject([{ status: 'completed', findings: [{ line: 3 }] }]);
    expectReview(api.requests);
  });

  test('when it is delegated to on a branch with nothing uncommitted', async () => {
    const project = changedProject();
    project.git('checkout', '-b', 'feature');
    project.git('commit', '-am', 'Take one off');
    const lead = byTurn(delegate('code-reviewer', 'Review.'), 'Done.');
    const { run, api } = await useEngine(project, (request) => (isReviewer(request) ? report(FINDING) : lead(request)));
    expect((await run('Get a review.')).children).toMatchObject([{ findings: [{ line: 3 }] }]);
    expectReview(api.requests);
    expect(api.requests.map(taskText).join()).toContain('* Take one off');
  });

  test('as a step of the feature workflow', async () => {
    const project = changedProject();
    const { run, api } = await useEngine(project, (request) => (isReviewer(request) ? report(FINDING) : 'Done.'));
    const tree = await run(
      workflowCommand('feature', findWorkflow(project.config, 'feature').workflow, { task: 'Discount.' }),
    );
    expect(runsOf(tree).flatMap(({ findings = [] }) => findings)).toMatchObject([{ line: 3 }]);
    expectReview(api.requests);
  });

  test('and outside a repository it is told to read what its task names', async () => {
    const { launch, api } = await useEngine(makeProject({ ...RULES, 'src/cart.js': cart('return sum - 1;') }), () =>
      report(FINDING),
    );
    expect(await launch('code-reviewer', 'Review src/cart.js.')).toMatchObject({ findings: [{ line: 3 }] });
    expect(api.requests.map(taskText)).toEqual([expect.stringMatching(/could not list the changes[^]*REVIEW rule/)]);
  });
});
