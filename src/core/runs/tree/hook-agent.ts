import { isLive } from '../../../protocol/summary.ts';
import { HOOK_AGENT } from '../../config/agents/built-in/index.ts';
import type { HookTask } from '../../context/run-context.ts';
import { UserError } from '../../system/errors.ts';
import type { Run } from '../state/run.ts';
import type { Delegation } from './children.ts';

const VERDICT = {
  type: 'object',
  properties: { ok: { type: 'boolean' }, reason: { type: 'string' } },
  required: ['ok'],
};

/** Runs the subagent of a hook of the type `agent`, and gives its verdict. Throws a UserError when it gives none. */
export async function runHookAgent(
  run: Run | undefined,
  delegation: Delegation,
  { timeoutMs, ...task }: HookTask,
): Promise<unknown> {
  if (run?.phase !== 'open') throw new UserError('An agent cannot start once the run has ended.');
  const id = delegation.spawn(run, { ...task, agent: HOOK_AGENT.name, report: { kind: 'json', schema: VERDICT } });
  let isLate = false;
  const timer = setTimeout(() => {
    isLate = true;
    delegation.stop(id);
  }, timeoutMs);
  await run.waitUntil(() => !isLive(run.log.run(id).status)).finally(() => clearTimeout(timer));
  const { status, output, reason } = run.log.run(id);
  if (status === 'completed') return output;
  // Nothing would wait for it after a resume, since the hook then runs anew.
  if (status === 'paused') delegation.stop(id);
  throw new UserError(isLate ? `It timed out after ${timeoutMs / 1000} s.` : (reason ?? 'Its agent did not finish.'));
}
