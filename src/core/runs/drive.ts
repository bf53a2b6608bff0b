import type { Outcome } from '../../protocol/events.ts';
import { messageOf } from '../errors.ts';
import { ModelError } from '../model/provider.ts';
import { closeCalls } from './calls.ts';
import { modeNote } from './chat.ts';
import { concluder } from './conclude.ts';
import { conduct } from './conducted.ts';
import { Halt } from './halt.ts';
import { takeTurns } from './loop.ts';
import { moveIntoWorktree, prepare } from './prepare.ts';
import type { Run } from './run.ts';

/** Takes a run from its queue to its outcome, and ends all that it began. It never throws. */
export async function drive(run: Run): Promise<Outcome> {
  const outcome = await work(run).catch((error: unknown) => outcomeOf(run.signal.aborted ? run.signal.reason : error));
  run.closing = true;
  // After a success nothing is pending but asynchronous hooks, which may finish.
  if (outcome.status !== 'completed') run.halt(outcome);
  try {
    await run.submitted;
    await run.cleanUp();
    if (outcome.status !== 'paused') closeCalls(run, 'the run ended first.');
  } catch {
    // The journal cannot be written. Open calls are closed when the run resumes.
  }
  run.shared.slots.give(run.id);
  return outcome;
}

async function work(run: Run): Promise<Outcome> {
  await run.takeSlot('last');
  run.record({ type: 'status', status: 'running' });
  const { kind } = run.summary;
  if (kind !== 'chat' && kind !== 'agent') return conduct(run, kind);

  await moveIntoWorktree(run);
  await run.submitted;
  const conclude = concluder(run);
  // A message that only calls agents needs neither tools nor a system prompt.
  while (!run.history.isDue) {
    const outcome = await conclude();
    if (outcome) return outcome;
  }
  if (!run.history.prepared && run.scope.mode() === 'plan') run.say('note', modeNote('plan', kind), { quiet: true });
  return takeTurns(run, await prepare(run), conclude);
}

function outcomeOf(error: unknown): Outcome {
  if (error instanceof Halt) return error.outcome;
  const setup = error instanceof ModelError && error.trouble === 'setup';
  return { status: 'failed', reason: messageOf(error), cause: setup ? 'setup' : undefined };
}
