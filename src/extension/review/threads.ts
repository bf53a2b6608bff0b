import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import type { Note, ReviewedFile, ReviewRecord, TrackedSpan } from '../../core/review/index.ts';
import { keyOf, linesOf, lineTracker, presentText, spanOf, suggestionOf } from '../../core/review/index.ts';
import { editorDocuments, openDocument, uriOf } from '../setup/documents.ts';
import { commentsOf, threadLabel } from './comments.ts';

/** An open finding on the screen. */
export interface Shown {
  readonly review: ReviewRecord;
  readonly file: ReviewedFile;
  readonly note: Note;
  readonly thread: vscode.CommentThread;
}

/** A thread can be read and closed only in an editor, so a deleted file gets a page with its reviewed text. */
const MISSING = 'deputy-missing';

/** A file's text as the user sees it, or undefined when it does not exist. */
export function textNow(path: string): string | undefined {
  const document = openDocument(path);
  if (!document?.isDirty && !existsSync(path)) return undefined;
  const text = document?.getText() ?? presentText(editorDocuments, path);
  return typeof text === 'string' ? text : '';
}

export function placeNow({ file, note }: Shown): TrackedSpan {
  return lineTracker(linesOf(file.text), linesOf(textNow(file.path) ?? ''))(spanOf(note));
}

/** Draws the records' open findings as comment threads, each on the lines that it concerns now. */
export class Threads {
  readonly #controller = vscode.comments.createCommentController('deputy', 'Deputy');
  /** By review, then by note. */
  readonly #shown = new Map<string, Map<string, Shown>>();
  /** What each thread shows. Setting its comments again would make it flicker. */
  readonly #drawn = new WeakMap<vscode.CommentThread, string>();
  /** The version of the document in which each thread was last placed. */
  readonly #placedIn = new WeakMap<vscode.CommentThread, number | undefined>();
  readonly #media: vscode.Uri;

  constructor(context: vscode.ExtensionContext) {
    this.#media = vscode.Uri.joinPath(context.extensionUri, 'media', 'comments');
    this.#controller.options = {
      prompt: vscode.l10n.t('Ask about this finding…'),
      placeHolder: vscode.l10n.t('Ask about this finding, or say why it is wrong…'),
    };
    context.subscriptions.push(
      this.#controller,
      vscode.workspace.registerTextDocumentContentProvider(MISSING, {
        provideTextDocumentContent: (uri) =>
          this.all().find(({ thread }) => thread.uri.toString() === uri.toString())?.file.text ?? '',
      }),
    );
  }

  all(): Shown[] {
    return [...this.#shown.values()].flatMap((notes) => [...notes.values()]);
  }

  /** Makes a review's threads match it. `workerOf` names the agent whose reply a note awaits. */
  draw(review: ReviewRecord, workerOf: (note: Note) => string | undefined): void {
    const earlier = this.#shown.get(review.runId) ?? new Map<string, Shown>();
    const shown = new Map<string, Shown>();
    for (const file of review.files) {
      const notes = file.notes.filter(({ open }) => open);
      if (notes.length === 0) continue;
      const text = textNow(file.path);
      const uri =
        text === undefined
          ? vscode.Uri.file(file.path).with({ scheme: MISSING, query: review.runId })
          : uriOf(file.path);
      const lines = linesOf(text ?? file.text);
      const version = openDocument(file.path)?.version;
      const follow = lineTracker(linesOf(file.text), lines);
      for (const note of notes) {
        const { start, end, state } = note.finding.line === undefined ? WHOLE_FILE : follow(spanOf(note));
        const range = new vscode.Range(start - 1, 0, end - 1, lines[end - 1]?.length ?? 0);
        // A thread's file is fixed, so a finding whose file has moved gets a new one.
        const old = earlier.get(keyOf(note))?.thread;
        const thread = old?.uri.toString() === uri.toString() ? old : this.#create(uri, range, file, note);
        this.#place(thread, range, version);
        const each = { review, file, note, thread };
        this.#fill(each, text === undefined ? 'missing' : state, workerOf(note));
        shown.set(keyOf(note), each);
      }
    }
    for (const [key, { thread }] of earlier) if (shown.get(key)?.thread !== thread) thread.dispose();
    this.#shown.set(review.runId, shown);
  }

  /** A thread that begins with no comment opens its reply box. */
  #create(uri: vscode.Uri, range: vscode.Range, file: ReviewedFile, note: Note): vscode.CommentThread {
    const thread = this.#controller.createCommentThread(uri, range, commentsOf(this.#media, file, note));
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    thread.state = vscode.CommentThreadState.Unresolved;
    return thread;
  }

  /** The editor moves a thread with the text and does not tell us, so after an edit even the same range is sent again. */
  #place(thread: vscode.CommentThread, range: vscode.Range, version: number | undefined): void {
    if (this.#placedIn.get(thread) !== version) thread.range = undefined;
    this.#placedIn.set(thread, version);
    thread.range = range;
  }

  #fill({ file, note, thread }: Shown, state: TrackedSpan['state'] | 'missing', worker: string | undefined): void {
    const content = JSON.stringify([note.replies.length, worker]);
    if (this.#drawn.get(thread) !== content) thread.comments = commentsOf(this.#media, file, note, worker);
    this.#drawn.set(thread, content);
    const label = threadLabel(note, state);
    const contextValue = state === 'same' && suggestionOf(note) ? 'suggestion' : 'finding';
    if (thread.label !== label) thread.label = label;
    if (thread.contextValue !== contextValue) thread.contextValue = contextValue;
    if (thread.canReply !== !worker) thread.canReply = !worker;
  }
}

const WHOLE_FILE: TrackedSpan = { start: 1, end: 1, state: 'same' };
