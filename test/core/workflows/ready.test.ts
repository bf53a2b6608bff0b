// Each ready workflow, through the command line, on the example project.
import { expect, test } from 'vitest';
import {
  byTurn,
  call,
  inOrder,
  type Request,
  refusal,
  type Script,
  taskText,
  toolNames,
} from '../../stand-in/server.ts';
import { useStandIn } from '../../support/api.ts';
import { runCli } from '../../support/cli.ts';
import { EXAMPLE, makeProject } from '../../support/project.ts';

interface Run {
  id: string;
  title: string;
  status: string;
  result: string;
  output: { ranking: { candidate: number; worktreeOf: string }[] };
  children: Run[];
}

const FREE = ['--permission-mode', 'acceptEdits', '--allowed-tools', 'Bash', '--trust', '--json'];
const write = (file: string, content: string) => call('Write', { file_path: file, content });
const hand = (value: object) => call('ReportResult', value);
const finding = (severity: string) => ({ file: 'src/cart.js', line: 9, summary: `A ${severity} fault`, severity });
const byTask =
  (scripts: Record<string, Script>): Script =>
  (request) => {
    const script = Object.entries(scripts).find(([words]) => taskText(request).includes(words))?.[1];
    if (!script) throw new Error(`No script for: ${taskText(request)}`);
    return script(request);
  };
const taskWith = (requests: Request[], words: string) =>
  requests.map(taskText).findLast((task) => task.includes(words));

async function play(name: string, inputs: string[], script: Script) {
  const project = makeProject({}, { from: EXAMPLE, git: true });
  const api = await useStandIn(script);
  const result = await runCli(project, ['workflow', name, ...inputs.flatMap((input) => ['--input', input]), ...FREE], {
    api,
  });
  expect(api.rejected).toEqual([]);
  return { project, api, ...result, run: result.json<Run>() };
}

test('feature: research, implement, review and test, fix', async () => {
  const { run, api, project } = await play(
    'feature',
    ['task=Add a greeting'],
    byTask({
      'Find what someone': () => 'Put it in src.',
      'Carry out this task': byTurn(write('src/hello.js', 'export {};\n'), 'Changed src/hello.js'),
      'Read and review': () => call('ReportFindings', { findings: [finding('high')] }),
      "Run the project's tests": byTurn(call('Bash', { command: 'node --test' }), 'One test fails.'),
      'Fix each real finding': () => 'All fixed.',
    }),
  );
  expect(run).toMatchObject({ status: 'completed', result: 'All fixed.', requests: 0 });
  expect(run.children.map((child) => child.title)).toEqual(['research', 'implement', 'review', 'test', 'fix']);
  expect(taskWith(api.requests, 'Fix each')).toMatch(/A high fault[^]*One test fails/);
  expect(project.read('src/hello.js')).toBe('export {};\n');
});

test('verify: repeats with the objection until it is accepted, within its bound', async () => {
  const verdicts = inOrder(hand({ accepted: false, feedback: 'It misses zero.' }), hand({ accepted: true }));
  const script = (check: Script) => byTask({ 'Someone else says': check, 'Fix the total': () => 'I fixed it.' });
  const { run, api } = await play('verify', ['task=Fix the total'], script(verdicts));
  expect(run).toMatchObject({ status: 'completed', result: 'I fixed it.' });
  expect(api.requests.map(taskText)[2]).toMatch(/^Fix the total[^]*It misses zero/);
  expect(api.requests).toHaveLength(4);

  const never = await play(
    'verify',
    ['task=Fix the total'],
    script(() => hand({ accepted: false })),
  );
  expect(never).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('Not accepted after 3 rounds') });
  expect(never.api.requests).toHaveLength(6);
});

test('fan-out: a failed item is reported, and retried alone', async () => {
  const merge: Script = (request) => (taskText(request).includes('FAILED') ? 'Half an answer.' : 'The whole answer.');
  const { run, api, project, exitCode, stderr } = await play(
    'fan-out',
    ['question=Any bugs?', 'paths={src,test}/'],
    byTask({ 'Merge these': merge, 'only at src': () => 'Yes.', 'only at test': () => refusal('no') }),
  );
  expect({ exitCode, stderr, ...run }).toMatchObject({
    exitCode: 3,
    status: 'partial',
    result: 'Half an answer.',
    stderr: expect.stringContaining('Step scan: test: '),
  });

  api.requests.length = 0;
  api.script = byTask({ 'Merge these': merge, 'only at test': () => 'No.' });
  expect((await runCli(project, ['resume', run.id, ...FREE], { api })).json()).toMatchObject({
    status: 'completed',
    result: 'The whole answer.',
  });
  expect(api.requests).toHaveLength(2);
  expect(taskWith(api.requests, 'Merge these')).toMatch(/## src\n\nYes.\n\n## test\n\nNo./);
});

test('pipeline: an output is validated before the next step starts', async () => {
  const { run, api } = await play(
    'pipeline',
    ['task=Add tax'],
    byTask({
      'Turn this request': byTurn(hand({ goal: 'Tax', criteria: [] }), hand({ goal: 'Tax', criteria: ['Adds 20%'] })),
      'Plan the changes': byTurn(
        'Here is my plan, in prose.',
        hand({ changes: [{ file: 'src/cart.js', change: 'Multiply' }] }),
      ),
      'Goal: Tax': () => 'Done.',
    }),
  );
  expect(run.status).toBe('completed');
  expect(taskWith(api.requests, 'Goal: Tax')).toMatch(/Multiply[^]*Adds 20%/);
});

test('best-of-n: a candidate that fails the check cannot win, and the user applies the winner', async () => {
  const candidate = (code: string) => byTurn(write('answer.js', code), 'Mine is best.');
  const { run, api, project } = await play(
    'best-of-n',
    ['task=Write answer.js', 'check=node answer.js'],
    byTask({
      'Each candidate': byTurn(
        hand({ reason: 'Short.', ranking: [1, 2, 3] }),
        hand({ reason: 'Clear.', ranking: [3, 2] }),
      ),
      'smallest change': candidate('process.exit(1);\n'),
      'edge cases': candidate('// robust\n'),
      'clearest design': candidate('// clean\n'),
    }),
  );
  expect(run.status).toBe('completed');
  expect(run.output.ranking.map((placing) => placing.candidate)).toEqual([3, 2]);
  expect(taskWith(api.requests, 'Each candidate')).toMatch(/\+\/\/ robust[^]*\+\/\/ clean/);
  expect(taskWith(api.requests, 'Each candidate')).not.toContain('process.exit');
  expect(project.git('status', '--porcelain')).toBe('');
  expect((await runCli(project, ['worktree', 'apply', run.output.ranking[0]!.worktreeOf])).exitCode).toBe(0);
  expect(project.read('answer.js')).toBe('// clean\n');
});

test('quality-gate: fixes until no finding is grave, and fixes nothing that is fine', async () => {
  const review = (...rounds: string[][]): Script => {
    const reviews = inOrder(
      ...rounds.map((severities) => call('ReportFindings', { findings: severities.map(finding) })),
    );
    return (request) => (toolNames(request).includes('ReportFindings') ? reviews(request) : 'Fixed.');
  };
  const { run, api } = await play('quality-gate', ['target=src'], review(['critical', 'low'], ['high'], ['medium']));
  expect(run.status).toBe('completed');
  expect(api.requests).toHaveLength(5);
  expect(taskText(api.requests[1]!)).toContain('A critical fault');
  expect(taskText(api.requests[1]!)).not.toContain('A low fault');
  expect((await play('quality-gate', ['target=src'], review([]))).api.requests).toHaveLength(1);
  expect((await play('quality-gate', ['target=src'], () => 'Looks fine to me.')).exitCode).toBe(1);
});
