// Stored runs to measure on, written by Deputy itself.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { journalPath } from '../src/core/journal/paths.ts';
import { call, together } from '../test/stand-in/server.ts';
import type { Project } from '../test/support/project.ts';
import { DEPUTY, measure } from './programs.ts';
import { sourcePath, times, turns } from './work.ts';

const CALLS_A_TURN = 9;
/** A request, its reply, and each call's start and result. */
const EVENTS_A_TURN = 2 + 2 * CALLS_A_TURN;

/** Stores a conversation of at least that many events, which ends with "Done.", and gives its id. */
export async function storeRun(project: Project, events: number): Promise<string> {
  const glance = (index: number) =>
    call('Read', { file_path: sourcePath(index % 200), offset: 1 + (index % 37), limit: 2 });
  const script = turns(events / EVENTS_A_TURN + 1, (turn) => ({
    ...together(...times(CALLS_A_TURN, (index) => glance(turn * CALLS_A_TURN + index))),
    text: `Looking at **part ${turn}** of \`src\`.`,
  }));
  const { output } = await measure(project, DEPUTY.run('Read everything.', '--max-budget-usd', '1000'), script);
  const { id } = JSON.parse(output) as { id: string };
  const stored = readFileSync(journalPath(project.workspace, id), 'utf8').split('\n').length;
  if (stored < events || stored > events * 1.2) throw new Error(`The run has ${stored} events, not about ${events}.`);
  return id;
}

/** Stores copies of one conversation of 100 events. */
export async function storeConversations(project: Project, count: number): Promise<void> {
  const id = await storeRun(project, 100);
  const journal = readFileSync(journalPath(project.workspace, id), 'utf8');
  for (const copy of times(count - 1, (index) => String(index).padStart(id.length, 'a'))) {
    const path = journalPath(project.workspace, copy);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, journal.replaceAll(id, copy));
  }
}
