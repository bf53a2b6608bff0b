// Plans, starts and awaits a suite in the editor.
import * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import type { Engine } from '../../core/engine.ts';
import {
  attemptsIn,
  type Plan,
  planSuite,
  type Report,
  reportOf,
  type SuiteOptions,
  type TestCase,
} from '../../core/evals/index.ts';
import { formatCost } from '../../protocol/format.ts';
import type { Services } from '../services.ts';
import { editorHost } from '../setup/host.ts';

/** A suite of more attempts than this asks first. */
const MAX_UNANNOUNCED = 30;

export async function planOf(
  services: Services,
  cases: readonly TestCase[],
  options: SuiteOptions = {},
): Promise<Plan> {
  const workspace = await services.workspace();
  return planSuite(readConfig(workspace), await editorHost(workspace, services.context).git(), cases, options);
}

export function budgetText(plan: Plan): string {
  const budget = vscode.workspace.getConfiguration('deputy').get('limits.budgetUsd', 10);
  return vscode.l10n.t('Attempts: {0}. They can cost up to {1} together.', attemptsIn(plan), formatCost(budget));
}

export async function confirmIfLarge(plan: Plan): Promise<void> {
  if (attemptsIn(plan) <= MAX_UNANNOUNCED) return;
  const details = { modal: true, detail: budgetText(plan) };
  const answer = await vscode.window.showInformationMessage(
    vscode.l10n.t('Run these tests?'),
    details,
    vscode.l10n.t('Run'),
  );
  if (!answer) throw new vscode.CancellationError();
}

export function reportNow(engine: Engine, runId: string): Report {
  return reportOf(engine.tree(runId), engine.events(runId));
}

/** Waits until the suite has ended or paused. Cancelling stops it. */
export async function suiteEnd(services: Services, runId: string, token: vscode.CancellationToken): Promise<Report> {
  const engine = await services.engine();
  const stop = (): void => void engine.send({ type: 'stop', runId }).catch(services.showError);
  const listener = token.onCancellationRequested(stop);
  if (token.isCancellationRequested) stop();
  await engine.settled(runId).finally(() => listener.dispose());
  return reportNow(engine, runId);
}

export function transcriptStep(runId: string): vscode.Command {
  return { title: vscode.l10n.t('Open Transcript'), command: 'deputy.openTranscript', arguments: [runId] };
}
