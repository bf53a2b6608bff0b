import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { JournalWriter, readJournal } from '../../../src/core/journal/file.ts';
import { conversationDir } from '../../../src/core/journal/paths.ts';
import { allResults } from '../../stand-in/server.ts';
import { useEngine } from '../../support/engine.ts';
import { agentFile, makeProject } from '../../support/project.ts';

// Users keep journals like these. Never rewrite them: a new version gets a folder of its own.
const VERSION_1 = join(import.meta.dirname, 'version-1');
const ID = '0123456789';

function stored() {
  const project = makeProject({ '.claude/agents/worker.md': agentFile('worker', { tools: 'Read' }) });
  cpSync(VERSION_1, conversationDir(project.workspace, ID), { recursive: true });
  return project;
}

test('a conversation of version 1 opens whole, and resumes', async () => {
  const { engine, run, api } = await useEngine(stored(), () => 'It says alpha.');
  expect(engine.conversations()).toMatchObject([
    {
      id: ID,
      status: 'completed',
      title: 'What is in a.txt?',
      result: 'It ran out of turns.',
      requests: 2,
      children: [{ agent: 'worker', status: 'partial', result: 'Reading.', toolCalls: 1 }],
    },
  ]);
  expect(await run({ type: 'resume', runId: `${ID}-1` })).toMatchObject({
    status: 'completed',
    result: 'It says alpha.',
  });
  expect(allResults(api.requests[0]!)).toMatchObject([{ name: 'Read', text: '1\talpha\n' }]);
});

test('a run whose task was lost in a crash is no success', async () => {
  const project = stored();
  const path = join(conversationDir(project.workspace, ID), 'subagents', `agent-${ID}-1.jsonl`);
  writeFileSync(path, `${readFileSync(path, 'utf8').split('\n')[0]}\n`);
  const { run } = await useEngine(project, () => 'Done.');
  expect(await run({ type: 'resume', runId: `${ID}-1` })).toMatchObject({
    status: 'failed',
    reason: expect.stringContaining('lost'),
  });
});

test('a journal cut at any byte keeps its whole lines, and takes more', async () => {
  const path = makeProject().path('journal.jsonl');
  const start = readFileSync(join(VERSION_1, 'main.jsonl'), 'utf8').split('\n')[0]!;
  const notice = (text: string) => JSON.stringify({ type: 'notice', level: 'info', text, at: 1 });
  await fc.assert(
    fc.property(fc.array(fc.string({ unit: 'binary' })), fc.nat(), (texts, cut) => {
      const lines = texts.map((text) => Buffer.from(`${notice(text)}\n`));
      const kept = Buffer.concat(lines).subarray(0, cut % (Buffer.concat(lines).length + 1));
      writeFileSync(path, Buffer.concat([Buffer.from(`${start}\n`), kept]));
      const writer = new JournalWriter(path);
      writer.append(notice('after'));
      writer.close();
      const whole = lines.filter((_, index) => Buffer.concat(lines.slice(0, index + 1)).length <= kept.length).length;
      expect(readJournal(path).slice(1)).toMatchObject([...texts.slice(0, whole), 'after'].map((text) => ({ text })));
    }),
    { seed: 13, numRuns: 300 },
  );
});
