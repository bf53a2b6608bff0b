// One tool call: from the model's input, through approval, to its result.

import * as z from 'zod';
import type { ToolResult } from '../../../protocol/events.ts';
import type { ToolCall } from '../../../protocol/wire.ts';
import { type Approval, afterCall, approveAccess, approveCall } from '../../approval/approve.ts';
import type { RunContext } from '../../context/run-context.ts';
import { ALL_LINES } from '../../journal/seen.ts';
import { UNREADABLE } from '../../model/clean.ts';
import type { Access } from '../../permissions/access.ts';
import { visibility } from '../../permissions/visibility.ts';
import { messageOf } from '../../system/errors.ts';
import { clip } from '../../system/text.ts';
import { recordOf } from '../../system/values.ts';
import { parseInput } from '../../tools/input.ts';
import type { Tool, ToolContext } from '../../tools/tool.ts';
import { Halt } from '../state/halt.ts';
import type { Run } from '../state/run.ts';
import { withChangesRecorded } from './watch.ts';

export type Tools = ReadonlyMap<string, Tool>;

const errorResult = (content: string): ToolResult => ({ content, isError: true });
const INTERRUPTED = errorResult(
  'Interrupted before its result came. It may have had part or all of its effect: check.',
);
const NOT_JSON =
  'The arguments are not a valid JSON object, so nothing was run. Escape each " inside a text as \\", and call again.';
const NOT_A_CALL =
  'That is not a tool call that can be read, so nothing was run. Call one of your tools by its name, with JSON arguments.';

export interface PreparedCall {
  readonly access: Access;
  /** Runs the call, and records its result. */
  readonly execute: () => Promise<void>;
}

/** Finds a call's tool and validates its input. A call that cannot run gets an error. `maxLength` limits the result. */
export function prepareToolCall(run: Run, tools: Tools, call: ToolCall, maxLength: number): PreparedCall {
  const record = (result: ToolResult): void => run.record({ type: 'tool_result', callId: call.id, ...result });
  const refuse = (result: ToolResult): PreparedCall => ({
    access: { kind: 'none' },
    execute: async () => record(result),
  });
  const tool = tools.get(call.name);
  if (run.history.startedCalls.has(call.id) && !tool?.rejoins) return refuse(INTERRUPTED);
  const unreadable = recordOf(call.input)[UNREADABLE];
  if (unreadable !== undefined) return refuse(errorResult(tool ? NOT_JSON : NOT_A_CALL));
  if (!tool) {
    return refuse(errorResult(`You have no tool ${call.name}. Yours are: ${[...tools.keys()].join(', ') || 'none'}.`));
  }
  const input = parseInput(tool.input, call.input);
  if (!input.success) return refuse(errorResult(`Invalid input for ${tool.name}:\n${z.prettifyError(input.error)}`));

  const execute = async (): Promise<void> => {
    const { result, halt } = await executeToolCall(run, run.context, tool, { id: call.id, input: input.data });
    record(fitted(result, maxLength));
    if (halt !== undefined) throw haltedByHook(halt);
  };
  try {
    return { access: tool.access(input.data, run.context), execute };
  } catch (error) {
    return refuse(errorResult(messageOf(error)));
  }
}

/** Runs a valid call if it is approved. A tool's error becomes its result, but an error in approval ends the run. */
export async function executeToolCall(
  { history, log, signal, errors }: Run,
  context: RunContext,
  tool: Tool,
  { id: callId, input: asked }: Pick<ToolCall, 'id' | 'input'>,
): Promise<{ readonly result: ToolResult; readonly halt?: string }> {
  const toolContext: ToolContext = {
    ...context,
    callId,
    seen: history.seen,
    errors,
    todos: () => history.todos,
    redact: log.redact,
    output: (text) => log.stream({ type: 'output', runId: context.id, callId, text }),
    permit: (access, name = tool.name) => approveAccess({ ...tool, name }, access, call),
    visibility: () => visibility(context.config(), context.agent(), context.cwd),
  };
  const call = { context, callId, preview: async (input: unknown) => tool.preview?.(input, toolContext) };

  await context.checkingOut;
  signal.throwIfAborted();
  context.refreshConfig();
  const hasBegun = history.startedCalls.has(callId);
  const approval: Approval = hasBegun ? { input: asked } : await approveCall(tool, asked, call);
  signal.throwIfAborted();
  if ('refusal' in approval) return { result: errorResult(approval.refusal), halt: approval.halt };
  if (!hasBegun) log.record(context.id, { type: 'tool_started', callId });
  const { executor, approvedFile } = approval;
  const execute = (): Promise<ToolResult> => tool.run(approval.input, { ...toolContext, executor, approvedFile });
  const access = tool.access(approval.input, context);
  const result = await withChangesRecorded(context, access, execute).catch((error: unknown) => {
    signal.throwIfAborted();
    if (error instanceof Halt) throw error;
    return errorResult(messageOf(error));
  });
  // The tool has had its effect, so its result is kept whatever happens to the hooks after it.
  if (signal.aborted) return { result };
  return afterCall(tool, approval.input, result, call).catch((error: unknown) => ({ result, halt: messageOf(error) }));
}

/** A result that would fill a small window is cut, since it would otherwise be summarised before it is read. */
function fitted(result: ToolResult, maxLength: number): ToolResult {
  const { content, details } = result;
  if (typeof content !== 'string' || content.length <= maxLength) return result;
  const note = '[Cut to fit your context. Ask for a part at a time: Read takes offset and limit.]';
  return {
    ...result,
    content: `${clip(content, maxLength * 0.8)}\n${note}\n${content.slice(-maxLength * 0.2)}`,
    // The model has not seen the whole file.
    details: details?.kind === 'read' ? { ...details, unread: [ALL_LINES] } : details,
  };
}

export function haltedByHook(reason: string): Halt {
  return new Halt({ status: 'cancelled', reason: `A hook ended the run: ${reason}` });
}

/** Answers the calls that will never run, since the API takes no history with an unanswered call. */
export function closeOpenCalls(run: Run, why: string): void {
  for (const { id: callId } of run.history.openCalls) {
    const result = run.history.startedCalls.has(callId) ? INTERRUPTED : errorResult(`Not run: ${why}`);
    run.record({ type: 'tool_result', callId, ...result });
  }
}

/** Calls that can change something run alone, in the order given. The others run together. */
export function isSequential(access: Access): boolean {
  return ['write', 'shell', 'mcp'].includes(access.kind) || 'inOrder' in access;
}
