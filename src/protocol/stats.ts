// What a project's runs add up to. A figure that cannot be known is null, and never 0.
import { formatCost } from './format.ts';
import type { Spend } from './usage.ts';

export interface Figures extends Spend {
  readonly runs: number;
  readonly completed: number;
  /** Those that failed or ran out of turns. A run that was stopped, is paused or still works is neither. */
  readonly failed: number;
  readonly successRate: number | null;
  /** The working time of the runs that completed or failed. */
  readonly medianMs: number | null;
  /** What the runs with a known price cost, which is all there is to show when `costUsd` is null. */
  readonly knownCostUsd: number;
  /** The part of all input that was read from the prompt cache. */
  readonly cacheShare: number | null;
}

export interface VersionStats extends Figures {
  /** The start of the hash of the agent's definition. Null for runs of Deputy 0.1, which did not record it. */
  readonly version: string | null;
  /** The local date of its first run in the period. */
  readonly firstDay: string;
}

export interface AgentStats extends Figures {
  readonly agent: string;
  /** The newest first, by their first runs. */
  readonly versions: readonly VersionStats[];
  /** These two are counted over all time. */
  readonly findingsApplied: number;
  readonly findingsDismissed: number;
}

export interface DayStats extends Figures {
  /** A local date, as YYYY-MM-DD. */
  readonly day: string;
}

export interface Stats {
  readonly total: Figures;
  /** The dearest first. */
  readonly agents: readonly AgentStats[];
  /** Those of the period, at most the last 30, oldest first. */
  readonly days: readonly DayStats[];
  /** Conversations that are left out because they cannot be read. */
  readonly unreadable: number;
}

/** The periods that the page offers, in days up to and including today. 0 is all time. */
export const PERIODS = [0, 30, 7, 1] as const;

/** What the statistics page is sent. `stats` has an entry for each period. */
export type StatsMessage = { readonly type: 'stats' } & (
  | { readonly stats: readonly Stats[] }
  | { readonly problem: string }
);

export function formatShare(share: number | null): string {
  if (share === null) return '–';
  // Only all is 100%, and only none is 0%.
  const percent = Math.round(share * 100);
  return `${share > 0 && share < 1 ? Math.min(99, Math.max(1, percent)) : percent}%`;
}

/** A sum with an unpriced part is shown as a lower bound. */
export function formatSum({ costUsd, knownCostUsd }: Figures): string {
  return costUsd === null && knownCostUsd >= 0.001 ? `≥ ${formatCost(knownCostUsd)}` : formatCost(costUsd);
}
