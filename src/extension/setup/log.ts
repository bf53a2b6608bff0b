import type * as vscode from 'vscode';
import type { Update } from '../../protocol/commands.ts';
import { formatCost, formatDuration, headline } from '../../protocol/format.ts';

/** Logs how runs start, stumble and end. People attach logs to bug reports, so no task, code or reply goes in. */
export function logUpdate(log: vscode.LogOutputChannel, update: Update): void {
  if (update.type !== 'event') return;
  const { event, summary } = update;
  const run = `${summary.agent} (${summary.id})`;
  if (event.type === 'started') log.info(`${run} started${event.model && ` on ${event.model}`}`);
  if (event.type === 'retry') log.warn(`${run} retries in ${formatDuration(event.delayMs)}: ${event.reason}`);
  if (event.type === 'notice' && event.level === 'warning') log.warn(`${run}: ${headline(event.text, 300)}`);
  if (event.type === 'outcome') {
    const figures = `${formatDuration(summary.activeMs)}${summary.model && `, ${formatCost(summary.costUsd)}`}`;
    const line = `${run} ${event.status} (${figures})${event.reason ? `: ${event.reason}` : ''}`;
    log[event.status === 'failed' ? 'error' : 'info'](line);
  }
}
