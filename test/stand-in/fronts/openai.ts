// OpenAI's two protocols, from the package's types.
import { type Dialect, refuseIf, sse } from './front.ts';

const text = (value) => ({ type: 'text', text: value });
const callOf = (id, { name, arguments: input }) => ({ type: 'tool_use', id, name, input: JSON.parse(input) });
const resultOf = (id, content) => {
  refuseIf(typeof content !== 'string', 'The output of a tool must be text.');
  return { type: 'tool_result', tool_use_id: id, content };
};

function blocksOf(content): object[] {
  if (!Array.isArray(content)) return content ? [text(content)] : [];
  return content.map((part) => {
    const [, media_type, data] = /^data:(.+?);base64,(.+)/.exec(part.image_url?.url ?? part.image_url ?? '') ?? [];
    return data ? { type: 'image', source: { type: 'base64', media_type, data } } : text(part.text);
  });
}

/** Joins neighbours of one role into a message. */
export function joined(turns: [role: string, blocks: object[]][]): object[] {
  const messages: { role: string; content: object[] }[] = [];
  for (const [role, content] of turns) {
    if (messages.at(-1)?.role === role) messages.at(-1)!.content.push(...content);
    else messages.push({ role, content: [...content] });
  }
  return messages;
}

const toolOf = ({ name, description, parameters }) => ({ name, description, input_schema: parameters });
const promptTokens = (usage) => usage.input_tokens + (usage.cache_read_input_tokens ?? 0);

export const chat: Dialect = {
  path: /^\/v1\/chat\/completions$/,

  request({ model, max_tokens, messages, tools = [] }) {
    refuseIf(tools.length > 128, "Invalid 'tools': array too long.");
    const turns = messages
      .filter(({ role }) => role !== 'system')
      .map(({ role, content, tool_call_id, tool_calls = [], reasoning_content: thinking }) =>
        role === 'tool'
          ? ['user', [resultOf(tool_call_id, content)]]
          : [
              role,
              [
                ...(thinking ? [{ type: 'thinking', thinking, signature: '' }] : []),
                ...blocksOf(content),
                ...tool_calls.map((call) => callOf(call.id, call.function)),
              ],
            ],
      );
    const system = messages.find(({ role }) => role === 'system')?.content;
    return { model, max_tokens, system, tools: tools.map((tool) => toolOf(tool.function)), messages: joined(turns) };
  },

  writer({ stream_options }) {
    let index = -1;
    const chunk = (delta, finish_reason = null) => sse({ choices: [{ index: 0, delta, finish_reason }] });
    return ({ type, content_block: block, delta, usage, error }) => {
      if (type === 'error') return sse({ error });
      if (type === 'message_start') return chunk({ role: 'assistant' });
      if (block?.type === 'tool_use') {
        const call = { index: ++index, id: block.id, type: 'function', function: { name: block.name, arguments: '' } };
        return chunk({ tool_calls: [call] });
      }
      if (delta?.text) return chunk({ content: delta.text });
      if (delta?.thinking) return chunk({ reasoning_content: delta.thinking });
      if (delta?.partial_json) return chunk({ tool_calls: [{ index, function: { arguments: delta.partial_json } }] });
      if (type !== 'message_delta') return '';
      const finish = { tool_use: 'tool_calls', max_tokens: 'length', refusal: 'content_filter' }[delta.stop_reason];
      const counts = {
        prompt_tokens: promptTokens(usage),
        completion_tokens: usage.output_tokens,
        prompt_tokens_details: { cached_tokens: usage.cache_read_input_tokens },
      };
      const last = stream_options?.include_usage ? sse({ choices: [], usage: counts }) : '';
      return `${chunk({}, finish ?? 'stop')}${last}data: [DONE]\n\n`;
    };
  },
};

export const responses: Dialect = {
  path: /^\/v1\/responses$/,

  request({ model, max_output_tokens, instructions, input, tools = [], store }) {
    refuseIf(store !== false, 'This stand-in stores nothing.');
    const turns = input.map((item) => {
      if (item.type === 'function_call') return ['assistant', [callOf(item.call_id, item)]];
      if (item.type === 'function_call_output') return ['user', [resultOf(item.call_id, item.output)]];
      if (item.type !== 'reasoning') return [item.role, blocksOf(item.content)];
      refuseIf(!item.encrypted_content, `Item with id '${item.id}' not found.`);
      return ['assistant', [{ type: 'thinking', thinking: atob(item.encrypted_content), signature: '' }]];
    });
    return {
      model,
      max_tokens: max_output_tokens,
      system: instructions,
      tools: tools.map(toolOf),
      messages: joined(turns),
    };
  },

  writer({ include = [] }) {
    const output: object[] = [];
    let [block, body] = [undefined, ''];
    const itemOf = ({ type, id, name }) => {
      if (type === 'tool_use') return { type: 'function_call', call_id: id, name, arguments: body };
      if (type === 'text')
        return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: body }] };
      const encrypted_content = include.includes('reasoning.encrypted_content') ? btoa(body) : null;
      return { type: 'reasoning', id: 'rs_1', summary: [{ type: 'summary_text', text: body }], encrypted_content };
    };
    return ({ type, content_block, delta, usage, error }) => {
      if (type === 'error') return sse({ type: 'response.failed', response: { status: 'failed', error } });
      if (type === 'message_start') return sse({ type: 'response.created', response: { status: 'in_progress' } });
      if (content_block) [block, body] = [content_block, ''];
      body += delta?.text ?? delta?.thinking ?? delta?.partial_json ?? '';
      if (delta?.text) return sse({ type: 'response.output_text.delta', delta: delta.text });
      if (delta?.thinking) return sse({ type: 'response.reasoning_summary_text.delta', delta: delta.thinking });
      if (type === 'content_block_stop') output.push(itemOf(block!));
      if (type !== 'message_delta') return '';
      const reason = { max_tokens: 'max_output_tokens', refusal: 'content_filter' }[delta.stop_reason];
      const status = reason ? 'incomplete' : 'completed';
      const counts = {
        input_tokens: promptTokens(usage),
        output_tokens: usage.output_tokens,
        input_tokens_details: { cached_tokens: usage.cache_read_input_tokens },
      };
      return sse({
        type: `response.${status}`,
        response: { status, incomplete_details: { reason }, output, usage: counts },
      });
    };
  },
};
