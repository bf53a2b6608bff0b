import * as vscode from 'vscode';
import type { RunStatus } from '../../protocol/events.ts';
import { isLive } from '../../protocol/summary.ts';
import { type RunTree, runsOf } from '../../protocol/tree.ts';

/** Quick picks and the status bar draw `$(name)` as an icon. */
export function plainLabel(text: string): string {
  return text.replaceAll('$(', '\\$(');
}

export function statusLabel(status: RunStatus): string {
  return {
    queued: vscode.l10n.t('Queued'),
    running: vscode.l10n.t('Running'),
    waiting: vscode.l10n.t('Waiting for you'),
    paused: vscode.l10n.t('Paused'),
    completed: vscode.l10n.t('Completed'),
    partial: vscode.l10n.t('Partial'),
    failed: vscode.l10n.t('Failed'),
    cancelled: vscode.l10n.t('Stopped'),
  }[status];
}

/** A run that has ended may still have children at work in the background. */
export function isBusy(run: RunTree): boolean {
  return runsOf(run).some(({ status }) => isLive(status));
}

/** A row may be collapsed, so it also stands for the runs below it. */
export function shownStatus(run: RunTree): RunStatus {
  if (runsOf(run).some(({ status }) => status === 'waiting')) return 'waiting';
  return !isLive(run.status) && isBusy(run) ? 'running' : run.status;
}

export function isOverBudget({ status, cause }: RunTree): boolean {
  return status === 'paused' && cause === 'budget';
}

export function isResumable(run: RunTree): boolean {
  return !isLive(run.status) && run.status !== 'completed' && !isOverBudget(run) && !run.test;
}

/** Whether file tools changed the user's own files. */
export function hasEdits(run: RunTree): boolean {
  return runsOf(run).some(({ edits, worktreeOf, test }) => edits > 0 && !worktreeOf && !test);
}
