// A user's message to a chat. It passes hooks, and goes to the agents that it mentions, to agents at work, or to the model.

import { mentionedAtWork, type RunSummary } from '../../../protocol/summary.ts';
import { type InputBlock, textOf } from '../../../protocol/wire.ts';
import { fireHooks } from '../../hooks/fire.ts';
import type { Run } from '../state/run.ts';
import type { Delegation } from '../tree/children.ts';
import { announceRoster } from '../tree/roster.ts';
import type { Mentions } from './mentions.ts';

/** Journals a message and hands it on. `to` is as in the `message` command. Throws when a hook refuses it. */
export async function acceptUserMessage(
  run: Run,
  delegation: Delegation,
  content: readonly InputBlock[],
  { agents, task }: Mentions,
  to?: readonly string[],
): Promise<void> {
  const hooks = await fireHooks(run.context, 'UserPromptSubmit', { prompt: textOf(content) });
  const refusal = hooks.halt ?? hooks.block;
  if (refusal !== undefined) throw new Error(`A hook kept your message from the model: ${refusal}`);
  run.signal.throwIfAborted();

  const atWork = mentionedAtWork(run.children);
  const recipients = agents.length > 0 ? [] : (to?.map((id) => run.log.run(id)) ?? atWork);
  const quiet = agents.length > 0 || recipients.length > 0;
  if (!quiet) announceRoster(run);
  const ids = recipients.map(({ id }) => id);
  run.record({ type: 'message', from: 'user', content, quiet, ...(ids.length > 0 && { to: ids }) });
  if (recipients.length > 0) {
    run.addMessage('note', `That message was for ${named(recipients)}, and has been passed on.`, { quiet });
  } else if (!quiet && atWork.length > 0) {
    run.addMessage('note', `The user started ${named(atWork)}, still at work. Reports come as messages.`);
  }
  run.addMessage('hook', hooks.additionalContext.join('\n'), { quiet: true });
  for (const agent of agents) delegation.spawn(run, { agent, task, direct: true, maxTurns: run.maxTurns });
  for (const id of ids) await delegation.message(id, 'user', content);
}

function named(runs: readonly RunSummary[]): string {
  return runs.map(({ agent, id }) => `${agent} (id ${id})`).join(' and ');
}

export async function startSession(run: Run): Promise<void> {
  const hooks = await fireHooks(run.context, 'SessionStart', { source: run.history.task ? 'resume' : 'startup' });
  run.addMessage('hook', hooks.additionalContext.join('\n'), { quiet: true });
}
