import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import type { Diagnostic, Review, ReviewRequest } from '../../core/review/index.ts';
import { prepareReview } from '../../core/review/index.ts';
import { DEFAULT_REVIEWER } from '../../protocol/findings.ts';
import { formatCost } from '../../protocol/format.ts';
import { answered } from '../setup/answered.ts';
import { uriOf } from '../setup/documents.ts';
import { showWithSteps, withoutLinks } from '../setup/next-step.ts';
import { requireTrust } from '../setup/trust.ts';
import { worstFinding } from './actions.ts';
import { askForFocus, pickChanges, pickFolder, pickReviewers } from './pickers.ts';
import type { Reviews } from './reviews.ts';
import { changesTarget, commitTarget, targetOf } from './targets.ts';
import { textNow } from './threads.ts';

const agents = [DEFAULT_REVIEWER];

export async function review(reviews: Reviews, ...args: unknown[]): Promise<void> {
  requireTrust();
  await start(reviews, { target: targetOf(args), agents });
}

export async function reviewWith(reviews: Reviews, ...args: unknown[]): Promise<void> {
  requireTrust();
  await start(reviews, { target: targetOf(args), ...(await pickReviewers(reviews.workspace)) });
}

export async function reviewWithFocus(reviews: Reviews, ...args: unknown[]): Promise<void> {
  requireTrust();
  await start(reviews, { target: targetOf(args), agents, focus: await askForFocus() });
}

export async function reviewDeeply(reviews: Reviews, ...args: unknown[]): Promise<void> {
  requireTrust();
  await start(reviews, { target: targetOf(args), agents, deep: true });
}

export async function reviewChanges(reviews: Reviews, repository?: vscode.SourceControl): Promise<void> {
  requireTrust();
  const folder = repository?.rootUri?.fsPath ?? (await pickFolder());
  const of = await pickChanges(reviews.workspace, reviews.host, folder);
  await start(reviews, { target: changesTarget(folder, of), ...(await pickReviewers(reviews.workspace)) });
}

/** The Timeline gives its item and the file whose history it shows. */
export async function reviewCommit(reviews: Reviews, item: { ref: string }, file: vscode.Uri): Promise<void> {
  requireTrust();
  await start(reviews, { target: commitTarget(item.ref, file), agents });
}

export async function reviewAgain(reviews: Reviews, runId: string): Promise<void> {
  const request = reviews.requests.get(runId);
  if (request) await start(reviews, { ...request, incremental: false });
}

async function start(reviews: Reviews, request: ReviewRequest): Promise<void> {
  const { services, workspace, host } = reviews;
  const [engine, prepared] = await Promise.all([
    services.engine(),
    prepareReview(readConfig(workspace), host, { incremental: true, diagnostics, ...request }),
  ]);
  for (const warning of prepared.warnings) showWithSteps('warning', warning, []);
  if (request.deep && prepared.estimate.runs > 0) await confirmCost(prepared);
  const runId = await engine.send(prepared.command);
  const ended = reviews.add(engine, runId, request, prepared);

  // A single file is opened now, while the user expects it, and not when its findings arrive.
  const [only, ...more] = reviews.findings.get(runId)?.files ?? [];
  const single = only && more.length === 0 && existsSync(only.path) ? editorFor(uriOf(only.path)) : undefined;
  const [editor] = await Promise.all([single, ended]);
  const worst = worstFinding(reviews, runId)?.thread.range;
  if (worst && editor?.untouched()) editor.reveal(worst);
}

async function confirmCost({ command, estimate: { runs, costUsd } }: Review): Promise<void> {
  const detail = [
    costUsd === null
      ? vscode.l10n.t('It takes {0} runs. The price of the model is unknown.', runs)
      : vscode.l10n.t('It takes {0} runs, for about {1}.', runs, formatCost(costUsd)),
    vscode.l10n.t('Reading further code costs more, up to the budget.'),
  ].join(' ');
  answered(
    await vscode.window.showInformationMessage(
      withoutLinks(command.title),
      { modal: true, detail },
      vscode.l10n.t('Start'),
    ),
  );
}

/** Their line numbers hold only for the text that the editor has. */
function diagnostics(path: string, text: string): Diagnostic[] {
  const problems = vscode.languages
    .getDiagnostics(uriOf(path))
    .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning);
  if (problems.length === 0 || textNow(path) !== text) return [];
  return problems.map(({ range, message }) => ({ line: range.start.line + 1, message }));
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
