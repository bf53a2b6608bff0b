import { formatTokens } from '../../protocol/format.ts';
import { textOf } from '../../protocol/wire.ts';
import { type Model, ModelError, type Reply } from '../model/provider.ts';
import { canCompact, compact, nearsWindow } from './compaction.ts';
import { Halt } from './halt.ts';
import { type SizedReply, send, settingsFor } from './request.ts';
import type { Run } from './run.ts';

/** A small `max_tokens` keeps reservations small, which leaves room in the budget for parallel runs. */
const FIRST_ROOM = 16_384;

/** The stop reasons of a whole reply. Any other reply is kept out of the history, and none of its calls runs. */
const WHOLE = new Set(['tool_use', 'end_turn', 'stop_sequence', 'pause_turn']);

const failed = (reason: string, result = ''): Halt => new Halt({ status: 'failed', reason, result });

/** Gives the function that gets a run's next whole reply, trying each remedy once for one that is not. */
export function replier(run: Run): () => Promise<Reply> {
  let room = FIRST_ROOM;
  return async () => {
    const model = run.shared.provider.model(run.summary.model);
    let compacted = nearsWindow(run, model);
    let thinkingDropped = false;
    if (compacted) await compact(run, model);

    for (;;) {
      const reply = await request(run, model, room).catch((error: unknown) => {
        if (!(error instanceof ModelError)) throw error;
        if (error.trouble === 'too-long' || (error.trouble === 'stale-thinking' && !thinkingDropped))
          return error.trouble;
        throw error;
      });
      if (reply === 'stale-thinking') {
        thinkingDropped = true;
        run.record({ type: 'thinking_dropped' });
      } else if (reply === 'too-long' || reply.stopReason === 'model_context_window_exceeded') {
        if (compacted || !canCompact(run)) {
          throw failed(
            `The input is too long for ${model.id}. Give it less at once, or pick a model with more context.`,
          );
        }
        compacted = true;
        await compact(run, model);
      } else if (reply.stopReason === 'max_tokens') {
        if (reply.maxTokens < Math.min(room, model.maxOutput)) throw run.shared.budget.exhausted(run.id);
        if (room >= model.maxOutput) {
          const reason = `The reply was cut off at the model's limit of ${formatTokens(reply.maxTokens)} tokens. Ask for less at once.`;
          throw failed(reason, textOf(reply.content));
        }
        room *= 4;
      } else if (reply.stopReason === 'refusal') {
        throw failed(`The model refused${reply.stopDetails ? ` (${reply.stopDetails})` : ''}. Reword the task.`);
      } else if (!WHOLE.has(reply.stopReason)) {
        throw failed(`The model stopped with "${reply.stopReason}", so its reply was not used. Resume to try again.`);
      } else {
        return reply;
      }
    }
  };
}

function request(run: Run, model: Model, room: number): Promise<SizedReply> {
  const { history, shared } = run;
  const { system = [], tools = [] } = history.prepared ?? {};
  const settings = settingsFor(model, room, run.summary.effort, run.scope.agent().cacheTtl);
  return send(run, {
    model,
    request: { ...settings, system, tools },
    promptBound: () => history.mostTokens,
    begin(maxTokens) {
      run.record({ type: 'request', ...settings, maxTokens });
      return history.messages;
    },
    retries: shared.limits.retries,
    onDelta: (kind, text) => shared.emit({ type: 'delta', runId: run.id, kind, text }),
    pay({ content, stopReason }, spend) {
      const kept = stopReason === 'refusal' ? [] : content;
      run.record({
        type: 'reply',
        content: kept,
        stopReason,
        ...spend,
        ...(!WHOLE.has(stopReason) && { discarded: true }),
      });
    },
  });
}
