// What the editor keeps of a review until its last finding is closed. It holds the reviewed text, so that a finding's
// present place is always a comparison away, whoever has changed the file and whenever.
import { existsSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import * as z from 'zod';
import { SEVERITIES } from '../../protocol/findings.ts';
import { readStored, writeStored } from '../system/stored.ts';
import type { Workspace } from '../system/workspace.ts';
import { lineTracker } from './compare.ts';
import { linesOf, overlap, type Span } from './lines.ts';
import type { Review } from './prepare.ts';
import { recordFile } from './record-files.ts';
import type { Result } from './result.ts';

const note = z.object({
  agent: z.string(),
  /** The reviewer's run. */
  runId: z.string(),
  finding: z.object({
    file: z.string(),
    line: z.int().optional(),
    endLine: z.int().optional(),
    summary: z.string(),
    failure_scenario: z.string().optional(),
    severity: z.enum(SEVERITIES),
    category: z.string().optional(),
    suggestion: z.string().optional(),
  }),
  open: z.boolean(),
  /** The user's have no agent. */
  replies: z.array(z.object({ agent: z.string().optional(), text: z.string() })),
  /** The run that answers in the thread. */
  discussionId: z.string().optional(),
});

const reviewedFile = z.object({
  /** As findings name it. `path` is where it is now. */
  file: z.string(),
  path: z.string(),
  text: z.string(),
  spans: z.array(z.object({ start: z.int(), end: z.int() })),
  notes: z.array(note),
});

const record = z.object({
  runId: z.string(),
  startedAt: z.number(),
  /** Until then it may be resumed, and report on any of its files. */
  complete: z.boolean(),
  files: z.array(reviewedFile),
  skipped: z.array(z.object({ file: z.string(), reason: z.string() })),
});

export type Note = z.infer<typeof note>;
export type ReviewedFile = z.infer<typeof reviewedFile>;
export type ReviewRecord = z.infer<typeof record>;

const RESUMABLE_MS = 7 * 24 * 3600 * 1000;

export function newRecord({ root }: Workspace, runId: string, { excerpts, skipped }: Review): ReviewRecord {
  const files = excerpts.map(({ file, text, spans }) => ({
    file,
    path: resolve(root, file),
    text,
    spans: [...spans],
    notes: [],
  }));
  return { runId, startedAt: Date.now(), complete: false, files, skipped: [...skipped] };
}

const format = { version: 1, schema: record };

export function readRecord(workspace: Workspace, runId: string): ReviewRecord | undefined {
  return readStored(recordFile(workspace, runId), format);
}

export function isSpent({ complete, startedAt, files }: ReviewRecord): boolean {
  const resumable = !complete && Date.now() - startedAt < RESUMABLE_MS;
  return !resumable && !files.some(({ notes }) => notes.some(({ open }) => open));
}

/** Saves it, or removes it once it is spent. */
export function saveRecord(workspace: Workspace, review: ReviewRecord): void {
  const path = recordFile(workspace, review.runId);
  const files = review.files.filter(({ notes }) => notes.length > 0 || !review.complete);
  if (isSpent(review)) rmSync(path, { force: true });
  else writeStored(path, format, { ...review, files });
}

/** Adds the findings that it lacks. `textOf` reads a file that a reviewer reported on without having been given it. */
export function addFindings(
  { root }: Workspace,
  review: ReviewRecord,
  result: Result,
  textOf: (path: string) => string,
): void {
  const files = new Map(review.files.map((file) => [file.file, file]));
  for (const { finding, run } of result.findings) {
    const path = resolve(root, finding.file);
    const given = files.get(finding.file) ?? (existsSync(path) ? undefined : meantBy(finding.file, review.files));
    const file = given ?? { file: finding.file, path, text: textOf(path), spans: [], notes: [] };
    files.set(file.file, file);
    const same = (known: Note): boolean =>
      known.agent === run.agent && known.finding.line === finding.line && known.finding.summary === finding.summary;
    if (!file.notes.some(same)) file.notes.push({ agent: run.agent, runId: run.id, finding, open: true, replies: [] });
  }
  review.files = [...files.values()];
}

/** Small models shorten `src/cart.js` to `cart.js`. */
function meantBy(name: string, files: readonly ReviewedFile[]): ReviewedFile | undefined {
  const [only, ...more] = files.filter(({ file }) => file.endsWith(`/${name}`));
  return more.length === 0 ? only : undefined;
}

/** The earlier notes that a newer review replaces: the same agents' on lines that it has read, unless discussed. */
export function supersededNotes(earlier: ReviewRecord, newer: ReviewRecord, agents: ReadonlySet<string>): Note[] {
  const readAgain = new Map(newer.files.map((file) => [file.path, file]));
  return earlier.files.flatMap((file) => {
    const again = readAgain.get(file.path);
    const notes = file.notes.filter(({ open, agent, replies }) => open && agents.has(agent) && replies.length === 0);
    if (!again || notes.length === 0) return [];
    const lines = linesOf(again.text);
    const follow = lineTracker(linesOf(file.text), lines);
    const wholly = again.spans.some(({ start, end }) => start === 1 && end >= lines.length);
    return notes.filter(
      (each) =>
        wholly || (each.finding.line !== undefined && again.spans.some((span) => overlap(span, follow(spanOf(each))))),
    );
  });
}

/** A finding on a whole file sits on its first line. */
export function spanOf({ finding: { line = 1, endLine = line } }: Note): Span {
  return { start: line, end: Math.max(line, endLine) };
}

/** The lines that a suggestion puts in, if the finding has one that can be applied. */
export function suggestionOf({ finding }: Note): string[] | undefined {
  return finding.line !== undefined && finding.suggestion ? linesOf(finding.suggestion) : undefined;
}
