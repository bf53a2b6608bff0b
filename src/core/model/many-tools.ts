// Copilot and Chat Completions refuse more than 128 tools. The MCP tools past that limit are reached through one tool.
import { callsOf, type ToolCall, type ToolSpec } from '../../protocol/wire.ts';
import { isRecord } from '../system/values.ts';
import type { ModelRequest, Reply } from './provider.ts';

const MAX_TOOLS = 128;
const NAME = 'CallMoreTools';

/** The request with at most 128 tools. The history calls the others in the way that the model must. */
export function foldTools(request: ModelRequest): ModelRequest {
  const excess = request.tools.length - MAX_TOOLS;
  if (excess <= 0) return request;
  const folded = request.tools
    .filter((tool): tool is ToolSpec => 'input_schema' in tool && tool.name.startsWith('mcp__'))
    .slice(-(excess + 1));
  const names = new Set(folded.map(({ name }) => name));
  const tool: ToolSpec = {
    name: NAME,
    description: 'Calls one of the further tools that the system prompt lists.',
    input_schema: {
      type: 'object',
      properties: { tool: { type: 'string' }, input: { type: 'object' } },
      required: ['tool', 'input'],
    },
  };
  const fold = (call: ToolCall): ToolCall =>
    names.has(call.name) ? { ...call, name: NAME, input: { tool: call.name, input: call.input } } : call;
  return {
    ...request,
    system: [
      ...request.system,
      [`Tools to call through ${NAME}:`, ...folded.map((each) => JSON.stringify(each))].join('\n'),
    ],
    tools: [...request.tools.filter((each) => !('name' in each && names.has(each.name))), tool],
    messages: request.messages.map(({ role, content }) => ({
      role,
      content: content.map((block) => (block.type === 'tool_use' ? fold(block) : block)),
    })),
  };
}

/** The reply with each such call under its tool's own name, which is what permissions and hooks must see. */
export function unfoldCalls(reply: Reply): Reply {
  if (!callsOf(reply.content).some(({ name }) => name === NAME)) return reply;
  const content = reply.content.map((block) => {
    if (block.type !== 'tool_use' || block.name !== NAME || !isRecord(block.input)) return block;
    const { tool, input = {} } = block.input;
    return typeof tool === 'string' ? { ...block, name: tool, input } : block;
  });
  return { ...reply, content };
}
