// What the editor keeps of a review until its last finding is closed. It holds the reviewed text, so that a finding's
// present place is always a comparison away, whoever has changed the file and whenever.
import { resolve } from 'node:path';
import * as z from 'zod';
import { type Finding, findingKey, SEVERITIES } from '../../protocol/findings.ts';
import { movedPath } from '../system/project.ts';
import { readStored, updateStored } from '../system/stored.ts';
import type { Workspace } from '../system/workspace.ts';
import { linesOf, overlap, type Span, textAt } from '../tools/findings/lines.ts';
import { placeFinding } from '../tools/findings/place.ts';
import type { Material } from './gather.ts';
import { recordFile } from './record-files.ts';
import type { Result } from './result.ts';
import { lineTracker } from './track.ts';

export const storedFinding = z.object({
  file: z.string(),
  line: z.int().optional(),
  endLine: z.int().optional(),
  code: z.string().optional(),
  summary: z.string(),
  failure_scenario: z.string().optional(),
  severity: z.enum(SEVERITIES),
  category: z.string().optional(),
  suggestion: z.string().optional(),
  agent: z.string().optional(),
});

const note = z.object({
  agent: z.string(),
  /** The run that reported it. */
  runId: z.string(),
  finding: storedFinding,
  open: z.boolean(),
  /** The user's have no agent. */
  replies: z.array(z.object({ agent: z.string().optional(), text: z.string() })),
  /** The runs that answer in the thread: the reviewer's discussion, and the latest agent that was asked for a fix. */
  discussionId: z.string().optional(),
  fixId: z.string().optional(),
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
  /** The id of the conversation. */
  runId: z.string(),
  startedAt: z.number(),
  /** Until then it may be resumed, and report on any of its files. */
  complete: z.boolean(),
  files: z.array(reviewedFile.transform(withFittedSuggestions)),
  skipped: z.array(z.object({ file: z.string(), reason: z.string() })),
});

export type Note = z.infer<typeof note>;
export type ReviewedFile = z.infer<typeof reviewedFile>;
export type ReviewRecord = z.infer<typeof record>;

const RESUMABLE_MS = 7 * 24 * 3600 * 1000;
const format = { version: 1, schema: record };

/** Deputy 0.1 stored no `code`, and stored suggestions as the model wrote them. */
function withFittedSuggestions(file: ReviewedFile): ReviewedFile {
  for (const each of file.notes.filter(({ finding }) => finding.code === undefined)) {
    each.finding = placeFinding(each.finding, linesOf(file.text)) ?? { ...each.finding, suggestion: undefined };
  }
  return file;
}

/** Without a `review`, it is for the findings of a run that was given only a task. */
export function newRecord(
  { root }: Workspace,
  runId: string,
  review?: Pick<Material, 'excerpts' | 'skipped'>,
): ReviewRecord {
  const files = (review?.excerpts ?? []).map(({ file, text, spans }) => ({
    file,
    path: resolve(root, file),
    text,
    spans: [...spans],
    notes: [],
  }));
  return { runId, startedAt: Date.now(), complete: !review, files, skipped: [...(review?.skipped ?? [])] };
}

export function readRecord(workspace: Workspace, runId: string): ReviewRecord | undefined {
  const stored = readStored(recordFile(workspace, runId), format);
  return stored && withPresentPaths(workspace, stored);
}

/** The project's folder may have been renamed since. */
function withPresentPaths({ project }: Workspace, review: ReviewRecord): ReviewRecord {
  return { ...review, files: review.files.map((file) => ({ ...file, path: movedPath(project, file.path) })) };
}

export function isSpent({ complete, startedAt, files }: ReviewRecord): boolean {
  const resumable = !complete && Date.now() - startedAt < RESUMABLE_MS;
  return !resumable && !files.some(({ notes }) => notes.some(({ open }) => open));
}

/**
 * Changes a record as it is on disk, since another window may have changed it too, and removes it once it is spent.
 * `known` stands in if it is not there, with its findings closed: a record goes when its last one is.
 */
export function changeRecord(
  workspace: Workspace,
  known: ReviewRecord,
  change: (review: ReviewRecord) => void,
): ReviewRecord {
  let changed = known;
  updateStored(recordFile(workspace, known.runId), format, (stored) => {
    const closed = (file: ReviewedFile): ReviewedFile => ({
      ...file,
      notes: file.notes.map((each) => ({ ...structuredClone(each), open: false })),
    });
    changed = stored ? withPresentPaths(workspace, stored) : { ...known, files: known.files.map(closed) };
    change(changed);
    changed.files = changed.files.filter(({ notes }) => notes.length > 0 || !changed.complete);
    return isSpent(changed) ? undefined : changed;
  });
  return changed;
}

/** Names a note within its record. */
export function keyOf({ agent, finding }: Pick<Note, 'agent' | 'finding'>): string {
  return findingKey({ ...finding, agent });
}

export function notesOf({ files }: ReviewRecord): Note[] {
  return files.flatMap(({ notes }) => notes);
}

/** Adds the findings that it lacks. `textOf` reads a file whose reviewed text the record does not have. */
export function addFindings(
  { root }: Workspace,
  review: ReviewRecord,
  runId: string,
  { findings }: Result,
  textOf: (path: string) => string,
): void {
  const known = new Set(notesOf(review).map(keyOf));
  for (const { finding, agent } of findings) {
    if (known.size === known.add(keyOf({ agent, finding })).size) continue;
    const added: Note = { agent, runId, finding, open: true, replies: [] };
    const holds = (text: string): boolean =>
      finding.code === undefined || textAt(linesOf(text), spanOf(added)) === finding.code;
    const given = review.files.find(({ file, text }) => file === finding.file && holds(text));
    if (given) {
      given.notes.push(added);
      continue;
    }
    const path = resolve(root, finding.file);
    const present = textOf(path);
    if (holds(present)) review.files.push({ file: finding.file, path, text: present, spans: [], notes: [added] });
    else review.files.push(quoteAsFile(added, path));
  }
}

/** Where the file has changed since the reviewer saw it, the quote is all that is known of the reviewed text. */
function quoteAsFile(added: Note, path: string): ReviewedFile {
  const { file, code, line = 1 } = added.finding;
  const notes = [{ ...added, finding: { ...added.finding, suggestion: undefined } }];
  return { file, path, text: `${'\n'.repeat(line - 1)}${code}\n`, spans: [], notes };
}

/** The earlier notes that a newer review replaces: the same agents' on lines that it has read, unless discussed. */
export function supersededNotes(earlier: ReviewRecord, newer: ReviewRecord, agents: ReadonlySet<string>): Note[] {
  const readAgain = new Map(newer.files.filter(({ spans }) => spans.length > 0).map((file) => [file.path, file]));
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
export function spanOf({ finding: { line = 1, endLine = line } }: { readonly finding: Finding }): Span {
  return { start: line, end: Math.max(line, endLine) };
}

/** The lines that a suggestion puts in, if the finding has one. None means that it deletes. */
export function suggestionOf({ finding: { suggestion } }: Note): string[] | undefined {
  return suggestion === undefined ? undefined : linesOf(suggestion);
}
