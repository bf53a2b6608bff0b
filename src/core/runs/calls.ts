import * as z from 'zod';
import type { ToolResult } from '../../protocol/events.ts';
import type { ToolCall } from '../../protocol/wire.ts';
import { messageOf } from '../errors.ts';
import { admit, afterCall, permit } from '../guard/guard.ts';
import { visibility } from '../permissions/visibility.ts';
import type { RunScope } from '../scope.ts';
import type { Access, Tool, ToolContext } from '../tools/tool.ts';
import { Halt } from './halt.ts';
import type { Run } from './run.ts';

/** Calls that can change something run alone, in the order given. The others run together. */
const ALONE = new Set<Access['kind']>(['write', 'shell', 'mcp']);

const failure = (content: string): ToolResult => ({ content, isError: true });
const INTERRUPTED = failure('Interrupted before its result came. It may have had part or all of its effect: check.');

/** Gives each open call of the last reply its result. */
export async function answerCalls(run: Run, tools: ReadonlyMap<string, Tool>): Promise<void> {
  let together: Promise<void>[] = [];
  for (const call of run.history.openCalls) {
    const { access, answer } = planCall(run, tools, call);
    const alone = ALONE.has(access.kind);
    if (alone) await allSettled(together);
    together = alone ? [] : together;
    if (alone) await answer();
    else together.push(answer());
  }
  await allSettled(together);
}

/** Answers the calls that will never run, since the API takes no history with an unanswered call. */
export function closeCalls(run: Run, why: string): void {
  for (const { id: callId } of run.history.openCalls) {
    const result = run.history.startedCalls.has(callId) ? INTERRUPTED : failure(`Not run: ${why}`);
    run.record({ type: 'tool_result', callId, ...result });
  }
}

/** Lets every call finish and record its result before one call's halt ends the run. */
async function allSettled(answers: readonly Promise<void>[]): Promise<void> {
  const halted = (await Promise.allSettled(answers)).find((answer) => answer.status === 'rejected');
  if (halted) throw halted.reason;
}

function planCall(
  run: Run,
  tools: ReadonlyMap<string, Tool>,
  call: ToolCall,
): { readonly access: Access; readonly answer: () => Promise<void> } {
  const record = (result: ToolResult): void => run.record({ type: 'tool_result', callId: call.id, ...result });
  const refuse = (result: ToolResult): ReturnType<typeof planCall> => ({
    access: { kind: 'none' },
    answer: async () => record(result),
  });
  const tool = tools.get(call.name);
  const begun = run.history.startedCalls.has(call.id);
  if (begun && !tool?.rejoins) return refuse(INTERRUPTED);
  if (!tool)
    return refuse(failure(`You have no tool ${call.name}. Yours are: ${[...tools.keys()].join(', ') || 'none'}.`));
  const input = tool.input.safeParse(call.input);
  if (!input.success) return refuse(failure(`Invalid input for ${tool.name}:\n${z.prettifyError(input.error)}`));

  const answer = async (): Promise<void> => {
    const { result, halt } = await perform(run, run.scope, tool, { ...call, input: input.data });
    record(result);
    if (halt !== undefined) throw new Halt({ status: 'cancelled', reason: `A hook ended the run: ${halt}` });
  };
  try {
    return { access: tool.access(input.data, run.scope.cwd), answer };
  } catch (error) {
    return refuse(failure(messageOf(error)));
  }
}

/** Runs one valid call behind the guard. A tool's own fault is a result; the guard's is not, so nothing slips by. */
export async function perform(
  run: Run,
  scope: RunScope,
  tool: Tool,
  { id: callId, input: asked }: Pick<ToolCall, 'id' | 'input'>,
): Promise<{ readonly result: ToolResult; readonly halt?: string }> {
  const context: ToolContext = {
    run: scope,
    callId,
    seen: run.history.seen,
    output: (text) =>
      run.shared.emit({ type: 'output', runId: run.id, callId, text: run.shared.provider.conceal?.(text) ?? text }),
    permit: (access) => permit(tool, access, call),
    visibility: () => visibility(scope.workspace, scope.agent(), scope.cwd),
  };
  const call = { run: scope, callId, preview: async (input: unknown) => tool.preview?.(input, context) };

  run.signal.throwIfAborted();
  const begun = run.history.startedCalls.has(callId);
  const admission = begun ? { input: asked } : await admit(tool, asked, call);
  run.signal.throwIfAborted();
  if ('refusal' in admission) return { result: failure(admission.refusal), halt: admission.halt };
  if (!begun) run.record({ type: 'tool_started', callId });
  const result = await tool.run(admission.input, context).catch((error: unknown) => {
    run.signal.throwIfAborted();
    if (error instanceof Halt) throw error;
    return failure(messageOf(error));
  });
  // The tool has had its effect, so its result is kept whatever happens to the hooks after it.
  if (run.signal.aborted) return { result };
  return afterCall(tool, admission.input, result, call).catch((error: unknown) => ({ result, halt: messageOf(error) }));
}
