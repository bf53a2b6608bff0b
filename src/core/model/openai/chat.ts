// Chat Completions, as OpenAI, OpenRouter, Gemini, vLLM, LM Studio, llama.cpp and Ollama speak it.
import type * as Api from 'openai/resources/chat/completions';
import type { CompletionUsage } from 'openai/resources/completions';
import type { Usage } from '../../../protocol/usage.ts';
import { callsOf, type Message, textOf, toBlocks } from '../../../protocol/wire.ts';
import { driverFor } from './client.ts';
import type { Part, Protocol } from './translate.ts';
import {
  callOf,
  contentOf,
  functionsOf,
  reasoningBlock,
  splitResults,
  stateOf,
  systemText,
  usageOf,
} from './translate.ts';

const ownerAt = (server: string): string => `chat ${server}`;

/** A piece of OpenRouter's `reasoning_details`. */
interface Detail {
  type?: string;
  index?: number;
  text?: string;
  summary?: string;
}

/** What a server needs back of its reasoning. */
interface State {
  /** The field in which the text came, and in which it returns. */
  field?: 'reasoning_content' | 'reasoning';
  details: Detail[];
  /** Gemini's `extra_content` of each call, which holds its thought signature. */
  extras: unknown[];
}

type CallDelta = Partial<Api.ChatCompletionChunk.Choice.Delta.ToolCall> & { extra_content?: unknown };
type Delta = Omit<Api.ChatCompletionChunk.Choice.Delta, 'tool_calls'> & {
  tool_calls?: CallDelta[] | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  reasoning_details?: Detail[] | null;
};

interface Call {
  index?: number;
  id: string;
  name: string;
  text: string;
  extra?: unknown;
}

/** Gemini refuses a call with no signature. Google documents this one for calls that another model made. */
const UNSIGNED = { google: { thought_signature: 'skip_thought_signature_validator' } };

const protocol: Protocol<Api.ChatCompletionCreateParamsStreaming, Api.ChatCompletionChunk> = {
  open: (client, body, signal) => client.chat.completions.create(body, { signal }).withResponse(),

  body(request, server) {
    const { model, maxTokens, effort } = request;
    const system = systemText(request);
    const tools = functionsOf(request).map((each) => ({ type: 'function' as const, function: each }));
    // OpenAI refuses the older name of the limit, and Ollama ignores the newer one.
    const isOpenAi = /\.(openai|azure)\.com$/.test(new URL(server).hostname);
    return {
      model,
      [isOpenAi ? 'max_completion_tokens' : 'max_tokens']: maxTokens,
      ...(effort && { reasoning_effort: effort }),
      ...(tools.length > 0 && { tools }),
      messages: [
        ...(system ? [{ role: 'system' as const, content: system }] : []),
        ...request.messages.flatMap((each) =>
          each.role === 'user' ? userMessages(each) : assistantMessage(each, model, ownerAt(server)),
        ),
      ],
      stream: true,
      stream_options: { include_usage: true },
    };
  },

  async read(chunks, server, { onDelta, onCall }) {
    const state: State = { details: [], extras: [] };
    const calls: Call[] = [];
    let [text, thinking, refusal, finish] = ['', '', '', ''];
    let usage: Usage | undefined;
    for await (const chunk of chunks) {
      if (chunk.usage) usage = usageIn(chunk.usage);
      const choice = chunk.choices?.[0];
      const delta: Delta = choice?.delta ?? {};
      const thought = delta.reasoning_content || delta.reasoning;
      if (thought) {
        state.field = delta.reasoning_content ? 'reasoning_content' : 'reasoning';
        thinking += thought;
        onDelta('thinking', thought);
      }
      if (delta.content) {
        text += delta.content;
        onDelta('text', delta.content);
      }
      for (const detail of delta.reasoning_details ?? []) addDetail(state.details, detail);
      for (const part of delta.tool_calls ?? []) {
        const last = calls.at(-1);
        addToCall(calls, part);
        // Only the start of the next call says that one has ended.
        if (last && last !== calls.at(-1)) onCall?.(callOf(last.id, last.name, last.text));
      }
      refusal += delta.refusal ?? '';
      finish = choice?.finish_reason || finish;
    }
    if (!finish) return undefined;

    state.extras = calls.map(({ extra }) => extra);
    const hasReasoned = thinking || state.details.length > 0 || state.extras.some(Boolean);
    return {
      content: [
        ...(hasReasoned ? [reasoningBlock(ownerAt(server), thinking, state)] : []),
        ...toBlocks(text),
        ...calls.map((call) => callOf(call.id, call.name, call.text)),
      ],
      // `cleanReply` knows this protocol's reasons, since gateways pass them on.
      stopReason: refusal ? 'refusal' : finish,
      stopDetails: refusal || undefined,
      usage,
    };
  },
};

export const driver = driverFor(protocol);

/** Gemini counts its thinking only in the total. */
function usageIn(usage: Partial<CompletionUsage>): Usage {
  const prompt = usage.prompt_tokens ?? 0;
  const output = Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - prompt);
  return usageOf(prompt, output, usage.prompt_tokens_details);
}

/** Some servers give no `index`, and some give 0 to every call. */
function addToCall(calls: Call[], { index, id, function: part, extra_content }: CallDelta): void {
  let call = calls.findLast((each) => each.index === index);
  if (!call || (part?.name && call.name && (index === undefined || (id && id !== call.id)))) {
    call = { index, id: '', name: '', text: '' };
    calls.push(call);
  }
  call.id ||= id ?? '';
  call.name ||= part?.name ?? '';
  call.text += part?.arguments ?? '';
  call.extra ??= extra_content;
}

/** Text and summaries stream in fragments, and must go back whole. */
function addDetail(details: Detail[], detail: Detail): void {
  const last = details.at(-1);
  const key = detail.type === 'reasoning.text' ? 'text' : detail.type === 'reasoning.summary' ? 'summary' : undefined;
  if (!last || !key || last.type !== detail.type || last.index !== detail.index) details.push({ ...detail });
  else Object.assign(last, detail, { [key]: (last[key] ?? '') + (detail[key] ?? '') });
}

function userMessages(message: Message): Api.ChatCompletionMessageParam[] {
  const { results, parts } = splitResults(message);
  return [
    ...results.map(({ id, text }) => ({ role: 'tool' as const, tool_call_id: id, content: text })),
    ...(parts.length > 0 ? [{ role: 'user' as const, content: contentOf(parts, partFor) }] : []),
  ];
}

function partFor(part: Part): Api.ChatCompletionContentPart {
  if (part.type === 'text') return part;
  return part.type === 'image'
    ? { type: 'image_url', image_url: { url: part.url } }
    : { type: 'file', file: { filename: 'document.pdf', file_data: part.url } };
}

function assistantMessage({ content }: Message, model: string, owner: string): Api.ChatCompletionMessageParam {
  const block = content.find((each) => stateOf(owner, each));
  const { field, details = [], extras = [] } = (block ? stateOf(owner, block) : {}) as Partial<State>;
  const needsSignature = model.includes('gemini') && details.length === 0;
  const calls = callsOf(content).map(({ id, name, input }, index) => ({
    id,
    type: 'function' as const,
    function: { name, arguments: JSON.stringify(input) },
    extra_content: extras[index] ?? (needsSignature && index === 0 ? UNSIGNED : undefined),
  }));
  return {
    role: 'assistant',
    content: textOf(content) || (calls.length > 0 ? null : ''),
    ...(calls.length > 0 && { tool_calls: calls }),
    ...(field && block?.type === 'thinking' && { [field]: block.thinking }),
    ...(details.length > 0 && { reasoning_details: details }),
  };
}
