import { randomUUID } from 'node:crypto';
import type { Outcome } from '../../protocol/events.ts';
import type { ConductedKind } from '../../protocol/launch.ts';
import { hasEnded } from '../../protocol/summary.ts';
import { sha256 } from '../workspace.ts';
import { perform } from './calls.ts';
import { previewFanOut, waitFor } from './children.ts';
import type { Conduct } from './conduct.ts';
import { Halt } from './halt.ts';
import { enterPlace } from './prepare.ts';
import type { Run } from './run.ts';

/** Lets a review's or workflow's code lead a run. */
export async function conduct(run: Run, kind: ConductedKind): Promise<Outcome> {
  const conductor = await run.shared.conductors[kind]();
  try {
    return await conductor(run.history.plan, conductOf(run));
  } finally {
    await run.rest(() => !run.hasLiveChildren);
  }
}

function conductOf(run: Run): Conduct {
  const children = new Map(run.children.map((child) => [child.key, child.id]));
  const retriable = new Set(
    run.children.filter(({ status }) => hasEnded(status) && status !== 'completed').map(({ id }) => id),
  );
  let userModel: string | undefined;
  return {
    run: run.scope,

    async launch(key, launch, options) {
      run.signal.throwIfAborted();
      const id = children.get(key) ?? run.crew.spawn(run, { ...launch, key, userModel, maxTurns: run.maxTurns });
      children.set(key, id);
      if (options?.retry && retriable.delete(id)) run.crew.resume(id);
      return waitFor(run, id);
    },

    once: (key, work) => run.once(key, work),

    async shell(command, { worktreeOf, timeoutMs } = {}) {
      const { bash } = await import('../tools/bash.ts');
      const place = worktreeOf === undefined ? undefined : await enterPlace(run, worktreeOf);
      try {
        const scope = place ? { ...run.scope, cwd: place.cwd, worktree: place.worktree } : run.scope;
        const call = { id: randomUUID(), input: bash.input.parse({ command, timeout: timeoutMs }) };
        const { result, halt } = await perform(run, scope, bash, call);
        run.signal.throwIfAborted();
        if (halt !== undefined) throw new Halt({ status: 'cancelled', reason: `A hook ended the run: ${halt}` });
        return result;
      } finally {
        await place?.leave();
      }
    },

    async preview(launches) {
      const answer = await previewFanOut(run, sha256(JSON.stringify(launches)), launches);
      userModel = answer.model ?? userModel;
      return answer.proceed;
    },
  };
}
