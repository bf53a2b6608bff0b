// The one step between runs and providers: it mends requests that a server would refuse, and replies that a model or a
// gateway has garbled. What has one plain meaning is taken. Any other call goes back to the model as an error.

import { randomBytes } from 'node:crypto';
import { type ParseError, parse } from 'jsonc-parser';
import { toolSafeName } from '../../protocol/format.ts';
import { promptTokens } from '../../protocol/usage.ts';
import type { Block, Message, ToolCall } from '../../protocol/wire.ts';
import { CALL_TOOL, callsOf, resultsApart, toBlocks, withoutMedia } from '../../protocol/wire.ts';
import { attempt } from '../system/errors.ts';
import { folded } from '../system/spelling.ts';
import { clip } from '../system/text.ts';
import { isRecord, recordOf } from '../system/values.ts';
import { isClaude } from './catalogue.ts';
import type { Model, ModelRequest, Reply } from './provider.ts';
import type { PromptSize } from './tokens.ts';
import { brokenUsage } from './tokens.ts';

/** The one key in the input of a call that could not be read. Its value is what the model wrote. */
export const UNREADABLE = 'unreadable_input';
const MAX_QUOTED = 2000;

/** The stop reasons of other APIs, which gateways pass on. */
const STOP_REASONS: Readonly<Record<string, string>> = {
  stop: 'end_turn',
  stop_sequence: 'end_turn',
  tool_use: 'end_turn',
  tool_calls: 'end_turn',
  length: 'max_tokens',
  content_filter: 'refusal',
};

/** A history sends the same message objects again and again, so each is cleaned once. */
const cleaned = new WeakMap<object, unknown>();

export function cleanRequest(request: ModelRequest, model: Pick<Model, 'vision' | 'local'>): ModelRequest {
  const remembered = <Value extends object>(value: Value, adapt = (same: Value): Value => same): Value => {
    if (!cleaned.has(value)) cleaned.set(value, wellFormed(adapt(value)));
    return cleaned.get(value) as Value;
  };
  // Neither local server reads PDFs, and both drop one without a word.
  const isUnseen = ({ type }: { type: string }): boolean =>
    type === 'image' ? model.vision === false : model.local !== undefined;
  const messages = request.messages.map((message) => remembered(message, (each) => throughCallTool(each, request)));
  const seen = model.local || model.vision === false ? messages.map((each) => withoutMedia(each, isUnseen)) : messages;
  return {
    ...request,
    system: remembered(request.system),
    tools: remembered(request.tools),
    messages: isClaude(request.model) ? seen : inStrictOrder(seen, request.model),
  };
}

/**
 * llama.cpp puts a message's text before its tool results, so the text goes in a message of its own. Mistral's models
 * also refuse any that follows a result with no reply between them.
 */
function inStrictOrder(messages: readonly Message[], model: string): Message[] {
  const between: Message[] = /[sx]tral/i.test(model) ? [{ role: 'assistant', content: toBlocks('Received.') }] : [];
  return messages.flatMap((message) =>
    resultsApart(message).flatMap((part, index) => (index > 0 ? [...between, part] : part)),
  );
}

/** A history may call only the tools of its request, so the deferred ones are called as the model must call them. */
function throughCallTool(message: Message, request: ModelRequest): Message {
  const names = toolNamesIn(request);
  if (!names.includes(CALL_TOOL)) return message;
  const content = message.content.map((block) =>
    block.type === 'tool_use' && !names.includes(block.name)
      ? { ...block, name: CALL_TOOL, input: { tool: block.name, input: block.input } }
      : block,
  );
  return { ...message, content };
}

function toolNamesIn({ tools }: ModelRequest): string[] {
  return tools.flatMap((tool) => ('name' in tool ? tool.name : []));
}

/** Half of a surrogate pair, as a cut through an emoji leaves, makes a request invalid. */
function wellFormed<Value>(value: Value): Value {
  const json = JSON.stringify(value);
  if (!/\\ud[89a-f]/.test(json)) return value;
  return JSON.parse(json, (_key, each: unknown) =>
    typeof each === 'string' ? each.replace(/\p{Surrogate}/gu, '\uFFFD') : each,
  ) as Value;
}

/** `likelyTokens` stands in for the size of the prompt if the server did not count it. */
export function cleanReply(reply: Reply, request: ModelRequest, likelyTokens: number): Reply {
  const isCounted = reply.usage.outputTokens > 1;
  const usage = {
    ...(isCounted ? reply.usage : brokenUsage(reply, request)),
    ...(promptTokens(reply.usage) === 0 && { inputTokens: likelyTokens }),
  };
  const stopReason = STOP_REASONS[reply.stopReason] ?? reply.stopReason;
  // llama.cpp says `max_tokens` also when its window is full. A gateway's own lower limit would be a round number.
  const { outputTokens } = reply.usage;
  const isEarly = outputTokens < request.maxTokens && outputTokens % 1024 > 0 && outputTokens % 1000 > 0;
  if (stopReason === 'max_tokens' && isEarly) {
    return { ...reply, usage, stopReason: 'model_context_window_exceeded' };
  }
  if (stopReason !== 'end_turn') return { ...reply, usage, stopReason };

  const names = toolNamesIn(request);
  const blocks = reply.content.map(withoutThinkTags);
  const spoken = names.length > 0 && callsOf(blocks).length === 0 ? withCallsFromText(blocks, names) : blocks;
  if (callsOf(spoken).length === 0) return { ...reply, usage, stopReason, content: spoken };
  const ids = new Set(request.messages.flatMap(({ content }) => callsOf(content).map(({ id }) => id)));
  const content = spoken.map((block) => (block.type === 'tool_use' ? cleanCall(block, names, ids) : block));
  return { ...reply, usage, stopReason: 'tool_use', content };
}

/** A server that does not parse a model's reasoning leaves it at the start of the text. */
function withoutThinkTags(block: Block): Block {
  return block.type === 'text'
    ? { ...block, text: (block.text ?? '').replace(/^\s*<think>[^]*?<\/think>\s*/, '') }
    : block;
}

/** `ids` holds those in use, and gains this call's. */
function cleanCall(call: ToolCall, names: readonly string[], ids: Set<string>): ToolCall {
  const isUsable = typeof call.id === 'string' && /^[\w-]{1,128}$/.test(call.id) && !ids.has(call.id);
  const id = isUsable ? call.id : `call_${randomBytes(8).toString('hex')}`;
  ids.add(id);
  const [name, input] = [nameOf(call.name, names), inputOf(call.input)];
  // Permissions, hooks and the transcript must see the tool that is really called.
  return name === CALL_TOOL && typeof input.tool === 'string'
    ? { ...call, id, name: nameOf(input.tool, names), input: inputOf(input.input) }
    : { ...call, id, name, input };
}

function nameOf(given: unknown, names: readonly string[]): string {
  const written = typeof given === 'string' ? given.trim() : '';
  const meant = names.includes(written)
    ? written
    : names.find((name) => folded(name) === folded(written.replace(/^functions\./, '')));
  return meant ?? (toolSafeName(written).slice(0, 64) || 'unknown');
}

function inputOf(input: unknown): Record<string, unknown> {
  if (input == null || input === '') return {};
  const value = typeof input === 'string' ? jsonIn(input) : input;
  return isRecord(value)
    ? value
    : { [UNREADABLE]: clip(typeof input === 'string' ? input : JSON.stringify(input), MAX_QUOTED) };
}

function jsonIn(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = attempt(() => parse(text, errors, { allowTrailingComma: true }));
  return errors.length === 0 ? value : undefined;
}

/**
 * A model whose server has no parser for its calls writes them as text: in `<tool_call>` tags at the end of its reply,
 * or as a reply of nothing but the call's JSON. Tags in a code block or in the middle of a sentence are only quoted.
 */
function withCallsFromText(blocks: readonly Block[], names: readonly string[]): readonly Block[] {
  const last = blocks.at(-1);
  if (last?.type !== 'text') return blocks;
  const text = last.text.trim();
  const start = text.search(/(?<=^|\n|[.:] )(<tool_call>|<function=|\[TOOL_CALLS\])/);
  const before = text.slice(0, Math.max(start, 0));
  const isTagged = start >= 0 && before.split('```').length % 2 === 1 && /[>}\]]$/.test(text);
  if (isTagged) {
    const calls = text
      .slice(start)
      .split(/<\/?tool_call>|\[TOOL_CALLS\]/)
      .filter((part) => /\S/.test(part));
    return [...blocks.slice(0, -1), ...toBlocks(before.trim()), ...calls.flatMap(callsIn)];
  }
  const bare = /^(```(json)?\s*)?[[{]/.test(text) ? callsIn(text.replace(/^```(json)?|```$/g, '')) : [];
  return bare.length > 0 && bare.every(({ name }) => names.includes(name)) ? [...blocks.slice(0, -1), ...bare] : blocks;
}

function callsIn(text: string): ToolCall[] {
  return [jsonIn(text)].flat().map((value) => {
    const { name, arguments: args, parameters } = recordOf(value);
    const input = args ?? parameters;
    const call = { type: 'tool_use', id: '' } as const;
    if (typeof name === 'string' && input !== undefined) return { ...call, name, input };
    return { ...call, name: 'unknown', input: { [UNREADABLE]: clip(text.trim(), MAX_QUOTED) } };
  });
}

/**
 * Whether the server has answered only a part of the prompt, as Ollama does with no error. It first drops the oldest
 * messages and then cuts the text to its window, so the count that it reports either fills the window or is too low.
 */
export function wasPromptCut({ usage }: Reply, model: Model, expected: PromptSize): boolean {
  const counted = promptTokens(usage);
  if (model.local === 'ollama')
    return counted >= model.contextWindow * 0.97 || (counted > 0 && counted < expected.least);
  // Behind a gateway the window is unknown, but it is a round number that the prompt is well above.
  const isRound = counted >= 2048 && (counted + 1) % 1024 <= 1;
  return !model.local && !model.caching && isRound && expected.likely * 0.7 > counted;
}
