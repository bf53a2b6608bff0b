import type { RunSummary } from './summary.ts';
import { type RunTree, runsOf, treeOf } from './tree.ts';

/** The budget of one run, which its descendants share. */
export interface RunBudget extends Pick<RunSummary, 'id' | 'agent' | 'parentId'> {
  readonly budgetUsd: number;
  readonly chargedUsd: number;
}

/** Among a conversation's runs, the budgets that have paused this run or its descendants, or else its tightest. */
export function exhaustedBudgets(runs: readonly RunSummary[], runId: string): RunBudget[] {
  const asked = treeOf(runId, runs);
  if (!asked) return [];
  const isShort = ({ cause }: RunTree): boolean => cause === 'budget';
  // A parent that waits for such a child is paused by the child's budget, not by its own.
  const short = runsOf(asked).filter((run) => isShort(run) && !run.children.some(isShort));
  const left = ({ budgetUsd, chargedUsd }: RunBudget): number => budgetUsd - chargedUsd;
  const budgets = runs.flatMap(({ id, agent, parentId, budgetUsd }) => {
    const tree = budgetUsd === undefined ? undefined : treeOf(id, runs);
    if (!tree || budgetUsd === undefined) return [];
    const family = runsOf(tree);
    const chargedUsd = family.reduce((sum, run) => sum + run.chargedUsd, 0);
    return { budget: { id, agent, parentId, budgetUsd, chargedUsd }, covers: new Set(family.map((run) => run.id)) };
  });
  const tightestFirst = budgets.toSorted((a, b) => left(a.budget) - left(b.budget));
  const found = (short.length > 0 ? short : [asked]).flatMap(
    ({ id }) => tightestFirst.find(({ covers }) => covers.has(id))?.budget ?? [],
  );
  return [...new Set(found)];
}
