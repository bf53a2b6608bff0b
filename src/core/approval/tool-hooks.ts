// The hooks around one tool call, with the payloads that scripts written for Claude Code expect.
import type { ToolResult } from '../../protocol/events.ts';
import { textOf } from '../../protocol/wire.ts';
import type { HookEventName } from '../config/hooks/events.ts';
import { rulesFrom } from '../config/rules.ts';
import type { RunContext } from '../context/run-context.ts';
import { fireHooks } from '../hooks/fire.ts';
import type { HookOutcome } from '../hooks/interpret.ts';
import type { Access } from '../permissions/access.ts';
import { deciderFor } from '../permissions/decide.ts';
import { isRecord } from '../system/values.ts';
import type { Tool } from '../tools/tool.ts';
import { policyOf } from './policy.ts';

export interface CallSite {
  readonly context: RunContext;
  readonly callId: string;
}

const PATH_FIELDS = ['file_path', 'notebook_path', 'path'];

export function fireToolHooks(
  event: HookEventName,
  tool: Tool,
  input: unknown,
  { context, callId }: CallSite,
  more: Record<string, unknown> = {},
): Promise<HookOutcome> {
  const access = tool.access(input, context);
  const payload = { tool_name: tool.name, tool_input: withAbsolutePath(input, access), tool_use_id: callId, ...more };
  // A hook's `if` matches the same calls that it would match as a deny rule.
  return fireHooks(context, event, payload, async (condition) => {
    const deny = rulesFrom([condition], 'a hook', context.workspace.root);
    const decide = await deciderFor({ tool: tool.name, access });
    return (
      decide({ ...policyOf(context), deny, ask: [], scope: undefined, mode: 'bypassPermissions' }).decision !== 'allow'
    );
  });
}

function withAbsolutePath(input: unknown, access: Access): unknown {
  if (!isRecord(input) || !('path' in access)) return input;
  const field = PATH_FIELDS.find((name) => name in input);
  return field ? { ...input, [field]: access.path } : input;
}

/** The fields that tell a PostToolUse or PostToolUseFailure hook how the call went. */
export function resultFields({ content, details, isError }: ToolResult): Record<string, unknown> {
  const text = textOf(content);
  if (isError) return { error: text, is_interrupt: false };
  switch (details?.kind) {
    case 'shell':
      return { tool_response: { stdout: text, stderr: '', interrupted: false } };
    case 'change':
      return { tool_response: { filePath: details.path, success: true } };
    case 'read':
      return { tool_response: { type: 'text', file: { filePath: details.path, content: text } } };
    default:
      return { tool_response: { content: [{ type: 'text', text }] } };
  }
}
