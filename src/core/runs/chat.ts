// What is particular to a main conversation: the user's messages pass hooks, and may call agents directly.
import type { PermissionMode } from '../../protocol/choices.ts';
import type { RunKind } from '../../protocol/events.ts';
import { type InputBlock, textOf } from '../../protocol/wire.ts';
import { messageOf } from '../errors.ts';
import { fireHooks } from '../hooks/fire.ts';
import type { Mentions } from './mentions.ts';
import { announceRoster } from './roster.ts';
import type { Run } from './run.ts';

export function submit(run: Run, content: readonly InputBlock[], mentions: Mentions): void {
  const take = async (): Promise<void> => {
    try {
      await admitMessage(run, content, mentions);
      run.rejection = undefined;
    } catch (error) {
      run.rejection = messageOf(error);
      const text = `${run.rejection}\nYour message was:\n${textOf(content.slice(0, 1))}`;
      run.scope.record({ type: 'notice', level: 'warning', text });
    } finally {
      run.submitting--;
      run.shared.log.wake();
    }
  };
  run.submitting++;
  run.submitted = run.submitted.then(take).catch(() => undefined);
}

async function admitMessage(run: Run, content: readonly InputBlock[], { agents, task }: Mentions): Promise<void> {
  const { scope, shared } = run;
  if (!shared.sessions.has(run.id)) {
    shared.sessions.add(run.id);
    const started = await fireHooks(scope, 'SessionStart', { source: run.history.task ? 'resume' : 'startup' });
    run.say('hook', started.context.join('\n'), { quiet: true });
  }
  const verdict = await fireHooks(scope, 'UserPromptSubmit', { prompt: textOf(content) });
  const refusal = verdict.halt ?? verdict.block;
  if (refusal !== undefined) throw new Error(`A hook kept your message from the model: ${refusal}`);
  run.signal.throwIfAborted();

  if (agents.length === 0) announceRoster(run);
  run.say('user', content, { quiet: agents.length > 0 });
  run.say('hook', verdict.context.join('\n'), { quiet: true });
  for (const agent of agents) run.crew.spawn(run, { agent, task, direct: true, maxTurns: run.maxTurns });
}

/** Permissions hold whatever the model believes; this only spares it calls that would be refused. */
export function modeNote(mode: PermissionMode, kind: RunKind): string {
  return mode === 'plan'
    ? `Plan mode is on: you can only read.${kind === 'chat' ? ' Answer with a plan for the user to approve.' : ''}`
    : `The permission mode is now ${mode}.`;
}
