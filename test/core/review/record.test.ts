import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import {
  addFindings,
  changeRecord,
  newRecord,
  notesOf,
  type ReviewRecord,
  readRecord,
} from '../../../src/core/review/index.ts';
import { recordFile } from '../../../src/core/review/record-files.ts';
import { dismissals, rememberDismissal } from '../../../src/core/tools/findings/dismissed.ts';
import { makeProject } from '../../support/project.ts';

const FINDING = { file: 'a.py', line: 2, summary: 'Off by one.', severity: 'high' } as const;

test('a record of Deputy 0.1 opens whole, and its suggestions are made to fit', () => {
  const project = makeProject();
  const note = (finding: object) => ({
    agent: 'x',
    runId: 'abc',
    finding,
    open: true,
    replies: [{ text: 'Why?' }],
    discussionId: 'def',
  });
  const notes = [
    note({ ...FINDING, suggestion: '```py\nreturn n\n```' }),
    note({ ...FINDING, line: 500, suggestion: 'x' }),
  ];
  const file = {
    file: 'a.py',
    path: project.path('a.py'),
    text: 'def f(n):\n    return n + 1\n',
    spans: [{ start: 1, end: 2 }],
    notes,
  };
  const stored = {
    runId: 'abc',
    startedAt: 1,
    complete: true,
    files: [file],
    skipped: [{ file: 'b', reason: 'is binary.' }],
  };
  project.write(recordFile(project.workspace, 'abc'), { version: 1, ...stored });
  const fitted = [
    note({ ...FINDING, code: '    return n + 1', suggestion: '    return n' }),
    note({ ...FINDING, line: 500 }),
  ];
  expect(readRecord(project.workspace, 'abc')).toEqual({ ...stored, files: [{ ...file, notes: fitted }] });
});

test("two windows keep each other's replies, and a closed finding stays closed unless it is reopened", () => {
  const { workspace } = makeProject();
  const findings = [FINDING, { ...FINDING, line: 1 }].map((finding) => ({ finding, agent: 'x' }));
  const seen = changeRecord(workspace, newRecord(workspace, 'abc'), (review) =>
    addFindings(workspace, review, 'abc', { findings, gaps: [] }, () => 'a\nb\n'),
  );
  // Each change starts from the same old copy, as that of a window which has not seen the others.
  const change = (work: (notes: ReturnType<typeof notesOf>) => unknown): ReviewRecord =>
    changeRecord(workspace, structuredClone(seen), (review) => work(notesOf(review)));
  change(([note]) => note?.replies.push({ text: 'One' }));
  expect(notesOf(change(([note]) => note?.replies.push({ text: 'Two' })))[0]?.replies).toEqual([
    { text: 'One' },
    { text: 'Two' },
  ]);

  change((notes) => notes.map((note) => Object.assign(note, { open: false })));
  change(([note]) => note?.replies.push({ text: 'Late' }));
  expect(existsSync(recordFile(workspace, 'abc'))).toBe(false);
  expect(notesOf(change(([note]) => Object.assign(note ?? {}, { open: true }))).map(({ open }) => open)).toEqual([
    true,
    false,
  ]);
});

test('a dismissal holds for its own code, however that moves or is reworded', () => {
  const { workspace } = makeProject();
  const lines = ['def f():', '    return None', 'def g():', '    return None', 'end()'];
  rememberDismissal(workspace, { ...FINDING, category: 'logic' }, lines);
  const isDismissed = dismissals(workspace);
  expect(
    isDismissed({ ...FINDING, line: 3, summary: 'Gives nothing back.' }, [
      '# new',
      ...lines.map((line) => line.trim()),
    ]),
  ).toBe(true);
  expect(isDismissed({ ...FINDING, line: 4 }, lines)).toBe(false);
  expect(isDismissed(FINDING, lines.with(1, '    return 0'))).toBe(false);
  expect(isDismissed({ ...FINDING, severity: 'critical' }, lines)).toBe(false);
  expect(isDismissed({ ...FINDING, summary: 'Leaks a token.', category: 'security' }, lines)).toBe(false);
});
