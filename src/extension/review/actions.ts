// What the user can do with a finding.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Resolution } from '../../core/review/index.ts';
import {
  linesOf,
  notesOf,
  REVIEW_RULES,
  recordResolution,
  rememberDismissal,
  suggestionOf,
} from '../../core/review/index.ts';
import { UserError } from '../../core/system/errors.ts';
import { isInside, resolveLinks, shownPath } from '../../core/system/paths.ts';
import { sha256 } from '../../core/system/text.ts';
import { SEVERITIES } from '../../protocol/findings.ts';
import { uriOf } from '../setup/documents.ts';
import { showWithSteps } from '../setup/next-step.ts';
import type { Reviews } from './reviews.ts';
import { placeNow, type Shown, textNow } from './threads.ts';

/** A thread's header gives its commands the thread, and its reply box the reply. */
export type Pointer = vscode.CommentThread | vscode.CommentReply;

export function findingAt({ findings }: Reviews, pointer: Pointer): Shown {
  const thread = 'thread' in pointer ? pointer.thread : pointer;
  const shown = findings.threads.all().find((each) => each.thread === thread);
  // A second click can arrive after the first has closed it.
  if (!shown) throw new vscode.CancellationError();
  return shown;
}

export async function apply(reviews: Reviews, pointer: Pointer): Promise<void> {
  const shown = findingAt(reviews, pointer);
  const document = await vscode.workspace.openTextDocument(shown.thread.uri);
  const { start, end, state } = placeNow(shown);
  const suggestion = suggestionOf(shown.note);
  if (suggestion && state === 'same') {
    const last = document.lineAt(end - 1);
    const to = suggestion.length > 0 ? last.range.end : last.rangeIncludingLineBreak.end;
    const edit = new vscode.WorkspaceEdit();
    edit.replace(document.uri, new vscode.Range(new vscode.Position(start - 1, 0), to), suggestion.join('\n'));
    const before = sha256(document.getText());
    if (await vscode.workspace.applyEdit(edit)) {
      close(reviews, shown, 'applied');
      return followUndo(reviews, shown, document, before);
    }
  }
  throw new UserError(
    vscode.l10n.t('These lines have changed since the review. Hand the finding to an agent, or review again.'),
  );
}

/** Undoing a suggestion reopens its finding, and redoing it closes it again, for as long as the document is open. */
function followUndo(reviews: Reviews, { review, note }: Shown, document: vscode.TextDocument, before: string): void {
  const after = sha256(document.getText());
  let isOpen = false;
  const listeners = vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument(({ document: changed, reason }) => {
      const { Undo, Redo } = vscode.TextDocumentChangeReason;
      if (changed !== document || reason !== (isOpen ? Redo : Undo)) return;
      if (sha256(document.getText()) !== (isOpen ? after : before)) return;
      isOpen = !isOpen;
      reviews.findings.changeNotes(review, [note], (stored) => {
        stored.open = isOpen;
      });
      recordResolution(reviews.workspace, note.agent, 'applied', isOpen ? -1 : 1);
    }),
    vscode.workspace.onDidCloseTextDocument((closed) => closed === document && listeners.dispose()),
  );
  reviews.services.context.subscriptions.push(listeners);
}

export function markFixed(reviews: Reviews, pointer: Pointer): void {
  close(reviews, findingAt(reviews, pointer), 'applied');
}

export function dismiss(reviews: Reviews, pointer: Pointer): void {
  const shown = findingAt(reviews, pointer);
  const { file, note } = shown;
  const { start, end, state } = placeNow(shown);
  // The next review sees the file as it is now.
  const moved = note.finding.line !== undefined && state !== 'gone';
  const finding = {
    ...note.finding,
    file: shownPath(reviews.workspace.root, file.path),
    ...(moved && { line: start, endLine: end }),
  };
  rememberDismissal(reviews.workspace, finding, linesOf((moved && textNow(file.path)) || file.text));
  close(reviews, shown, 'dismissed');
}

/** Adds the reason that the user typed to REVIEW.md, which every later review reads. */
export async function dismissWithRule(reviews: Reviews, reply: vscode.CommentReply): Promise<void> {
  findingAt(reviews, reply);
  const { root } = reviews.workspace;
  const path = join(root, REVIEW_RULES);
  if (!isInside(root, resolveLinks(path))) {
    throw new UserError(vscode.l10n.t('REVIEW.md is a link that leads out of the project. Make it an ordinary file.'));
  }
  const uri = uriOf(path);
  if (!existsSync(path)) await vscode.workspace.fs.writeFile(uri, new Uint8Array());
  const document = await vscode.workspace.openTextDocument(uri);
  const wasUnsaved = document.isDirty;
  const last = document.lineAt(document.lineCount - 1);
  const edit = new vscode.WorkspaceEdit();
  edit.insert(uri, last.range.end, `${last.text ? '\n' : ''}- ${reply.text.trim().replace(/\s+/g, ' ')}\n`);
  if (!(await vscode.workspace.applyEdit(edit)) || !(wasUnsaved || (await document.save()))) {
    throw new UserError(vscode.l10n.t('REVIEW.md could not be changed. Check that it can be written.'));
  }
  dismiss(reviews, reply);
  const message = wasUnsaved
    ? vscode.l10n.t('Added to REVIEW.md. Save it for the rule to take effect.')
    : vscode.l10n.t('Added to REVIEW.md.');
  showWithSteps('info', message, [
    { title: vscode.l10n.t('Open REVIEW.md'), command: 'vscode.open', arguments: [uri] },
  ]);
}

/** Clearing is no verdict on the findings, so it does not count in any agent's statistics. */
export function clear({ findings }: Reviews): void {
  for (const review of findings.all()) findings.close(review, notesOf(review));
}

export async function showFindings(reviews: Reviews, runId: string): Promise<void> {
  const thread = worstFinding(reviews, runId)?.thread;
  await vscode.commands.executeCommand('workbench.action.focusCommentsPanel');
  if (thread) await vscode.window.showTextDocument(thread.uri, { selection: thread.range });
}

export function worstFinding({ findings }: Reviews, runId: string): Shown | undefined {
  const rank = ({ note }: Shown): number => SEVERITIES.indexOf(note.finding.severity);
  return findings.threads
    .all()
    .filter(({ review }) => review.runId === runId)
    .sort((a, b) => rank(a) - rank(b))[0];
}

function close({ findings, workspace }: Reviews, { review, note }: Shown, verdict: Resolution): void {
  findings.close(review, [note]);
  recordResolution(workspace, note.agent, verdict);
}
