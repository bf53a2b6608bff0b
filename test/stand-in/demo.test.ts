import { expect, test } from 'vitest';
import type { Finding } from '../../src/protocol/findings.ts';
import { useStandIn } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { EXAMPLE, makeProject } from '../support/project.ts';
import { demoScript } from './demo.ts';

async function demo(...args: string[]) {
  const project = makeProject({}, { from: EXAMPLE, git: true });
  const api = await useStandIn(demoScript(project.dir, 0));
  const run = await runCli(project, [...args, '--json'], { api });
  expect(api.rejected).toEqual([]);
  return {
    project,
    ...run.json<{ result: string; findings?: Finding[]; children: { agent: string; result: string }[] }>(),
  };
}

test("the demo's review reports each bug of the example on its line", async () => {
  const { findings = [] } = await demo('review', 'src');
  expect(findings.map(({ file, line }) => `${file}:${line}`).sort()).toEqual([
    'src/cart.js:17',
    'src/cart.js:22',
    'src/cart.js:9',
    'src/invoices.js:10',
    'src/invoices.js:6',
    'src/stock.js:12',
    'src/stock.js:3',
  ]);
});

test('the demo does not pass code that its script does not know', async () => {
  expect((await demo('review', 'test/cart.test.js')).result).toContain('This code was not reviewed.');
});

test("the demo's audit runs three agents, and says that it is scripted", async () => {
  const { result, children } = await demo(
    'run',
    'Audit the shop for bugs, in parallel',
    '--allowed-tools',
    'Bash(npm test)',
  );
  expect(children.map(({ agent }) => agent).sort()).toEqual(['Explore', 'security-auditor', 'test-runner']);
  expect(result).toMatch(/Outside input.*The tests pass.*these faults.*Scripted demo/s);
});

test("the demo's fix passes the example's tests in a worktree, and stops if it may not run them", async () => {
  const task = ['run', "@bug-fixer the cart's total is wrong"];
  const { project, result } = await demo(...task, '--allowed-tools', 'Edit,Write,Bash(npm test)');
  expect(result).toContain('the new test passes');
  expect(project.git('status', '--porcelain')).toBe('');
  expect((await demo(...task, '--disallowed-tools', 'Bash(npm:*)')).result).toContain('Bash did not work');
});

test("the example's test cases pass on the demo's script", async () => {
  expect(await demo('eval', '--trust')).toMatchObject({
    score: 1,
    cases: { length: 4 },
  });
});

test.each([
  ['feature', 'task'],
  ['verify', 'task'],
  ['fan-out', 'question'],
  ['pipeline', 'task'],
  ['best-of-n', 'task'],
  ['quality-gate', 'target'],
])('the demo completes the ready workflow %s', async (name, input) => {
  const run = await demo('workflow', name, '--input', `${input}=src`, '--allowed-tools', 'Edit,Write,Bash(npm test)');
  expect(run).toMatchObject({ status: 'completed' });
  expect(JSON.stringify(run.children)).not.toMatch(/script ends here|knows four things/);
});
