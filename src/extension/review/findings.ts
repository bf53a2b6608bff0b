import { existsSync, mkdirSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import * as vscode from 'vscode';
import type { Note, ReviewedFile, ReviewRecord } from '../../core/review/index.ts';
import { changeRecord, isMostlySame, isSpent, keyOf, linesOf, notesOf, readRecord } from '../../core/review/index.ts';
import { recordedReviews, recordFolder } from '../../core/review/record-files.ts';
import { isInside, resolveLinks } from '../../core/system/paths.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import type { Services } from '../services.ts';
import { Threads, textNow } from './threads.ts';

const PAUSE_MS = 250;
const MAX_RENAME_CANDIDATES = 200;

/** The project's open findings. Their records on disk are the truth, and the threads follow those and the files. */
export class Findings {
  readonly threads: Threads;
  readonly #workspace: Workspace;
  readonly #showError: Services['showError'];
  readonly #records = new Map<string, ReviewRecord>();
  /** The agent of each run whose answer a thread awaits. */
  readonly #working = new Map<string, string>();
  /** The paths that have changed since the threads were last drawn. */
  readonly #changed = new Set<string>();
  readonly #created = new Set<string>();
  #timer: NodeJS.Timeout | undefined;

  constructor({ context, showError }: Services, workspace: Workspace) {
    this.#workspace = workspace;
    this.#showError = showError;
    this.threads = new Threads(context);
    mkdirSync(recordFolder(workspace), { recursive: true, mode: 0o700 });
    const files = vscode.workspace.createFileSystemWatcher('**/*');
    const records = vscode.workspace.createFileSystemWatcher(
      new vscode.RelativePattern(vscode.Uri.file(recordFolder(workspace)), '*.json'),
    );
    const reread = (uri: vscode.Uri): void => this.#read(basename(uri.fsPath, '.json'));
    context.subscriptions.push(
      files,
      records,
      { dispose: () => clearTimeout(this.#timer) },
      ...[records.onDidCreate, records.onDidChange, records.onDidDelete].map((on) => on(reread)),
      files.onDidCreate((uri) => this.#drawSoon(uri, true)),
      files.onDidChange((uri) => this.#drawSoon(uri)),
      files.onDidDelete((uri) => this.#drawSoon(uri)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.#drawSoon(document.uri)),
      vscode.workspace.onDidOpenTextDocument(({ uri }) => this.#drawSoon(uri)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.#drawSoon(uri)),
      vscode.workspace.onDidRenameFiles((event) => {
        for (const { oldUri, newUri } of event.files) {
          const [from, to] = [resolveLinks(oldUri.fsPath), resolveLinks(newUri.fsPath)];
          this.#move(({ path }) => (isInside(from, path) ? join(to, relative(from, path)) : undefined));
        }
      }),
    );
    for (const runId of recordedReviews(workspace)) this.#read(runId);
  }

  all(): ReviewRecord[] {
    return [...this.#records.values()];
  }

  get(runId: string): ReviewRecord | undefined {
    return this.#records.get(runId);
  }

  /** Changes a record, saves it and draws it. */
  change(review: ReviewRecord, change: (review: ReviewRecord) => void): ReviewRecord {
    return this.#draw(changeRecord(this.#workspace, this.get(review.runId) ?? review, change));
  }

  changeNotes(review: ReviewRecord, notes: readonly Note[], change: (note: Note) => void): void {
    const keys = new Set(notes.map(keyOf));
    if (keys.size === 0) return;
    this.change(review, (stored) => {
      for (const note of notesOf(stored)) if (keys.has(keyOf(note))) change(note);
    });
  }

  close(review: ReviewRecord, notes: readonly Note[]): void {
    this.changeNotes(review, notes, (note) => {
      note.open = false;
    });
  }

  /** Shows in a thread that an agent is at work on its answer, or with no agent that none is. */
  setWorking(review: ReviewRecord, runId: string, agent?: string): void {
    if (agent) this.#working.set(runId, agent);
    else this.#working.delete(runId);
    const now = this.get(review.runId);
    if (now) this.#draw(now);
  }

  isWorking(runId: string): boolean {
    return this.#working.has(runId);
  }

  #read(runId: string): void {
    try {
      const [stored, known] = [readRecord(this.#workspace, runId), this.get(runId)];
      if (stored && isSpent(stored)) this.change(stored, () => undefined);
      else if (stored) this.#draw(stored);
      else if (known) this.#draw({ ...known, complete: true, files: [] });
    } catch (error) {
      this.#showError(error);
    }
  }

  #draw(review: ReviewRecord): ReviewRecord {
    if (isSpent(review)) this.#records.delete(review.runId);
    else this.#records.set(review.runId, review);
    this.threads.draw(
      review,
      ({ discussionId = '', fixId = '' }) => this.#working.get(discussionId) ?? this.#working.get(fixId),
    );
    return review;
  }

  #drawSoon({ scheme, fsPath }: vscode.Uri, isNew = false): void {
    if (scheme !== 'file' || this.#records.size === 0) return;
    this.#changed.add(fsPath);
    if (isNew && this.#created.size < MAX_RENAME_CANDIDATES) this.#created.add(fsPath);
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      try {
        this.#drawChanged();
      } catch (error) {
        this.#showError(error);
      } finally {
        this.#changed.clear();
        this.#created.clear();
      }
    }, PAUSE_MS);
  }

  #drawChanged(): void {
    const hasChanged = (path: string): boolean =>
      this.#changed.has(path) || (dirname(path) !== path && hasChanged(dirname(path)));
    const affected = this.threads
      .all()
      .filter(({ file, thread }) => hasChanged(file.path) || hasChanged(thread.uri.fsPath));
    const vanished = new Set(affected.flatMap(({ file }) => (textNow(file.path) === undefined ? file.path : [])));
    this.#move((file) => (vanished.has(file.path) ? this.#renamedTo(file) : undefined));
    for (const runId of new Set(affected.map(({ review }) => review.runId))) {
      const review = this.get(runId);
      if (review) this.#draw(review);
    }
  }

  /** A rename on disk arrives as one path deleted and another created, which may be a folder above the file. */
  #renamedTo({ path, text }: ReviewedFile): string | undefined {
    const tails = [''];
    for (let folder = dirname(path); folder !== dirname(folder); folder = dirname(folder))
      tails.push(relative(folder, path));
    const candidates = [...this.#created].flatMap((created) => tails.map((tail) => join(created, tail)));
    const found = candidates.find(
      (each) => existsSync(each) && isMostlySame(linesOf(text), linesOf(textNow(each) ?? '')),
    );
    return found && resolveLinks(found);
  }

  #move(newPathOf: (file: ReviewedFile) => string | undefined): void {
    for (const review of this.all()) {
      const moves = new Map(review.files.map((file) => [file.path, newPathOf(file)]));
      if (![...moves.values()].some(Boolean)) continue;
      this.change(review, ({ files }) => {
        for (const file of files) file.path = moves.get(file.path) ?? file.path;
      });
    }
  }
}
