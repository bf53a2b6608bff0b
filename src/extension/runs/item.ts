import * as vscode from 'vscode';
import type { Workspace } from '../../core/system/workspace.ts';
import type { WorktreeRecord, WorktreeStatus } from '../../core/worktrees/index.ts';
import { readRecord, statusOf } from '../../core/worktrees/index.ts';
import type { RunStatus } from '../../protocol/events.ts';
import { formatCost, formatDuration, formatTokens, headline } from '../../protocol/format.ts';
import { isTestable } from '../../protocol/summary.ts';
import type { RunTree } from '../../protocol/tree.ts';
import { totalTokens } from '../../protocol/usage.ts';
import { hasEdits, isBusy, isOverBudget, isResumable, shownStatus, statusLabel } from './labels.ts';

const ICONS: Record<RunStatus, readonly [icon: string, color?: string]> = {
  queued: ['clock'],
  running: ['loading~spin'],
  waiting: ['bell-dot', 'list.warningForeground'],
  paused: ['debug-pause', 'list.warningForeground'],
  completed: ['pass', 'testing.iconPassed'],
  partial: ['warning', 'list.warningForeground'],
  failed: ['error', 'list.errorForeground'],
  cancelled: ['circle-slash'],
};

export function runItem(workspace: Workspace, run: RunTree, isReverted: boolean): vscode.TreeItem {
  const status = shownStatus(run);
  const record = recordOf(workspace, run);
  const worktree = record && statusOf(workspace, record);
  const [icon, color] = ICONS[status];
  const { None, Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  const description = joined(
    run.foreign && !run.parentId && 'Claude Code',
    status !== 'completed' && status !== 'running' && statusLabel(status),
    isReverted && vscode.l10n.t('Reverted'),
    run.worktreeOf === run.id && worktree && worktreeLabel(worktree),
    run.agent !== 'main' && run.agent,
    run.total.costUsd !== 0 && formatCost(run.total.costUsd),
  );
  return {
    // VS Code decides whether a row is open when it first sees its id, so the first child makes it a new row.
    id: run.children.length === 0 ? run.id : `${run.id}/`,
    label: run.title,
    description,
    tooltip: tooltipOf(run, record),
    iconPath: new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined),
    accessibilityInformation: { label: joined(run.title, statusLabel(status), description) },
    collapsibleState: run.children.length === 0 ? None : isBusy(run) ? Expanded : Collapsed,
    contextValue: run.foreign ? 'run' : flagsOf(run, isReverted, record, worktree),
    command: {
      title: vscode.l10n.t('Open'),
      command: run.kind === 'workflow' ? 'deputy.openWorkflowRun' : 'deputy.openTranscript',
      arguments: [run.id],
    },
  };
}

function recordOf(workspace: Workspace, { worktreeOf }: RunTree): WorktreeRecord | undefined {
  try {
    return worktreeOf ? readRecord(workspace, worktreeOf) : undefined;
  } catch {
    // `deputy worktree list` and the log say what is wrong with it.
    return undefined;
  }
}

function worktreeLabel(status: WorktreeStatus): string {
  return {
    'in use': vscode.l10n.t('Worktree'),
    kept: vscode.l10n.t('To review'),
    applied: vscode.l10n.t('Applied'),
    discarded: vscode.l10n.t('Discarded'),
  }[status];
}

/** What the menus' `when` clauses test. */
function flagsOf(run: RunTree, isReverted: boolean, record?: WorktreeRecord, status?: WorktreeStatus): string {
  const flags = {
    run: true,
    conversation: !run.parentId,
    testable: isTestable(run),
    busy: isBusy(run),
    resumable: isResumable(run),
    overBudget: isOverBudget(run),
    edits: hasEdits(run) && !isReverted,
    worktree: status && status !== 'discarded',
    idleWorktree: status === 'kept' || status === 'applied',
    undoable: status !== 'in use' && record?.applies.length,
    discarded: status === 'discarded',
  };
  return Object.entries(flags)
    .flatMap(([name, isSet]) => (isSet ? name : []))
    .join(' ');
}

function tooltipOf(run: RunTree, record: WorktreeRecord | undefined): string {
  const tokens = vscode.l10n.t('{0} tokens', formatTokens(totalTokens(run.total.usage)));
  const lines = [
    run.title,
    joined(run.agent, run.model, new Date(run.startedAt).toLocaleString(vscode.env.language)),
    joined(statusLabel(run.status), formatDuration(run.activeMs), tokens, formatCost(run.total.costUsd)),
    headline(run.reason ?? run.activity ?? run.result, 200),
    record?.branch,
  ];
  return lines.filter(Boolean).join('\n');
}

function joined(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}
