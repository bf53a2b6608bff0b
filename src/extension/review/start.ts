import * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import type { Target } from '../../core/review/index.ts';
import { DEFAULT_REVIEWER, newRecord, prepareReview } from '../../core/review/index.ts';
import { uriOf } from '../setup/documents.ts';
import { requireTrust } from '../setup/trust.ts';
import { worstFinding } from './actions.ts';
import { pickChanges, pickFolder, pickReviewers } from './pickers.ts';
import type { Reviews } from './reviews.ts';
import { changesTarget, targetOf } from './targets.ts';

export async function review(reviews: Reviews, ...args: unknown[]): Promise<void> {
  requireTrust();
  await start(reviews, targetOf(args), [DEFAULT_REVIEWER]);
}

export async function reviewWith(reviews: Reviews, ...args: unknown[]): Promise<void> {
  requireTrust();
  await start(reviews, targetOf(args), await pickReviewers(reviews.workspace));
}

export async function reviewChanges(reviews: Reviews, repository?: vscode.SourceControl): Promise<void> {
  requireTrust();
  const folder = repository?.rootUri?.fsPath ?? (await pickFolder());
  const of = await pickChanges(reviews.workspace, reviews.host, folder);
  await start(reviews, changesTarget(folder, of), await pickReviewers(reviews.workspace));
}

async function start(reviews: Reviews, target: Target, agents: readonly string[]): Promise<void> {
  const { services, workspace, host } = reviews;
  const [engine, prepared] = await Promise.all([
    services.engine(),
    prepareReview(readConfig(workspace), host, { target, agents }),
  ]);
  const record = newRecord(workspace, await engine.send(prepared.command), prepared);
  const ended = reviews.add(engine, record);

  // A single file is opened now, while the user expects it, and not when its findings arrive.
  const [only, ...more] = record.files;
  const single = only && more.length === 0 && only.text ? editorFor(uriOf(only.path)) : undefined;
  const [editor] = await Promise.all([single, ended]);
  const worst = worstFinding(reviews, record.runId)?.thread.range;
  if (worst && editor?.untouched()) editor.reveal(worst);
}

async function editorFor(uri: vscode.Uri): Promise<{ untouched(): boolean; reveal(range: vscode.Range): void }> {
  const visible = vscode.window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri.toString());
  const editor = visible ?? (await vscode.window.showTextDocument(uri, { preserveFocus: true }));
  const { selection } = editor;
  return {
    untouched: () => editor.selection.isEqual(selection) && editor.document.uri.toString() === uri.toString(),
    reveal: (range) => editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport),
  };
}
