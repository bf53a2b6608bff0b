import type { Outcome } from '../../../protocol/events.ts';

/** Thrown to end or pause a run from wherever it is. It is also the reason of a run's abort signal. */
export class Halt extends Error {
  readonly outcome: Outcome;

  constructor(outcome: Outcome) {
    super(outcome.reason ?? outcome.status);
    this.outcome = outcome;
  }
}

export const STOPPED = { status: 'cancelled', reason: 'Stopped.' } as const satisfies Outcome;
