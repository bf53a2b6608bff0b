import { isAbsolute } from 'node:path';
import { shownPath } from '../core/system/paths.ts';
import { formatCost, formatTokens } from '../protocol/format.ts';
import { changedFilesOf } from '../protocol/summary.ts';
import { type RunTree, runsOf } from '../protocol/tree.ts';
import { totalTokens } from '../protocol/usage.ts';
import { printable, tell, withoutCommands } from './terminal.ts';

/** `costUsd` and `usage` include the run's descendants. */
export function runJson(run: RunTree): Record<string, unknown> {
  const { id, agent, title, status, result, reason, caveat, model, modelSource, findings, output, worktree } = run;
  return {
    id,
    agent,
    title,
    status,
    result,
    reason,
    caveat,
    model,
    modelSource,
    findings,
    output,
    ...run.total,
    ownCostUsd: run.costUsd,
    requests: run.requests,
    startedAt: new Date(run.startedAt).toISOString(),
    worktree: worktree?.changedFiles?.length === 0 ? undefined : worktree,
    sandboxed: run.sandboxed,
    facts: {
      files: changedFilesOf(run).map((path) =>
        isAbsolute(path) ? shownPath(worktree?.path ?? process.cwd(), path) : path,
      ),
      commands: run.facts.commands,
      refused: run.facts.refused,
      hasMore: run.facts.hasMore,
    },
    children: run.children.map(runJson),
  };
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

/** A pipe gets the text exactly as it is, except in GitHub Actions. */
export function printText(text: string): void {
  if (text) process.stdout.write(`${process.stdout.isTTY ? printable(text) : withoutCommands(text)}\n`);
}

/** The result goes to stdout, and how the run went to stderr. */
export function printRun(run: RunTree, options: { readonly json?: boolean }): void {
  if (options.json) printJson(runJson(run));
  else printText(run.result);
  printOutcome(run);
}

export function printRemarks(run: RunTree): void {
  for (const remark of [run.reason, run.caveat]) if (remark) tell(remark);
  for (const { id, worktree } of runsOf(run)) {
    if (worktree?.ownerId === id && worktree.changedFiles?.length) {
      tell(`${id} left changes in a worktree. See them with: deputy worktree diff ${id}`);
    }
  }
}

export function printOutcome(run: RunTree): void {
  printRemarks(run);
  tell(`${run.status} · ${spendLine(run)} · run ${run.id}`);
  if (run.status === 'paused' || run.status === 'partial') {
    // If an agent's own budget ran out, and not the conversation's, the reason names that agent.
    const { id } = runsOf(run).findLast((each) => run.reason?.includes(`(${each.id})`)) ?? run;
    tell(`Go on with: deputy resume ${run.cause === 'budget' ? `${id} --max-budget-usd NEW_TOTAL` : run.id}`);
  }
}

export function spendLine({ total }: RunTree): string {
  return `${formatTokens(totalTokens(total.usage))} tokens · ${formatCost(total.costUsd)}`;
}
