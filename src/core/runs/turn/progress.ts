// Notices a model that gets nowhere. It is told first, and the run stops if that does not help. The budget alone would
// let it go on for a thousand turns, and on a free model for ever.

import { UNREADABLE } from '../../model/clean.ts';
import { sha256 } from '../../system/text.ts';
import { recordOf } from '../../system/values.ts';
import { Halt } from '../state/halt.ts';
import type { Run } from '../state/run.ts';

/** After how many turns the model is told, and after how many the run pauses. */
const SAME_FAILURE = { note: 3, pause: 6 };
/** An agent that polls a job every ten seconds rightly gets the same result for minutes. */
const SAME_RESULT = { note: 5, pause: 60 };
/** With nothing in between, the same search or read is no such wait. */
const SAME_READ = { note: 2, pause: 5 };
const READING = /^(Read|Grep|Glob)$/;
const ANY_FAILURE = { note: 10, pause: 20 };
/** Replies in a row with calls that cannot be read. Each gets the reason as its result. */
const MAX_UNREADABLE = 3;

/** Gives the function to call once a reply's calls have their results. It throws a Halt to stop the run. */
export function progressChecker(run: Run): () => void {
  const repeats = new Map<string, number>();
  let streak = { turn: '', count: 0 };
  let failures = 0;
  let unreadable = 0;
  let { task } = run.history;

  const check = (count: number, limits: typeof SAME_FAILURE, what: string): void => {
    if (count === limits.note) {
      run.addMessage('note', `You ${what} ${count} times. Try something else, or say what stops you.`, { quiet: true });
    }
    if (count < limits.pause) return;
    const reason = `The model ${what} ${count} times. Tell it how to go on, or resume with another model.`;
    throw new Halt({ status: 'paused', cause: 'loop', reason });
  };

  return () => {
    const { calls, results } = run.history;
    unreadable = calls.every(({ input }) => UNREADABLE in recordOf(input)) ? unreadable + 1 : 0;
    if (unreadable >= MAX_UNREADABLE) {
      const reason =
        'The model kept writing tool calls that cannot be read. Resume, or use a model that can call tools.';
      throw new Halt({ status: 'partial', reason });
    }
    // After an edit or a new message, the same call is worth making again.
    if (task !== run.history.task || results.some(({ details }) => details?.kind === 'change')) repeats.clear();
    task = run.history.task;

    const hasFailed = results.every(({ isError }) => isError);
    // Each child's report names its own id, so two are never alike.
    const outcomes = results.map(({ content, delivers }) => (delivers ? '' : content));
    const turn = sha256(JSON.stringify([calls.map(({ name, input }) => [name, input]), outcomes]));
    const count = (repeats.get(turn) ?? 0) + 1;
    repeats.set(turn, count);
    failures = hasFailed ? failures + 1 : 0;
    const names = [...new Set(calls.map(({ name }) => name))].join(' and ');
    const what = `made the same ${names} call with the same result`;
    streak = { turn, count: streak.turn === turn && count > 1 ? streak.count + 1 : 1 };
    const isRereading = streak.count > 1 && calls.every(({ name }) => READING.test(name));
    if (hasFailed) check(count, SAME_FAILURE, what);
    else if (isRereading) check(streak.count, SAME_READ, what);
    else check(count, SAME_RESULT, what);
    check(failures, ANY_FAILURE, 'had every call fail');
  };
}
