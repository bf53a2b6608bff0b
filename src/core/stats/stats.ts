import type { DayStats, Figures, Stats } from '../../protocol/stats.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import { type RunTree, runsOf } from '../../protocol/tree.ts';
import { addSpend, NO_SPEND, promptTokens, type Spend, totalTokens } from '../../protocol/usage.ts';
import { grouped } from '../system/values.ts';

const DAYS = 30;

interface Resolutions {
  readonly agent: string;
  readonly applied: number;
  readonly dismissed: number;
}

/** Each run counts once, under its own agent and with its own spend, so the rows add up to the total. */
export function statsOf(
  conversations: readonly RunTree[],
  verdicts: readonly Resolutions[],
  today = new Date(),
): Stats {
  // A workflow, or a chat that only called agents by name, asked no model itself.
  const runs = conversations
    .flatMap(runsOf)
    .filter((summary) => summary.kind === 'agent' || totalTokens(summary.usage) > 0);
  const byAgent = grouped(runs, (summary) => summary.agent);
  const tallies = new Map(verdicts.map((tally) => [tally.agent, tally]));
  const agents = [...new Set([...byAgent.keys(), ...tallies.keys()])].map((agent) => ({
    agent,
    ...figuresOf(byAgent.get(agent) ?? []),
    findingsApplied: tallies.get(agent)?.applied ?? 0,
    findingsDismissed: tallies.get(agent)?.dismissed ?? 0,
  }));
  return {
    total: figuresOf(runs),
    agents: agents.sort((a, b) => b.knownCostUsd - a.knownCostUsd || b.runs - a.runs),
    days: daysOf(runs, today),
    unreadable: conversations.filter(({ costUsd, eventCount }) => costUsd === null && eventCount === 1).length,
  };
}

function figuresOf(runs: readonly RunSummary[]): Figures {
  const ended = runs.filter(({ status }) => status === 'completed' || status === 'failed' || status === 'partial');
  const completed = ended.filter(({ status }) => status === 'completed').length;
  const spend = runs.reduce<Spend>(addSpend, NO_SPEND);
  return {
    runs: runs.length,
    completed,
    failed: ended.length - completed,
    successRate: share(completed, ended.length),
    medianMs: median(ended.map((summary) => summary.activeMs)),
    ...spend,
    knownCostUsd: runs.reduce((sum, summary) => sum + (summary.costUsd ?? 0), 0),
    cacheShare: share(spend.usage.cacheReadTokens, promptTokens(spend.usage)),
  };
}

function daysOf(runs: readonly RunSummary[], today: Date): DayStats[] {
  const byDay = grouped(runs, (summary) => dayOf(new Date(summary.startedAt)));
  return Array.from({ length: DAYS }, (_, index) => {
    const day = dayOf(new Date(today.getFullYear(), today.getMonth(), today.getDate() - (DAYS - 1 - index)));
    return { day, ...figuresOf(byDay.get(day) ?? []) };
  });
}

function dayOf(date: Date): string {
  return new Date(Date.UTC(date.getFullYear(), date.getMonth(), date.getDate())).toISOString().slice(0, 10);
}

function share(part: number, whole: number): number | null {
  return whole === 0 ? null : part / whole;
}

function median(values: readonly number[]): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}
