import * as vscode from 'vscode';
import type { Engine } from '../../core/engine.ts';
import { attempt } from '../../core/system/errors.ts';
import type { Update } from '../../protocol/commands.ts';
import { formatCost } from '../../protocol/format.ts';
import { conversationOf, isLive, type RunSummary } from '../../protocol/summary.ts';
import { addSpend, NO_SPEND } from '../../protocol/usage.ts';
import type { Services } from '../services.ts';
import { repeat, throttled } from './timing.ts';

const REDRAW_MS = 250;
const POLL_MS = 5000;

/** Shows how many agents are at work in this window, and what its runs have cost. Gives the function that feeds it. */
export function statusBarItem({ context }: Services, engine: Engine): (update: Update) => void {
  const item = vscode.window.createStatusBarItem('deputy.runs', vscode.StatusBarAlignment.Right);
  item.name = vscode.l10n.t('Deputy Runs');
  context.subscriptions.push(item);
  const runs = new Map<string, RunSummary>();
  const redraw = throttled(REDRAW_MS, () => draw(item, [...runs.values()]));
  // Another process can resume a paused run.
  const dispose = repeat(POLL_MS, () => {
    for (const { id, status } of runs.values()) {
      if (status !== 'paused' || attempt(() => engine.tree(id).status) === 'paused') continue;
      runs.delete(id);
      redraw();
    }
  });
  context.subscriptions.push({ dispose });
  return (update) => {
    if (update.type === 'event' && (isLive(update.summary.status) || runs.has(update.summary.id))) {
      runs.set(update.summary.id, update.summary);
    } else if (update.type === 'deleted') {
      for (const id of runs.keys()) if (conversationOf(id) === update.runId) runs.delete(id);
    }
    redraw();
  };
}

function draw(item: vscode.StatusBarItem, runs: readonly RunSummary[]): void {
  if (runs.length === 0) return item.hide();
  const live = runs.filter(({ status }) => isLive(status));
  // A conversation that waits for three agents counts as three, not four.
  const parents = new Set(live.map(({ parentId }) => parentId));
  const running = live.filter(
    ({ id, parentId, status }) => status === 'running' && (parentId || !parents.has(id)),
  ).length;
  const count = (status: RunSummary['status']): number => live.filter((run) => run.status === status).length;
  const [queued, waiting] = [count('queued'), count('waiting')];
  const stalled = runs.filter(({ status }) => status === 'paused');
  const paused = stalled.filter(({ id }) => !stalled.some(({ parentId }) => parentId === id)).length;
  const asking = live.find(({ status }) => status === 'waiting');
  const cost = formatCost(runs.reduce(addSpend, NO_SPEND).costUsd);
  const words = [
    ...(running > 0 ? [vscode.l10n.t('{0} running', running)] : []),
    ...(queued > 0 ? [vscode.l10n.t('{0} queued', queued)] : []),
    ...(waiting > 0 ? [vscode.l10n.t('{0} waiting', waiting)] : []),
    ...(paused > 0 ? [vscode.l10n.t('{0} paused', paused)] : []),
    cost,
  ].join(' · ');
  const restIcon = paused > 0 ? 'debug-pause' : 'hubot';
  item.text = `$(${asking ? 'bell-dot' : live.length > 0 ? 'loading~spin' : restIcon}) ${words}`;
  item.tooltip = vscode.l10n.t('Deputy: the runs of this window, and what they have cost');
  item.accessibilityInformation = { label: `Deputy: ${words}` };
  item.backgroundColor = waiting > 0 ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
  item.command = asking ? { title: words, command: 'deputy.openChat', arguments: [asking.id] } : 'deputy.runs.focus';
  item.show();
}
