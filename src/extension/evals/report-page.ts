// A suite's report as a page. It is made from the run's journal, so it is still there after a reload.
import * as vscode from 'vscode';
import { reportPage } from '../../core/evals/index.ts';
import type { Services } from '../services.ts';
import { REPORT_SCHEME } from './names.ts';
import { reportNow } from './suite.ts';

export async function showReport(runId: string): Promise<void> {
  const uri = vscode.Uri.from({ scheme: REPORT_SCHEME, path: `/${vscode.l10n.t('Comparison')}.md`, query: runId });
  await vscode.commands.executeCommand('markdown.showPreviewToSide', uri);
}

export async function reportPageText(services: Services, { query: runId }: vscode.Uri): Promise<string> {
  const engine = await services.engine();
  return reportPage(engine.workspace.root, reportNow(engine, runId));
}
