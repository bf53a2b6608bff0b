import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { byTurn, call, gate, inOrder, rateLimited } from '../../stand-in/server.ts';
import { useStandIn } from '../../support/api.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject } from '../../support/project.ts';

test('a chat stays on its server while another chat begins on a new one, and afterwards', async () => {
  const second = await useStandIn(() => 'From the second.');
  const held = gate();
  let chosen: string | undefined;
  const { engine, api, run } = await useEngine(
    makeProject({ 'a.txt': 'private' }),
    byTurn({ ...call('Read', { file_path: 'a.txt' }), until: held.opened }, 'From the first.'),
    {
      provider: async (connect, earlier) =>
        (earlier?.id ?? chosen) ? connect({ url: earlier?.id ?? chosen }) : connect(),
    },
  );
  const first = await engine.send({ type: 'chat', content: 'Read it' });
  await expect.poll(() => api.requests).toHaveLength(1);
  chosen = second.url;
  expect(await run('Hello')).toMatchObject({ result: 'From the second.', provider: { id: second.url } });
  held.open();
  expect(await engine.settled(first)).toMatchObject({ result: 'From the first.', provider: { id: api.url } });
  expect((await run({ type: 'message', runId: first, content: 'Again' })).result).toBe('From the first.');
  expect(second.requests).toHaveLength(1);
});

test.each(['an alias', "the agent's file", "the chat's model"])(
  'Resume takes a model name corrected in %s',
  async (where) => {
    const isInFile = where === "the agent's file";
    const project = makeProject({ '.claude/agents/helper.md': agentFile('helper', isInFile ? { model: 'qwn' } : {}) });
    let aliases = { sonnet: 'qwn' };
    const { engine, run } = await useEngine(project, () => 'Done.', {
      standIn: { local: true, models: ['qwen'] },
      allowRejections: true,
      provider: async (connect) => connect({ aliases }),
    });
    const { id, cause } = await run('@helper go');
    expect(cause).toBe('setup');
    if (where === 'an alias') aliases = { sonnet: 'qwen' };
    else if (isInFile) project.write('.claude/agents/helper.md', agentFile('helper', { model: 'qwen' }));
    else await engine.send({ type: 'configure', runId: id, model: 'qwen' });
    expect(await run({ type: 'resume', runId: id })).toMatchObject({
      status: 'completed',
      children: [{ model: 'qwen' }],
    });
  },
);

test('a Stop right after a message stops the run that the message starts', async () => {
  const project = makeProject({}, { overrides: { allow: ['Edit'] } });
  const script = byTurn('Hello.', call('Write', { file_path: 'a.txt', content: 'a' }), 'Written.');
  // A front end takes a moment to find its key.
  const { engine, run } = await useEngine(project, script, { provider: (connect) => sleep(20, connect()) });
  const { id: runId } = await run('Hello');
  await Promise.all([engine.send({ type: 'message', runId, content: 'Write' }), engine.send({ type: 'stop', runId })]);
  expect((await engine.settled(runId)).status).toBe('cancelled');
  expect(existsSync(project.path('a.txt'))).toBe(false);
});

test("one server's rate limit does not hold another's requests", async () => {
  const second = await useStandIn(() => 'Free.');
  let url: string | undefined;
  const { engine, run, eventsOf } = await useEngine(makeProject(), inOrder(rateLimited(200)), {
    provider: async (connect) => (url ? connect({ url }) : connect()),
  });
  const limited = await engine.send({ type: 'chat', content: 'One' });
  await expect.poll(() => eventsOf(limited, 'retry')).toHaveLength(1);
  url = second.url;
  expect((await run('Two')).result).toBe('Free.');
  expect(engine.tree(limited).status).toBe('running');
});
