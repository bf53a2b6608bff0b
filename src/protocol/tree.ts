import type { RunSummary } from './summary.ts';
import { addSpend, type Spend } from './usage.ts';

export interface RunTree extends RunSummary {
  readonly children: readonly RunTree[];
  /** The spend of the run and all its descendants. */
  readonly total: Spend;
}

/** Arranges a conversation's runs under the one named, children in the order they started. */
export function treeOf(runId: string, runs: Iterable<RunSummary>): RunTree | undefined {
  const children = new Map<string | undefined, RunSummary[]>();
  let root: RunSummary | undefined;
  for (const run of runs) {
    if (run.id === runId) root = run;
    const siblings = children.get(run.parentId);
    if (siblings) siblings.push(run);
    else children.set(run.parentId, [run]);
  }
  const grow = (run: RunSummary): RunTree => {
    const grown = (children.get(run.id) ?? []).map(grow);
    const own: Spend = { usage: run.usage, costUsd: run.costUsd };
    return { ...run, children: grown, total: grown.reduce((sum, child) => addSpend(sum, child.total), own) };
  };
  return root && grow(root);
}

export function runsOf(tree: RunTree): RunTree[] {
  return [tree, ...tree.children.flatMap(runsOf)];
}
