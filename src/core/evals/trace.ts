// What a run and its subagents did, as graders and Save as Test read it.
import type { RunEvent } from '../../protocol/events.ts';
import { type RunTree, runsOf } from '../../protocol/tree.ts';
import { callsOf, type ToolCall, textOf } from '../../protocol/wire.ts';
import { readEvents } from '../journal/store.ts';
import { recordOf } from '../system/values.ts';
import type { Workspace } from '../system/workspace.ts';

export function eventsOfTree(workspace: Workspace, run: RunTree): RunEvent[] {
  return runsOf(run)
    .flatMap(({ id }) => readEvents(workspace, id))
    .sort((a, b) => a.at - b.at);
}

/** Every call that a model made, refused ones included. */
export function callsIn(events: readonly RunEvent[]): ToolCall[] {
  return events.flatMap((event) => (event.type === 'reply' && !event.discarded ? callsOf(event.content) : []));
}

/** The agents that these calls delegate to. */
export function agentsCalled(calls: readonly ToolCall[]): string[] {
  const named = calls.filter(({ name }) => name === 'Agent').map(({ input }) => recordOf(input).subagent_type);
  return [...new Set(named.map((name) => (typeof name === 'string' ? name : 'general-purpose')))];
}

/** One message a line, shaped like Claude Code's trace. */
export function traceText(events: readonly RunEvent[]): string {
  const line = (role: string, content: unknown): string => JSON.stringify({ type: role, message: { role, content } });
  return events
    .flatMap((event) => {
      if (event.type === 'reply')
        return line(
          'assistant',
          event.content.filter(({ type }) => !type.includes('thinking')),
        );
      if (event.type !== 'tool_result') return [];
      const { callId, content, isError } = event;
      return line('user', [{ type: 'tool_result', tool_use_id: callId, content: textOf(content), is_error: isError }]);
    })
    .join('\n');
}
