import { expect, test, vi } from 'vitest';
import { Feed } from '../../../src/extension/chat/feed.ts';
import { nextParts } from '../../../src/protocol/parts.ts';
import { type HostMessage, pageMessage } from '../../../src/protocol/views.ts';
import { byTurn, delegate, gate, taskText, together } from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { makeProject } from '../../support/project.ts';

test("gives a page its run's events once each, and of 32 streaming children only their summaries", async () => {
  const [begin, end] = [gate(), gate()];
  const main = byTurn(
    async () => {
      await begin.opened;
      return together(...Array.from({ length: 32 }, (_, n) => delegate('Explore', `Part ${n}`)));
    },
    { text: 'All parts are in.', wordDelayMs: 1, until: end.opened },
  );
  const child = { text: 'word '.repeat(50), wordDelayMs: 1 };
  const { engine } = await useEngine(
    makeProject(),
    (request) => (taskText(request).startsWith('Part') ? child : main(request)),
    {
      answer: () => ({ kind: 'fanOut', proceed: true }),
    },
  );
  const id = await engine.send({ type: 'chat', content: 'Split it' });
  const posted: Extract<HostMessage, { type: 'changes' }>[] = [];
  const feed = new Feed(id, (message) => message.type === 'changes' && posted.push(message));
  const take = vi.fn(feed.take.bind(feed));
  engine.subscribe(take);
  // A source repeats an event when only its summary has changed.
  engine.subscribe((update) => update.type === 'event' && feed.take(update));
  feed.start(engine.tree(id), engine.events(id), []);
  const changes = () => posted.flatMap((message) => message.changes);

  begin.open();
  await expect.poll(() => changes().reduce(nextParts, []).at(-1)?.text).toBe('All parts are in.');
  end.open();
  await engine.settled(id);
  await expect
    .poll(() => changes().flatMap((change) => (change.type === 'event' ? [change.event] : [])))
    .toEqual(engine.events(id));
  expect(changes().reduce(nextParts, [])).toEqual([]);
  expect(changes().filter((change) => change.type !== 'event' && change.runId !== id)).toEqual([]);
  const statuses = new Map(posted.flatMap(({ runs }) => runs.map((run) => [run.id, run.status])));
  expect([...statuses.values()]).toEqual(Array(33).fill('completed'));
  expect(posted.length).toBeLessThan(take.mock.calls.length);
});

test.each([
  { type: 'act', action: 'deleteRun', runId: 'a' },
  { type: 'control', command: { type: 'launch', agent: 'Bash', task: 'x' } },
  {
    type: 'control',
    command: { type: 'answer', runId: 'a', promptId: 'p', answer: { kind: 'permission', choice: 'yes' } },
  },
  { type: 'openFile', path: 'a.ts', line: 0 },
])('refuses the call %j', (call) => {
  expect(pageMessage.safeParse({ id: 1, call }).success).toBe(false);
});
