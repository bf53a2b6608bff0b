import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { journalPath } from '../../../src/core/journal/paths.ts';
import { byTurn, delegate, systemText } from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject } from '../../support/project.ts';

test.each([
  ['first', 0, 'completed'],
  ['second', 1, 'completed'],
  ['last', -2, 'failed'],
])("a damaged %s line in a child's journal costs that child alone", async (_, line, status) => {
  const project = makeProject({ '.claude/agents/worker.md': agentFile('worker') });
  const parent = byTurn(delegate('worker', 'One.'), 'Done.', delegate('worker', 'Two.'), 'Done again.');
  const { run, engine, eventsOf } = await useEngine(project, (request) =>
    systemText(request).includes('You are worker.') ? 'Worked.' : parent(request),
  );
  const { id } = await run('Go.');
  const path = journalPath(project.workspace, `${id}-1`);
  writeFileSync(path, readFileSync(path, 'utf8').split('\n').with(line, '{"type":"rep\0\0').join('\n'));

  expect(await run({ type: 'message', runId: id, content: 'More.' })).toMatchObject({ result: 'Done again.' });
  expect(engine.tree(`${id}-1`)).toMatchObject({ status, requests: 1 });
  expect(engine.tree(`${id}-2`)).toMatchObject({ status: 'completed' });
  expect(eventsOf(`${id}-1`, 'reply')).toHaveLength(1);
  await expect(run({ type: 'message', runId: `${id}-1`, content: 'More.' })).rejects.toThrow(
    /damaged at line|no agent/,
  );
});
