import { expect, test, vi } from 'vitest';
import { findWorkflow } from '../../../src/core/workflows/discover.ts';
import { retryItem } from '../../../src/core/workflows/retry.ts';
import { workflowCommand } from '../../../src/core/workflows/start.ts';
import { progressOf } from '../../../src/protocol/progress.ts';
import { gate, refusal, type Script, taskText } from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { makeProject } from '../../support/project.ts';

async function setUp(script: Script) {
  const steps = [
    { id: 'each', agent: 'general-purpose', forEach: ['a', 'b'], prompt: '{{item}}' },
    { id: 'merge', agent: 'general-purpose', needs: 'each', prompt: 'Merge {{steps.each.result}}' },
  ];
  const project = makeProject({ '.deputy/workflows/flow.yaml': { steps } });
  const { engine, api } = await useEngine(project, script);
  const id = await engine.send(workflowCommand('flow', findWorkflow(project.config, 'flow').workflow, {}));
  return { engine, api, id, progress: () => progressOf(engine.tree(id), engine.events(id)) };
}

test('a retry pays for its own item only, and the last one lets the workflow go on', async () => {
  const { engine, api, id, progress } = await setUp(() => refusal('no'));
  const [a, b] = (await engine.settled(id)).children;
  expect(progress()).toMatchObject([{ failures: [{ label: 'a' }, { label: 'b' }] }, { status: 'skipped' }]);
  api.requests.length = 0;
  api.script = () => 'Done.';
  await retryItem(engine, a!.id);
  await engine.settled(id);
  expect(api.requests.map(taskText)).toEqual([expect.stringMatching(/^a\n/)]);
  expect(progress()[0]?.failures).toMatchObject([{ label: 'b' }]);
  await retryItem(engine, b!.id);
  expect((await engine.settled(id)).status).toBe('completed');
  expect(api.requests).toHaveLength(3);
});

test('a Stop during a retry holds, and a resume shows what was skipped as pending again', async () => {
  const { engine, api, id } = await setUp((request) =>
    taskText(request) === 'a' ? refusal('no') : { until: gate().opened },
  );
  await vi.waitFor(() => expect(engine.tree(id).children[0]?.status).toBe('failed'), 10_000);
  await vi.waitFor(() => expect(api.requests).toHaveLength(2), 10_000);
  api.script = () => 'Done.';
  const retrying = retryItem(engine, `${id}-1`);
  await vi.waitFor(() => expect(engine.tree(`${id}-1`).status).toBe('completed'), 10_000);
  await engine.send({ type: 'stop', runId: id });
  await retrying;
  expect((await engine.settled(id)).status).toBe('cancelled');

  const failed = await setUp(() => refusal('no'));
  await failed.engine.settled(failed.id);
  await failed.engine.send({ type: 'resume', runId: failed.id });
  expect(failed.progress()[1]?.status).toBe('pending');
});
