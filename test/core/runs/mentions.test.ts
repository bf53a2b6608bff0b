import { expect, test, vi } from 'vitest';
import { leadingMentions } from '../../../src/core/runs/conversation/mentions.ts';
import { exhaustedBudgets } from '../../../src/protocol/budget.ts';
import { runsOf } from '../../../src/protocol/tree.ts';
import { textOf, toBlocks } from '../../../src/protocol/wire.ts';
import { gate, inOrder, lastText, refusal, systemText } from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject } from '../../support/project.ts';

const team = () =>
  makeProject({
    '.claude/agents/auditor.md': agentFile('auditor'),
    '.claude/agents/auditor-two.md': agentFile('auditor-two'),
    '.claude/agents/검토자.md': agentFile('검토자'),
    '.claude/agents/thrifty.md': agentFile('thrifty', { deputy: { maxBudgetUsd: 0.0001 } }),
    'auditor.md': 'Notes',
  });

test.each([
  ['@Explore and @Plan look', ['Explore', 'Plan'], 'look'],
  ['@Explore, @Plan, and @auditor: look', ['Explore', 'Plan', 'auditor'], 'look'],
  ['@Explore & @agent-Plan. Look', ['Explore', 'Plan'], 'Look'],
  ['@Explore and @auditor.md differ', ['Explore'], 'and @auditor.md differ'],
  ['@Explore and then stop', ['Explore'], 'and then stop'],
  ['@code-reviewer로 봐줘', ['code-reviewer'], '봐줘'],
  ['@auditor-two랑 @검토자에게 맡겨', ['auditor-two', '검토자'], '맡겨'],
  ['@Explore와@Plan으로 봐줘', ['Explore', 'Plan'], '봐줘'],
  ['@Explore 이 파일 봐줘', ['Explore'], '이 파일 봐줘'],
  ['@Exploreで見て', ['Explore'], 'で見て'],
  ['@"auditor (agent)", look', ['auditor'], 'look'],
  ['@auditor.md is what?', [], '@auditor.md is what?'],
  ['@types/node is old', [], '@types/node is old'],
])('%s', (text, agents, task) => {
  const found = leadingMentions(team().config, toBlocks(text));
  expect([found.agents, textOf(found.task)]).toEqual([agents, task]);
});

test.each(['@audtor로 봐줘', '@Explore and @audtor, look'])('%s names the agent that was meant', (text) => {
  expect(() => leadingMentions(team().config, toBlocks(text))).toThrow('auditor');
});

test.each([
  ['the mentioned agents', undefined, ['auditor', 'auditor-two']],
  ['the chosen agent', [2], ['auditor-two']],
  ['the main model', [], ['main']],
])('a message while agents work goes to %s', async (_name, numbers, expected) => {
  const held = gate();
  const { engine, api } = await useEngine(team(), () => ({ text: 'Done.', until: held.opened }));
  const id = await engine.send({ type: 'chat', content: '@auditor @auditor-two audit cart.js' });
  await vi.waitFor(() => expect(api.requests).toHaveLength(2), 20_000);
  await engine.send({ type: 'message', runId: id, content: 'I meant stock.js', to: numbers?.map((n) => `${id}-${n}`) });
  await vi.waitFor(() => expect(JSON.stringify(engine.events(id))).toContain('I meant'), 20_000);
  held.open();
  expect((await engine.settled(id)).status).toBe('completed');
  const later = api.requests.slice(2);
  const names = later.map((request) => /You are (auditor[\w-]*)\./.exec(systemText(request))?.[1] ?? 'main');
  expect(names.sort()).toEqual(expected);
  for (const request of later) expect(lastText(request)).toContain('I meant stock.js');
  if (numbers?.length === 0) expect(lastText(later[0]!)).toContain(`auditor (id ${id}-1)`);
  await expect(engine.send({ type: 'message', runId: id, content: 'Hi', to: [id] })).rejects.toThrow('not one of');
});

test('a chat ends anew when the agent that failed it is resumed', async () => {
  const { run, engine, api } = await useEngine(team(), inOrder(refusal('no'), 'Clean.'));
  const { id, status } = await run('@auditor audit');
  expect(status).toBe('failed');
  await engine.send({ type: 'resume', runId: `${id}-1` });
  expect(await engine.settled(id)).toMatchObject({ status: 'completed', result: 'Clean.' });
  expect(api.requests).toHaveLength(2);
});

test("the budget to extend is the agent's own, when that paused the chat", async () => {
  const { run } = await useEngine(team(), () => 'Done.');
  const chat = await run('@thrifty go');
  expect(exhaustedBudgets(runsOf(chat), chat.id)).toMatchObject([{ agent: 'thrifty', budgetUsd: 0.0001 }]);
  expect(await run({ type: 'extendBudget', runId: chat.id, addUsd: 1 })).toMatchObject({
    status: 'completed',
    budgetUsd: 10,
    children: [{ budgetUsd: 1.0001 }],
  });
});
