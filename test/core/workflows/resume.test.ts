import { expect, test, vi } from 'vitest';
import { findWorkflow } from '../../../src/core/workflows/discover.ts';
import { retryItem } from '../../../src/core/workflows/retry.ts';
import { inputsFromText, workflowCommand } from '../../../src/core/workflows/start.ts';
import { call, gate, inOrder, refusal, taskText } from '../../stand-in/server.ts';
import { useStandIn } from '../../support/api.ts';
import { runCli } from '../../support/cli.ts';
import { useEngine } from '../../support/engine.ts';
import { makeProject, type Project } from '../../support/project.ts';

const FILE = '.deputy/workflows/flow.yaml';
const step = (id: string, more = {}) => ({ id, agent: 'general-purpose', prompt: id, ...more });
const flow = (steps: object[], inputs = {}) => makeProject({ [FILE]: { steps, inputs } });
const start = (project: Project, inputs = {}) =>
  workflowCommand('flow', findWorkflow(project.config, 'flow').workflow, inputs);
const FREE = { mode: 'bypassPermissions' } as const;
const rank = () => call('ReportResult', { reason: 'Best.', ranking: [1] });

test('each resume checks again, and then adds rounds', async () => {
  const project = flow([step('work', { until: { run: 'test -f done', rounds: 2 } })]);
  const { run, api } = await useEngine(project, () => 'Tried.');
  const { id } = await run(start(project), FREE);
  expect((await run({ type: 'resume', runId: id })).reason).toContain('Not accepted after 4 rounds');
  project.write('done', '');
  expect((await run({ type: 'resume', runId: id })).status).toBe('completed');
  expect((await run({ type: 'resume', runId: id })).status).toBe('completed');
  expect(api.requests).toHaveLength(4);
});

test('a candidate that lost gets no more rounds, and one whose check was refused is checked again', async () => {
  const project = flow([
    step('try', { forEach: ['a', 'b', 'c'], prompt: '{{item}}', until: { run: 'sh check.sh {{item}}', rounds: 1 } }),
    step('pick', { needs: 'try', judge: 'try' }),
  ]);
  project.write('check.sh', 'test "$1" != b');
  let refuses = true;
  const { run, api } = await useEngine(
    project,
    (request) => (taskText(request).startsWith('pick') ? rank() : 'Tried.'),
    {
      answer: (prompt) => ({
        kind: 'permission',
        choice: refuses && JSON.stringify(prompt).includes("'c'") ? 'refuse' : 'once',
      }),
    },
  );
  const { id, status } = await run(start(project));
  expect(status).toBe('partial');
  refuses = false;
  expect(await run({ type: 'resume', runId: id })).toMatchObject({
    status: 'completed',
    output: { ranking: [{ candidate: 1 }, { candidate: 3 }] },
  });
  expect(api.requests).toHaveLength(4);
});

test('a corrected input and file rank the candidates that were paid for', async () => {
  const tries = step('try', {
    forEach: ['a', 'b'],
    prompt: '{{inputs.task}}',
    until: { run: '{{inputs.check}}', rounds: 1 },
  });
  const inputs = { task: null, check: null };
  const project = flow([tries], inputs);
  const api = await useStandIn((request) => (taskText(request).startsWith('pick') ? rank() : 'Tried.'));
  const cli = async (...args: string[]) =>
    (
      await runCli(project, ['workflow', 'flow', ...args, '--trust', '--allowed-tools', 'Bash', '--json'], { api })
    ).json<{ id: string }>();
  const failed = await cli('--input', 'task=Fix', '--input', 'check=ture');
  expect(failed).toMatchObject({ status: 'failed' });
  project.write(FILE, { inputs, steps: [tries, step('pick', { needs: 'try', judge: 'try' })] });
  expect(await cli('--resume', failed.id, '--input', 'check=true')).toMatchObject({
    id: failed.id,
    status: 'completed',
  });
  expect(api.requests.map((request) => taskText(request).slice(0, 3))).toEqual(['Fix', 'Fix', 'pic']);
});

test.each([
  ['its own step', [step('each', { forEach: ['a', 'slow'], prompt: '{{item}}' })], ['each']],
  ['another step', [step('each', { forEach: ['a', 'b'], prompt: '{{item}}' }), step('slow')], ['each', 'slow']],
])('an item that is retried while %s runs reaches the merge, which is paid once', async (_name, steps, needs) => {
  const project = flow([...steps, step('merge', { needs, prompt: 'Merge {{steps.each.result}}' })]);
  const slow = gate();
  const flaky = inOrder(refusal('no'), 'Second try.');
  const { engine, api } = await useEngine(project, (request) => {
    const task = taskText(request);
    return /^a\b/.test(task) ? flaky(request) : { text: 'Done.', until: task === 'slow' ? slow.opened : undefined };
  });
  const id = await engine.send(start(project));
  const item = () => engine.tree(id).children.find(({ title }) => title === 'each: a');
  await vi.waitFor(() => expect(item()?.status).toBe('failed'), 20_000);
  const retrying = retryItem(engine, item()!.id);
  await vi.waitFor(() => expect(item()?.status).toBe('completed'), 20_000);
  slow.open();
  await retrying;
  expect((await engine.settled(id)).status).toBe('completed');
  expect(api.requests.map(taskText).filter((task) => task.startsWith('Merge'))).toEqual([
    expect.stringContaining('Second try.'),
  ]);
});

test('nothing is paid to merge no items, and a command after them still runs', async () => {
  const project = flow(
    [
      step('each', { forEach: '{{inputs.files}}', prompt: '{{item}}' }),
      step('merge', { needs: 'each', prompt: 'Merge {{steps.each.result}}' }),
      { id: 'after', needs: 'merge', run: 'echo ran' },
    ],
    { files: { default: '' } },
  );
  const { run, api } = await useEngine(project, () => 'Done.');
  expect(await run(start(project), FREE)).toMatchObject({ status: 'completed', result: 'ran' });
  expect(api.requests).toEqual([]);
});

test('a mistyped model or input is refused before any request', async () => {
  expect(() => start(flow([step('a', { model: 'sonet' })]))).toThrow('Did you mean sonnet');
  expect(() => start(flow([step('a', { forEach: ['opus', 'haik'], model: '{{item}}' })]))).toThrow('haiku');
  const project = flow([step('a'), step('b', { needs: 'a', model: '{{inputs.model}}' })], {
    focus: { default: '' },
    model: null,
  });
  const { run, api } = await useEngine(project, () => 'Done.');
  expect((await run(start(project, { model: 'sonet' }))).reason).toContain('Did you mean sonnet');
  expect(api.requests).toEqual([]);

  const { workflow } = findWorkflow(project.config, 'flow');
  for (const text of ['focs=secrets', 'model=opus focs=secrets', 'leaks modle=opus', 'area=secrets'])
    expect(() => inputsFromText(workflow, text)).toThrow('has no input');
  expect(inputsFromText(workflow, 'focus="why focs=1 fails"')).toEqual({ focus: 'why focs=1 fails' });
});

test('titles leave out the folders that all paths share, and the merge gets whole paths', async () => {
  const paths = ['cart', 'stock'].map((name) => `${'deeply/nested/'.repeat(7)}${name}/index.ts`);
  const project = flow([
    step('each', { forEach: paths }),
    step('merge', { needs: 'each', prompt: '{{steps.each.result}}' }),
  ]);
  const { run, api } = await useEngine(project, () => 'Done.');
  const { children } = await run(start(project));
  expect(children.map(({ title }) => title)).toEqual(['each: …/cart/index.ts', 'each: …/stock/index.ts', 'merge']);
  expect(taskText(api.requests[2]!)).toContain(`## ${paths[1]}`);
});
