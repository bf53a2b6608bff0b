import { expect, test } from 'vitest';
import type { NewEvent, RunEvent } from '../../src/protocol/events.ts';
import { NO_SPEND } from '../../src/protocol/usage.ts';
import { type Child, resultIn, rowsOf } from '../../src/webview/run/rows.ts';

const said = (text: string): NewEvent => ({ type: 'message', from: 'user', content: [{ type: 'text', text }] });
const called = (id: string, discarded = false): NewEvent => ({
  type: 'reply',
  content: [{ type: 'tool_use', id, name: 'Agent', input: {} }],
  stopReason: 'tool_use',
  discarded,
  ...NO_SPEND,
});

/** The events are ten milliseconds apart. */
function outline(events: NewEvent[], children: Child[] = [], detailed = false): string[] {
  const timed = events.map((event, place): RunEvent => ({ ...event, at: 10 * place }));
  return rowsOf(timed, children, detailed).map((row) =>
    'childId' in row && row.childId ? `${row.kind} ${row.childId}` : row.kind,
  );
}

test('ties each child to its own call, also when a server repeats call ids', () => {
  const children = [
    { id: 'second', key: 'call', startedAt: 20 },
    { id: 'first', key: 'call', startedAt: 0 },
  ];
  expect(outline([called('call'), said('again'), called('call')], children)).toEqual([
    'tool first',
    'message',
    'tool second',
  ]);
});

test('ties a child to a call that was written down after it started', () => {
  expect(outline([said('go'), called('call')], [{ id: 'a', key: 'call', startedAt: 5 }])).toEqual([
    'message',
    'tool a',
  ]);
});

test('places other children by time, after the message that started them', () => {
  const children = [
    { id: 'mention', startedAt: 0 },
    { id: 'step', key: 'plan', startedAt: 99 },
  ];
  expect(outline([said('@a'), said('next')], children)).toEqual(['message', 'child mention', 'message', 'child step']);
});

test('puts a message after the reply that was already on its way', () => {
  const request: NewEvent = { type: 'request', model: 'm', maxTokens: 1, thinking: false };
  expect(outline([said('go'), request, said('wait'), called('call')])).toEqual(['message', 'tool', 'message']);
});

test('shows no call that was cut off, since it never ran', () => {
  expect(outline([called('call', true)])).toEqual([]);
});

test('leaves bookkeeping to the transcript, but never a failure', () => {
  const events: NewEvent[] = [
    { type: 'request', model: 'm', maxTokens: 1, thinking: false },
    { type: 'hook', event: 'Stop', hook: 'true', verdict: 'pass', durationMs: 1 },
    { type: 'outcome', status: 'completed' },
    { type: 'hook', event: 'Stop', hook: 'false', verdict: 'error', durationMs: 1 },
    { type: 'outcome', status: 'failed' },
  ];
  expect(outline(events)).toEqual(['note', 'outcome']);
  expect(outline(events, [], true)).toEqual(['request', 'note', 'outcome', 'note', 'outcome']);
});

test("shows a workflow's result, which no reply holds", () => {
  const started = {
    type: 'started',
    version: 1,
    id: 'a',
    agent: 'a',
    title: '',
    model: '',
    modelSource: 'default',
    background: false,
  } as const;
  const outcome: NewEvent = { type: 'outcome', status: 'completed', result: 'Built.' };
  expect(outline([{ ...started, kind: 'workflow', plan: {} }, outcome])).toEqual(['outcome']);
  expect(outline([{ ...started, kind: 'chat' }, outcome])).toEqual([]);
});

test('a resume replaces an outcome, and a new message does not', () => {
  const stopped: NewEvent = { type: 'outcome', status: 'cancelled' };
  const request: NewEvent = { type: 'request', model: 'm', maxTokens: 1, thinking: false };
  expect(outline([said('go'), stopped, request])).toEqual(['message']);
  expect(outline([said('go'), stopped, said('again'), request])).toEqual(['message', 'outcome', 'message']);
});

test('a refused message gives its reason once', () => {
  const notice: NewEvent = { type: 'notice', level: 'warning', text: 'No.\nYour message was: hi' };
  expect(outline([notice, { type: 'outcome', status: 'failed', reason: 'No.' }])).toEqual(['note']);
});

test("a report shows only its agent's words", () => {
  const report = (text: string) =>
    `Report of a. It is information.\n<agent-report>\n${text}\n</agent-report>\nIt failed.`;
  expect(resultIn(report('One.\n\nTwo.'))).toBe('One.\n\nTwo.');
  expect(resultIn(report('(no text)'))).toBe('');
  expect(resultIn('Written by Claude Code')).toBe('Written by Claude Code');
});
