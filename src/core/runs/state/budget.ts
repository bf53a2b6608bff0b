import { formatCost } from '../../../protocol/format.ts';
import type { RunSummary } from '../../../protocol/summary.ts';
import type { WorstCase } from '../../model/pricing.ts';
import { Halt } from './halt.ts';
import type { ConversationLog } from './log.ts';

/** With less room than this a reply would only be cut off. */
const FEWEST_TOKENS = 1024;

export interface Reservation {
  readonly maxTokens: number;
  readonly usd: number;
  release(): void;
}

/** Keeps a conversation, and each agent with a budget of its own, from ever spending more than it may. */
export class Budget {
  readonly #log: ConversationLog;
  readonly #reservations = new Set<{ readonly usd: number; readonly against: readonly string[] }>();

  constructor(log: ConversationLog) {
    this.#log = log;
  }

  /** Sets a request's worst case aside: in full once siblings have made room, or else with a shorter reply. */
  async reserve(runId: string, cost: WorstCase, wanted: number, signal: AbortSignal): Promise<Reservation> {
    const price = (tokens: number): number => cost.promptUsd + tokens * cost.usdPerOutputToken;
    const ready = (): boolean =>
      this.#capped(runId).every((summary) => {
        const reserved = this.#reserved(summary);
        return reserved === 0 || this.#left(summary) - reserved >= price(wanted);
      });
    // Several waiters wake together, so each checks and reserves in one tick.
    while (!ready()) await this.#log.until(ready, signal);

    const room = this.left(runId) - cost.promptUsd;
    const maxTokens = room >= wanted * cost.usdPerOutputToken ? wanted : Math.floor(room / cost.usdPerOutputToken);
    if (maxTokens < Math.min(wanted, FEWEST_TOKENS)) throw this.exhausted(runId);
    return this.hold(runId, price(maxTokens), maxTokens);
  }

  /** Sets an amount aside whatever is left, as for a request that was sent before a resume. */
  hold(runId: string, usd: number, maxTokens: number): Reservation {
    const reservation = { usd, against: this.#capped(runId).map((summary) => summary.id) };
    this.#reservations.add(reservation);
    const release = (): void => {
      this.#reservations.delete(reservation);
      this.#log.wake();
    };
    return { maxTokens, usd, release };
  }

  left(runId: string): number {
    return Math.max(0, this.#left(this.tightest(runId)));
  }

  /** Of the run and its ancestors, the one with the least budget left. */
  tightest(runId: string): RunSummary {
    return this.#log.lineage(runId).reduce((a, b) => (this.#left(a) < this.#left(b) ? a : b));
  }

  exhausted(runId: string): Halt {
    const summary = this.tightest(runId);
    const [limit, used] = [summary.budgetUsd ?? 0, this.#log.treeCharge(summary.id)];
    const isEstimate = this.#log.family(summary.id).some(({ costUsd }) => costUsd === null);
    const how = isEstimate ? 'counted, at an assumed rate for a model with no price in models.json' : 'spent';
    const figures = `${formatCost(used)} of ${formatCost(limit)} ${how}`;
    const whose = summary.parentId === undefined ? 'The budget' : `The budget of ${summary.agent} (${summary.id})`;
    const reason = `${whose} does not cover another request (${figures}). Extend it to go on.`;
    return new Halt({ status: 'paused', cause: 'budget', reason });
  }

  #capped(runId: string): RunSummary[] {
    return this.#log.lineage(runId).filter((summary) => summary.budgetUsd !== undefined);
  }

  #left(summary: RunSummary): number {
    return (summary.budgetUsd ?? Number.POSITIVE_INFINITY) - this.#log.treeCharge(summary.id);
  }

  #reserved(summary: RunSummary): number {
    let usd = 0;
    for (const reservation of this.#reservations) if (reservation.against.includes(summary.id)) usd += reservation.usd;
    return usd;
  }
}
