import * as vscode from 'vscode';
import type { Engine } from '../../core/engine.ts';
import { exhaustedBudgets, type RunBudget } from '../../protocol/budget.ts';
import { formatCost } from '../../protocol/format.ts';
import { conversationOf } from '../../protocol/summary.ts';
import { type RunTree, runsOf } from '../../protocol/tree.ts';
import { withoutLinks } from '../setup/next-step.ts';
import { chooseRun } from './choose.ts';
import { isBusy, isOverBudget, isResumable } from './labels.ts';

const MAX_NAMED = 3;
const LEAST_OFFER_USD = 0.1;

const isConversation = (run: RunTree): boolean => run.parentId === undefined;

export async function stopRun(engine: Engine, runId: string | undefined): Promise<void> {
  await engine.send({ type: 'stop', runId: runId ?? (await chooseRun(engine, runId, isBusy)).id });
}

export async function resumeRun(engine: Engine, runId: string | undefined): Promise<void> {
  const run = await chooseRun(engine, runId, (each) => isResumable(each) || isOverBudget(each));
  if (isOverBudget(run)) await extendBudget(engine, run.id);
  else await engine.send({ type: 'resume', runId: run.id });
}

export async function extendBudget(engine: Engine, runId: string | undefined): Promise<void> {
  const run = await chooseRun(engine, runId, isOverBudget);
  const budgets = exhaustedBudgets(runsOf(engine.tree(conversationOf(run.id))), run.id);
  const amount = await vscode.window.showInputBox({
    title: vscode.l10n.t('Extend Budget'),
    prompt: withoutLinks(
      [
        ...budgets.slice(0, MAX_NAMED).map(describeBudget),
        budgets.length > 1
          ? vscode.l10n.t('US dollars to add to each of {0} budgets.', budgets.length)
          : vscode.l10n.t('US dollars to add.'),
      ].join(' '),
    ),
    // Enter doubles the smallest of them.
    value: Math.max(LEAST_OFFER_USD, Math.min(...budgets.map(({ budgetUsd }) => budgetUsd))).toFixed(2),
    validateInput: (text) => (dollarsOf(text) > 0 ? undefined : vscode.l10n.t('Give an amount above 0, such as 2.50.')),
  });
  if (amount) await engine.send({ type: 'extendBudget', runId: run.id, addUsd: dollarsOf(amount) });
}

function describeBudget({ agent, parentId, chargedUsd, budgetUsd }: RunBudget): string {
  const [used, limit] = [formatCost(chargedUsd), formatCost(budgetUsd)];
  return parentId
    ? vscode.l10n.t('{0} has used {1} of its own {2}.', agent, used, limit)
    : vscode.l10n.t('The conversation has used {0} of {1}.', used, limit);
}

function dollarsOf(text: string): number {
  return Number(/^\s*\$?\s*(\d+\.?\d*|\.\d+)\s*$/.exec(text)?.[1]);
}

export async function renameRun(engine: Engine, runId: string | undefined): Promise<void> {
  const run = await chooseRun(engine, runId, isConversation);
  const title = (await vscode.window.showInputBox({ prompt: vscode.l10n.t('New title'), value: run.title }))?.trim();
  if (title) await engine.send({ type: 'configure', runId: run.id, title });
}

export async function deleteRun(engine: Engine, runId: string | undefined): Promise<void> {
  const run = await chooseRun(engine, runId && conversationOf(runId), isConversation);
  const lost = vscode.l10n.t('Its transcripts are deleted for good, and its edits can no longer be reverted.');
  const kept = vscode.l10n.t('Its worktrees stay. Find them with Deputy: Review Changes.');
  const detail = runsOf(run).some(({ worktree }) => worktree?.changedFiles?.length) ? `${lost} ${kept}` : lost;
  const question = withoutLinks(vscode.l10n.t('Delete "{0}"?', run.title));
  if (await vscode.window.showWarningMessage(question, { modal: true, detail }, vscode.l10n.t('Delete'))) {
    await engine.send({ type: 'delete', runId: run.id });
  }
}
