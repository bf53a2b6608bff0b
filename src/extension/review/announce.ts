import * as vscode from 'vscode';
import type { Result, Review, Skipped } from '../../core/review/index.ts';
import { skippedText } from '../../core/review/index.ts';
import { formatCost, headline } from '../../protocol/format.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { setUpModelStep, showLogStep, showWithSteps } from '../setup/next-step.ts';

/** Says how a review ended. It says "no findings" only when every reviewer has reported none. */
export function announce(
  log: vscode.LogOutputChannel,
  tree: RunTree,
  { findings, gaps, unchecked }: Result,
  skipped: readonly Skipped[],
  prepared: Review | undefined,
): void {
  const step = (title: string, command: string): vscode.Command => ({ title, command, arguments: [tree.id] });
  const transcript = step(vscode.l10n.t('Open Transcript'), 'deputy.openTranscript');
  const show = findings.length > 0 ? [step(vscode.l10n.t('Show Findings'), 'deputy.review.showFindings')] : [];

  if (tree.status === 'cancelled') {
    showWithSteps('info', vscode.l10n.t('{0}: stopped before its end.', tree.title), show);
    return;
  }
  if (gaps.length > 0) {
    // A resume repeats only the parts that gave no verdict. A run that completed was rejected by a hook.
    const retry = step(
      tree.status === 'paused' ? vscode.l10n.t('Resume') : vscode.l10n.t('Retry'),
      tree.status === 'completed' ? 'deputy.review.again' : 'deputy.resumeRun',
    );
    const canRetry = tree.cause !== 'budget' && (tree.status !== 'completed' || prepared);
    const next = [...(tree.cause === 'setup' ? [setUpModelStep()] : []), ...(canRetry ? [retry] : [])];
    const message = vscode.l10n.t('{0}: no verdict. {1}', tree.title, gaps.join(' '));
    showWithSteps(tree.status === 'failed' ? 'error' : 'warning', message, [...next, ...show, transcript]);
  } else {
    const count = findings.length === 1 ? vscode.l10n.t('1 finding') : vscode.l10n.t('{0} findings', findings.length);
    const { unchanged = [], excerpts = [] } = prepared ?? {};
    const message = [
      `${tree.title}: ${findings.length > 0 ? count : vscode.l10n.t('no findings')} (${formatCost(tree.total.costUsd)}).`,
      unchanged.length > 0 &&
        (unchanged.length === excerpts.length
          ? vscode.l10n.t('Nothing has changed since the last review, so this is its result.')
          : vscode.l10n.t(
              'Unchanged since the last review, and not read again: {0} of {1} files.',
              unchanged.length,
              excerpts.length,
            )),
      unchecked && vscode.l10n.t('Not checked: {0}', headline(unchecked.replace(/\s+/g, ' '), 300)),
    ];
    const again = unchanged.length > 0 ? [step(vscode.l10n.t('Review All Again'), 'deputy.review.again')] : [];
    showWithSteps(unchecked ? 'warning' : 'info', message.filter(Boolean).join(' '), [...show, ...again, transcript]);
  }
  announceSkipped(log, skipped);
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
