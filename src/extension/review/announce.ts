import * as vscode from 'vscode';
import type { Result, Skipped } from '../../core/review/index.ts';
import { skippedText } from '../../core/review/index.ts';
import { formatCost } from '../../protocol/format.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { setUpModelStep, showLogStep, showWithSteps } from '../setup/next-step.ts';

/** Says how a review ended. It says "no findings" only when every reviewer has reported none. */
export async function announce(
  log: vscode.LogOutputChannel,
  tree: RunTree,
  { findings, answers, gaps }: Result,
  skipped: readonly Skipped[],
): Promise<void> {
  const step = (title: string, command: string): vscode.Command => ({ title, command, arguments: [tree.id] });
  const transcript = step(vscode.l10n.t('Open Transcript'), 'deputy.openTranscript');
  const show = findings.length > 0 ? [step(vscode.l10n.t('Show Findings'), 'deputy.review.showFindings')] : [];
  const count = findings.length === 1 ? vscode.l10n.t('1 finding') : vscode.l10n.t('{0} findings', findings.length);

  if (tree.status === 'cancelled') {
    showWithSteps('info', vscode.l10n.t('{0}: stopped before its end.', tree.title), show);
  } else if (gaps.length > 0) {
    const resume =
      tree.status === 'paused' && tree.cause !== 'budget' ? [step(vscode.l10n.t('Resume'), 'deputy.resumeRun')] : [];
    const next = tree.cause === 'setup' ? [setUpModelStep()] : resume;
    const message = vscode.l10n.t('{0}: not finished. {1}', tree.title, gaps.join(' '));
    showWithSteps(tree.status === 'failed' ? 'error' : 'warning', message, [...next, ...show, transcript]);
  } else if (findings.length > 0 || answers.length === 0) {
    const found = findings.length > 0 ? count : vscode.l10n.t('no findings');
    showWithSteps('info', `${tree.title}: ${found} (${formatCost(tree.total.costUsd)}).`, [...show, transcript]);
  }

  if (tree.status !== 'cancelled') announceSkipped(log, skipped);
  const [answer, ...more] = answers;
  if (answer) await vscode.commands.executeCommand('deputy.openTranscript', more.length > 0 ? tree.id : answer.id);
}

function announceSkipped(log: vscode.LogOutputChannel, skipped: readonly Skipped[]): void {
  const [first] = skipped;
  if (!first) return;
  for (const file of skipped) log.warn(`Not reviewed: ${skippedText(file)}`);
  if (skipped.length === 1) showWithSteps('warning', vscode.l10n.t('Not reviewed: {0}', skippedText(first)), []);
  else
    showWithSteps(
      'warning',
      vscode.l10n.t('{0} files were not reviewed. The log says which and why.', skipped.length),
      [showLogStep()],
    );
}
