import type { DayStats, Figures, Stats, VersionStats } from '../../protocol/stats.ts';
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

/**
 * Each run counts once, under its own agent and with its own spend, so the rows add up to the total. `period` is a
 * number of days, of which today is the last. 0 is all time.
 */
export function statsOf(
  conversations: readonly RunTree[],
  verdicts: readonly Resolutions[],
  today = new Date(),
  period = 0,
): Stats {
  const start = period > 0 ? daysBefore(today, period - 1).getTime() : 0;
  // A workflow, or a chat that only called agents by name, asked no model itself.
  const runs = conversations
    .flatMap(runsOf)
    .filter((summary) => summary.kind === 'agent' || totalTokens(summary.usage) > 0)
    .filter(({ startedAt }) => startedAt >= start);
  const byAgent = grouped(runs, (summary) => summary.agent);
  const tallies = new Map(verdicts.map((tally) => [tally.agent, tally]));
  const agents = [...new Set([...byAgent.keys(), ...(period > 0 ? [] : tallies.keys())])].map((agent) => ({
    agent,
    ...figuresOf(byAgent.get(agent) ?? []),
    versions: versionsOf(byAgent.get(agent) ?? []),
    findingsApplied: tallies.get(agent)?.applied ?? 0,
    findingsDismissed: tallies.get(agent)?.dismissed ?? 0,
  }));
  return {
    total: figuresOf(runs),
    agents: agents.sort((a, b) => b.knownCostUsd - a.knownCostUsd || b.runs - a.runs),
    days: daysOf(runs, today, Math.min(period || DAYS, DAYS)),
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

function versionsOf(runs: readonly RunSummary[]): VersionStats[] {
  const oldestFirst = runs.toSorted((a, b) => a.startedAt - b.startedAt);
  return [...grouped(oldestFirst, ({ agentVersion = '' }) => agentVersion)].reverse().map(([version, own]) => ({
    version: version || null,
    firstDay: dayOf(new Date(own[0]?.startedAt ?? 0)),
    ...figuresOf(own),
  }));
}

function daysBefore(today: Date, count: number): Date {
  return new Date(today.getFullYear(), today.getMonth(), today.getDate() - count);
}

function daysOf(runs: readonly RunSummary[], today: Date, length: number): DayStats[] {
  const byDay = grouped(runs, (summary) => dayOf(new Date(summary.startedAt)));
  return Array.from({ length }, (_, index) => {
    const day = dayOf(daysBefore(today, length - 1 - index));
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
