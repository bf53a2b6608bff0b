// What the user can do with a finding.
import * as vscode from 'vscode';
import type { Resolution, TrackedSpan } from '../../core/review/index.ts';
import { linesOf, lineTracker, recordResolution, spanOf, suggestionOf } from '../../core/review/index.ts';
import { UserError } from '../../core/system/errors.ts';
import { SEVERITIES } from '../../protocol/findings.ts';
import type { Reviews } from './reviews.ts';
import type { Shown } from './threads.ts';

/** A thread's header gives its commands the thread, and its reply box the reply. */
export type Pointer = vscode.CommentThread | vscode.CommentReply;

export function findingAt(reviews: Reviews, pointer: Pointer): Shown {
  const thread = 'thread' in pointer ? pointer.thread : pointer;
  const shown = reviews.threads.all().find((each) => each.thread === thread);
  // A second click can arrive after the first has closed it.
  if (!shown) throw new vscode.CancellationError();
  return shown;
}

export async function locate({
  file,
  note,
  thread,
}: Shown): Promise<{ document: vscode.TextDocument; place: TrackedSpan }> {
  const document = await vscode.workspace.openTextDocument(thread.uri);
  return { document, place: lineTracker(linesOf(file.text), linesOf(document.getText()))(spanOf(note)) };
}

export async function apply(reviews: Reviews, pointer: Pointer): Promise<void> {
  const shown = findingAt(reviews, pointer);
  const { document, place } = await locate(shown);
  const suggestion = suggestionOf(shown.note);
  if (suggestion && place.intact) {
    const range = new vscode.Range(new vscode.Position(place.start - 1, 0), document.lineAt(place.end - 1).range.end);
    const edit = new vscode.WorkspaceEdit();
    edit.replace(document.uri, range, suggestion.join('\n'));
    if (await vscode.workspace.applyEdit(edit)) return close(reviews, shown, 'applied');
  }
  throw new UserError(
    vscode.l10n.t('These lines have changed since the review. Hand the finding to an agent, or review again.'),
  );
}

export function markFixed(reviews: Reviews, pointer: Pointer): void {
  close(reviews, findingAt(reviews, pointer), 'applied');
}

export function dismiss(reviews: Reviews, pointer: Pointer): void {
  close(reviews, findingAt(reviews, pointer), 'dismissed');
}

/** Says nothing of the findings' worth, so it counts for no agent. */
export function clear(reviews: Reviews): void {
  reviews.threads.close(reviews.threads.all().map(({ note }) => note));
}

export async function showFindings(reviews: Reviews, runId: string): Promise<void> {
  const thread = worstFinding(reviews, runId)?.thread;
  await vscode.commands.executeCommand('workbench.action.focusCommentsPanel');
  if (thread) await vscode.window.showTextDocument(thread.uri, { selection: thread.range });
}

export function worstFinding(reviews: Reviews, runId: string): Shown | undefined {
  const rank = ({ note }: Shown): number => SEVERITIES.indexOf(note.finding.severity);
  return reviews.threads
    .all()
    .filter(({ review }) => review.runId === runId)
    .sort((a, b) => rank(a) - rank(b))[0];
}

function close(reviews: Reviews, { note }: Shown, verdict: Resolution): void {
  reviews.threads.close([note]);
  recordResolution(reviews.workspace, note.agent, verdict);
}
