import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import * as vscode from 'vscode';
import type { Note, ReviewedFile, ReviewRecord } from '../../core/review/index.ts';
import { linesOf, lineTracker, presentText, saveRecord, spanOf, suggestionOf } from '../../core/review/index.ts';
import { isInside } from '../../core/system/paths.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { editorDocuments, openDocument, pathOf, uriOf } from '../setup/documents.ts';
import { commentsOf, threadLabel } from './comments.ts';

/** An open finding on the screen. */
export interface Shown {
  readonly review: ReviewRecord;
  readonly file: ReviewedFile;
  readonly note: Note;
  readonly thread: vscode.CommentThread;
}

const TYPING_PAUSE_MS = 250;
/** A thread can be read and closed only in an editor, so a deleted file gets an empty page to stand in for it. */
const MISSING = 'deputy-missing';

/** Open findings as comment threads, each kept on the lines that it concerns. */
export class Threads {
  readonly #controller = vscode.comments.createCommentController('deputy', 'Deputy');
  readonly #shown = new Map<Note, Shown>();
  readonly #changed = new Set<string>();
  readonly #workspace: Workspace;
  readonly #media: vscode.Uri;
  #timer: NodeJS.Timeout | undefined;

  constructor(context: vscode.ExtensionContext, workspace: Workspace) {
    this.#workspace = workspace;
    this.#media = vscode.Uri.joinPath(context.extensionUri, 'media', 'comments');
    this.#controller.options = {
      prompt: vscode.l10n.t('Ask about this finding…'),
      placeHolder: vscode.l10n.t('Ask about this finding…'),
    };
    context.subscriptions.push(
      this.#controller,
      vscode.workspace.registerTextDocumentContentProvider(MISSING, {
        provideTextDocumentContent: () => '',
      }),
      { dispose: () => clearTimeout(this.#timer) },
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.#followSoon(document)),
      vscode.workspace.onDidOpenTextDocument((document) => this.#followSoon(document)),
      vscode.workspace.onDidCloseTextDocument((document) => this.#followSoon(document)),
      vscode.workspace.onDidRenameFiles(({ files }) => {
        for (const { oldUri, newUri } of files) this.#rename(oldUri, newUri);
      }),
    );
  }

  all(): Shown[] {
    return [...this.#shown.values()];
  }

  /** Gives the review's open findings that lack a thread one. */
  show(review: ReviewRecord): void {
    for (const file of review.files) {
      const notes = file.notes.filter((note) => note.open && !this.#shown.has(note));
      if (notes.length === 0) continue;
      const present = existsSync(file.path) || openDocument(file.path);
      const uri = present ? uriOf(file.path) : vscode.Uri.file(file.path).with({ scheme: MISSING });
      for (const note of notes) {
        const line = spanOf(note).start - 1;
        const comments = commentsOf(this.#media, file, note);
        const thread = this.#controller.createCommentThread(uri, new vscode.Range(line, 0, line, 0), comments);
        thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
        thread.state = vscode.CommentThreadState.Unresolved;
        this.#shown.set(note, { review, file, note, thread });
      }
      this.#follow(file);
    }
  }

  /** Shows and saves a thread's replies. `working` is the agent whose reply is awaited. */
  update({ review, file, note }: Shown, working?: string): void {
    const thread = this.#shown.get(note)?.thread;
    if (!thread) return;
    thread.comments = commentsOf(this.#media, file, note, working);
    thread.canReply = !working;
    saveRecord(this.#workspace, review);
  }

  close(notes: readonly Note[]): void {
    const closing = notes.flatMap((note) => this.#shown.get(note) ?? []);
    for (const { note, thread } of closing) {
      note.open = false;
      thread.dispose();
      this.#shown.delete(note);
    }
    for (const review of new Set(closing.map((shown) => shown.review))) saveRecord(this.#workspace, review);
  }

  #follow(file: ReviewedFile): void {
    const text = openDocument(file.path)?.getText() ?? presentText(editorDocuments, file.path);
    const lines = linesOf(typeof text === 'string' ? text : '');
    const follow = lineTracker(linesOf(file.text), lines);
    for (const { note, thread } of file.notes.flatMap((each) => this.#shown.get(each) ?? [])) {
      const { start, end, intact } = follow(spanOf(note));
      const range = new vscode.Range(start - 1, 0, end - 1, lines[end - 1]?.length ?? 0);
      if (!thread.range?.isEqual(range)) thread.range = range;
      const changed = note.finding.line !== undefined && !intact && vscode.l10n.t('changed since the review');
      thread.label = threadLabel(
        note,
        thread.uri.scheme === MISSING ? vscode.l10n.t('This file does not exist.') : changed,
      );
      thread.contextValue = intact && suggestionOf(note) ? 'suggestion' : 'finding';
    }
  }

  #followSoon({ uri }: vscode.TextDocument): void {
    if (uri.scheme !== 'file' || this.#shown.size === 0) return;
    this.#changed.add(pathOf(uri));
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      for (const file of new Set(this.all().map((shown) => shown.file))) {
        if (this.#changed.has(file.path)) this.#follow(file);
      }
      this.#changed.clear();
    }, TYPING_PAUSE_MS);
  }

  /** A thread's file is fixed, so it is made again. */
  #rename(from: vscode.Uri, to: vscode.Uri): void {
    const moved = this.all().filter(({ thread }) => isInside(from.fsPath, thread.uri.fsPath));
    for (const { file, note, thread } of moved) {
      file.path = join(pathOf(to), relative(from.fsPath, thread.uri.fsPath));
      thread.dispose();
      this.#shown.delete(note);
    }
    for (const review of new Set(moved.map((shown) => shown.review))) {
      this.show(review);
      saveRecord(this.#workspace, review);
    }
  }
}
