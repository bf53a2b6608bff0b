// A reply with several Agent calls streams for many seconds, so each subagent starts as soon as its call has come.
// Until the reply has ended whole, such a subagent only reads. If the reply is not used, the subagent is stopped.

import { setImmediate as nextTurn } from 'node:timers/promises';
import { isLive } from '../../../protocol/summary.ts';
import type { ToolCall } from '../../../protocol/wire.ts';
import { needsNoApproval } from '../../approval/approve.ts';
import { attempt } from '../../system/errors.ts';
import { parseInput } from '../../tools/input.ts';
import type { Run } from '../state/run.ts';
import type { Delegation } from '../tree/children.ts';
import { MAX_UNANNOUNCED } from '../tree/children.ts';
import { spawnOf } from '../tree/tools.ts';
import type { Tools } from './tool-call.ts';
import { isSequential } from './tool-call.ts';

interface StreamingReply {
  readonly tools: Tools;
  agents: number;
  /** Whether a call has come that can change what a later subagent would find. */
  mayChange: boolean;
}

export class EarlyStarts {
  readonly #run: Run;
  readonly #delegation: Delegation;
  #reply: StreamingReply | undefined;

  constructor(run: Run, delegation: Delegation) {
    this.#run = run;
    this.#delegation = delegation;
  }

  /** A request is about to be sent, which may be a further try. */
  open(tools: Tools): void {
    this.drop();
    const { earlyStart, test } = this.#run.summary;
    if (earlyStart !== 'pending' && !test?.routing) this.#reply = { tools, agents: 0, mayChange: false };
  }

  /** The reply has ended, and its calls run in the usual way. */
  close(): void {
    this.#reply = undefined;
  }

  /** Stops the subagents that no call has adopted. */
  drop(): void {
    this.close();
    const { children, log } = this.#run;
    for (const { id } of children.filter(({ earlyStart }) => earlyStart === 'pending')) {
      const text = 'It started while its Agent call was streaming, and that call did not take it up.';
      log.recordTogether(id, [
        { type: 'early_start', state: 'dropped' },
        { type: 'notice', level: 'info', text },
      ]);
      this.#delegation.stop(id);
    }
  }

  /** Takes a call of the streaming reply. Whatever keeps it from starting now is met again when it runs. */
  offer(call: ToolCall): void {
    this.#start(call).catch(() => undefined);
  }

  async #start({ id: key, name, input: given }: ToolCall): Promise<void> {
    const [run, reply] = [this.#run, this.#reply];
    if (!reply) return;
    const tool = reply.tools.get(name);
    const input = tool && parseInput(tool.input, given).data;
    const access = tool && input ? attempt(() => tool.access(input, run.context)) : undefined;
    reply.mayChange ||= !access || isSequential(access);
    if (name !== 'Agent' || !tool) return;
    if (++reply.agents > MAX_UNANNOUNCED && run.context.host.interactive) return this.drop();
    if (reply.mayChange) return;
    // The end of the reply may have arrived along with the call.
    await nextTurn();
    const mayStart = this.#reply === reply && (await needsNoApproval(tool, input, run.context));
    if (mayStart && this.#reply === reply)
      this.#delegation.spawn(run, { ...spawnOf(run, input), key, earlyStart: 'pending' });
  }
}

/** Holds a subagent that started early until its parent's call has adopted it. */
export async function untilAdopted(run: Run): Promise<void> {
  const { parentId = '' } = run.summary;
  const isHeld = (): boolean => run.summary.earlyStart === 'pending' && isLive(run.log.run(parentId).status);
  if (isHeld()) await run.waitUntil(() => !isHeld());
  run.signal.throwIfAborted();
}
