// The turn loop. It decides each step from the run's history alone, so it goes on from wherever a pause left off.
import type { Outcome } from '../../protocol/events.ts';
import { callsOf } from '../../protocol/wire.ts';
import type { Tool } from '../tools/tool.ts';
import { answerCalls, closeCalls } from './calls.ts';
import { replier } from './reply.ts';
import type { Run } from './run.ts';

/** How often in a row the model may stop with its turn unfinished and no call to run. */
const MOST_STALLS = 5;

/** `conclude` is asked whenever the model has nothing to answer. It gives the outcome, or leaves more to answer. */
export async function takeTurns(
  run: Run,
  tools: ReadonlyMap<string, Tool>,
  conclude: () => Promise<Outcome | undefined>,
): Promise<Outcome> {
  const nextReply = replier(run);
  let turns = 0;
  let stalls = 0;
  for (;;) {
    await answerCalls(run, tools);
    if (!run.history.isDue) {
      const outcome = await conclude();
      if (outcome) return outcome;
      continue;
    }
    if (turns >= (run.maxTurns ?? run.scope.agent().maxTurns ?? Number.POSITIVE_INFINITY)) {
      const reason = `It reached its limit of ${turns} ${turns === 1 ? 'turn' : 'turns'}. Resume it to go on.`;
      return { ...run.history.product, status: 'partial', reason };
    }
    if (stalls > MOST_STALLS) {
      return { status: 'failed', reason: 'The model kept stopping in the middle of its turn. Resume to try again.' };
    }

    await run.takeSlot('first');
    const { stopReason, content } = await nextReply();
    turns++;
    const strayCalls = stopReason !== 'tool_use' && callsOf(content).length > 0;
    if (strayCalls) closeCalls(run, `the reply ended with ${stopReason} and not tool_use.`);
    stalls = strayCalls || stopReason === 'pause_turn' ? stalls + 1 : 0;
  }
}
