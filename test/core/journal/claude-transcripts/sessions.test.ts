import { appendFileSync, cpSync, globSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { followForeignRun, followSessions } from '../../../../src/core/journal/claude-transcripts/sessions.ts';
import { conversationOf } from '../../../../src/protocol/summary.ts';
import { type RunTree, runsOf } from '../../../../src/protocol/tree.ts';
import { hasTestData, unpack } from '../../../support/data.ts';
import { makeProject, type Project } from '../../../support/project.ts';
import { assistant, jsonl, sessionsDir, startSession, user } from './transcript.ts';

const WORK = jsonl(
  assistant('m2', { type: 'text', text: '찾는 중' }, null, 1),
  assistant('m2', { type: 'tool_use', id: 't2', name: 'Read', input: { file_path: 'tax.js' } }, 'tool_use', 30),
  user([{ type: 'tool_result', tool_use_id: 't2', content: 'const tax = 1' }]),
  assistant('m3', { type: 'text', text: '세금 is in tax.js.' }, 'end_turn', 10),
);
const FINISHED = {
  status: 'completed',
  result: '세금 is in tax.js.',
  requests: 2,
  toolCalls: 1,
  usage: { inputTokens: 2000, outputTokens: 40 },
};

async function scoutOf(project: Project): Promise<RunTree | undefined> {
  return (await followSessions(project.workspace)())[0]?.children[0];
}

test('a subagent is followed as it works, and each event is given once', async () => {
  const project = makeProject();
  const file = startSession(project);
  const scout = await scoutOf(project);
  expect(scout).toMatchObject({ agent: 'scout', key: 't1', status: 'running', foreign: true });
  const id = scout?.id ?? '';
  expect(conversationOf(id)).toBe(scout?.parentId);

  const look = followForeignRun(project.workspace, id);
  const types = async () => (await look()).events.get(id)?.map(({ type }) => type);
  expect(await types()).toEqual(['started', 'status', 'message']);
  appendFileSync(file, WORK);
  expect(await types()).toEqual(['reply', 'tool_result', 'reply', 'outcome']);
  expect(await types()).toEqual([]);
  expect((await look()).tree).toMatchObject({ ...FINISHED, costUsd: expect.closeTo(0.0044, 6) });
});

test('wherever writes are cut, the result is the same', async () => {
  const bytes = Buffer.from(WORK);
  const property = fc.asyncProperty(fc.array(fc.nat(bytes.length), { maxLength: 6 }), async (cuts) => {
    const project = makeProject();
    const file = startSession(project);
    const list = followSessions(project.workspace);
    const ends = [...cuts.sort((a, b) => a - b), bytes.length];
    for (const [index, end] of ends.entries()) {
      appendFileSync(file, bytes.subarray(ends[index - 1] ?? 0, end));
      await list();
    }
    expect((await list())[0]?.children[0]).toMatchObject(FINISHED);
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test('a byte order mark, CRLF, no last line break, and lines that make no sense change nothing', async () => {
  const project = makeProject();
  const file = startSession(project);
  const junk = `{broken\n\nnull\n${jsonl({ type: 'assistant', message: 7 }, { type: 'later-invention' })}`;
  writeFileSync(file, `\uFEFF${readFileSync(file, 'utf8')}${junk}${WORK.trim()}`.replaceAll('\n', '\r\n'));
  writeFileSync(file.replace('.jsonl', '.meta.json'), '{"agentType":');
  expect(await scoutOf(project)).toMatchObject({ ...FINISHED, title: 'Where is tax added?' });
});

test('an abandoned or interrupted subagent does not show as running', async () => {
  const project = makeProject();
  const file = startSession(project);
  utimesSync(file, 0, 0);
  expect((await scoutOf(project))?.status).toBe('cancelled');
  appendFileSync(file, jsonl(user('[Request interrupted by user]')));
  expect(await scoutOf(project)).toMatchObject({ status: 'cancelled', reason: 'Interrupted in Claude Code.' });
});

test.skipIf(!hasTestData)("Claude Code's own files give its tree and its cost", async () => {
  const project = makeProject();
  const [folder = ''] = globSync(join(unpack('claude-transcripts'), '**/nested-background-maxturns/*'));
  cpSync(folder, sessionsDir(project), { recursive: true });
  const trees = await followSessions(project.workspace)();
  const shape = trees
    .flatMap(runsOf)
    .map((run) => [run.agent, run.status, run.background, run.children.length].join(' '));
  expect(shape.sort()).toEqual([
    'code-reviewer completed false 0',
    'code-reviewer completed true 0',
    'lead completed false 1',
    'limited partial false 0',
    'main completed false 3',
  ]);
  // The total that the transcript itself states.
  expect(trees[0]?.total.costUsd).toBeCloseTo(0.0054, 6);
});
