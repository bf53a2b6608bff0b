import { expect, test } from 'vitest';
import { runsOf } from '../../../src/protocol/tree.ts';
import {
  byTurn,
  call,
  delegate,
  gate,
  inOrder,
  rateLimited,
  rateLimitHeaders,
  type Script,
  systemText,
  together,
  turnOf,
} from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject } from '../../support/project.ts';

const team = (fields = {}, prompt?: string) =>
  makeProject({
    '.claude/agents/worker.md': agentFile('worker', { tools: 'Read, Agent', ...fields }, prompt),
    'a.txt': 'alpha\n',
  });
const read = call('Read', { file_path: 'a.txt' });
const many = (count: number) => together(...Array.from({ length: count }, (_, n) => delegate('worker', `Task ${n}`)));
const led =
  (count: number, worker: Script): Script =>
  (request) =>
    systemText(request).includes('You are Deputy') ? byTurn(many(count), 'Done.')(request) : worker(request);
const greedy = { ...read, usage: { output_tokens: 1e6 } };

test('twenty parallel agents that use every token spend at most the budget, and go on when it is extended', async () => {
  const { run, api } = await useEngine(
    team(),
    led(20, () => greedy),
    { limits: { budgetUsd: 1 } },
  );
  const paused = await run('Go');
  expect(paused).toMatchObject({ status: 'paused', cause: 'budget', reason: expect.stringContaining('of $1.00') });
  expect(paused.total.costUsd).toBeLessThanOrEqual(1);
  expect(paused.total.costUsd).toBeGreaterThan(0.9);
  api.script = led(20, () => 'Read.');
  const done = await run({ type: 'extendBudget', runId: paused.id, addUsd: 1 });
  expect(runsOf(done).map((each) => each.status)).toEqual(Array(21).fill('completed'));
  expect(done.budgetUsd).toBe(2);
});

test('a model that always spawns is stopped under default settings', async () => {
  const { run, engine } = await useEngine(team(), () => ({ ...many(5), usage: { output_tokens: 2000 } }));
  const tree = await run('Go');
  expect(tree).toMatchObject({ status: 'paused', cause: 'loop' });
  expect(tree.total.costUsd).toBeLessThanOrEqual(10);
  expect(engine.tree(tree.id).total.costUsd).toBeCloseTo(tree.total.costUsd!);
});

test('a small budget lowers max_tokens, and a reply that it cuts off pauses the run', async () => {
  const { launch, api } = await useEngine(
    team({ tools: 'Read' }),
    inOrder('Short.', { text: 'Lo', stopReason: 'max_tokens' }),
    { limits: { budgetUsd: 0.05 } },
  );
  expect((await launch('worker')).status).toBe('completed');
  expect(api.requests[0]!.max_tokens).toBeLessThan(5000);
  expect(await launch('worker')).toMatchObject({ status: 'paused', cause: 'budget' });
});

test("an agent's own budget pauses it, and is the one that gets extended", async () => {
  const { run } = await useEngine(
    team({ deputy: { maxBudgetUsd: 0.3 } }),
    led(1, byTurn(greedy, greedy, greedy, greedy, greedy, 'Read.')),
  );
  const paused = await run('Go');
  expect(paused).toMatchObject({ status: 'paused', reason: expect.stringContaining('budget of worker') });
  expect(paused.children[0]!.costUsd).toBeLessThanOrEqual(0.3);
  expect(await run({ type: 'extendBudget', runId: paused.id, addUsd: 1 })).toMatchObject({
    status: 'completed',
    budgetUsd: 10,
    children: [{ budgetUsd: 1.3 }],
  });
});

test('a model with no known price is budgeted at the dearest rate, and its cost is never 0', async () => {
  const { launch } = await useEngine(team({ model: 'qwen', tools: 'Read' }), () => greedy, {
    standIn: { local: true },
    limits: { budgetUsd: 2 },
  });
  const { status, costUsd, reason, usage } = await launch('worker');
  expect([status, costUsd, reason]).toEqual(['paused', null, expect.stringContaining('no price in models.json')]);
  const atDearest = (usage.inputTokens * 10 + usage.outputTokens * 50) / 1e6;
  expect(atDearest).toBeGreaterThan(1);
  expect(atDearest).toBeLessThanOrEqual(2);
});

test('siblings with a large shared prefix write the cache once', async () => {
  const { run } = await useEngine(
    team({}, 'Mind the house rules. '.repeat(1000)),
    led(8, () => ({ text: 'Ok.', delayMs: 30 })),
  );
  const { children } = await run('Go');
  expect(children.filter((child) => child.usage.cacheWriteTokens > 1000)).toHaveLength(1);
  expect(children.filter((child) => child.usage.cacheReadTokens > 5000)).toHaveLength(7);
});

test('siblings do not wait for ever for the one that writes the cache', async () => {
  const all = gate();
  let arrived = 0;
  const meet = () => (++arrived === 3 ? (all.open(), 'Ok.') : all.opened.then(() => 'Ok.'));
  const { run } = await useEngine(team({}, 'Mind the house rules. '.repeat(100)), led(3, meet));
  expect((await run('Go')).status).toBe('completed');
});

test.each([
  ['a 429', () => rateLimited(1)],
  ['a limit that is used up', () => ({ ...read, headers: rateLimitHeaders('input-tokens', 0, 1) })],
])('%s slows everyone and fails no one', async (_name, limited) => {
  const first = inOrder(limited, { ...read, delayMs: 400 });
  const { run, api } = await useEngine(
    team({ tools: 'Read' }),
    led(4, (request) => (turnOf(request) === 1 ? first(request) : 'Read.')),
  );
  expect(runsOf(await run('Go')).map((each) => each.status)).toEqual(Array(5).fill('completed'));
  const later = api.exchanges.filter(({ request }) => turnOf(request) === 2);
  expect(Math.min(...later.map((exchange) => exchange.receivedAt)) - api.exchanges[1]!.receivedAt).toBeGreaterThan(900);
});
