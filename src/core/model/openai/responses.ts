// OpenAI's Responses API. Nothing is stored on the server, so each request carries the reasoning of the earlier ones.

import { APIError } from 'openai/core/error';
import type * as Api from 'openai/resources/responses/responses';
import { type Block, callsOf, type Message, toBlocks } from '../../../protocol/wire.ts';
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

const ownerAt = (server: string): string => `responses ${server}`;

/** A reasoning item, or the phase of the text that follows. Newer models do worse when either is lost. */
interface State {
  readonly item?: Api.ResponseReasoningItem;
  readonly phase?: Api.ResponseOutputMessage['phase'];
}

const protocol: Protocol<Api.ResponseCreateParamsStreaming, Api.ResponseStreamEvent> = {
  open: (client, body, signal) => client.responses.create(body, { signal }).withResponse(),

  body(request, server) {
    const { model, maxTokens, thinking, effort } = request;
    const tools = functionsOf(request).map((each) => ({ type: 'function' as const, ...each, strict: false }));
    return {
      model,
      max_output_tokens: maxTokens,
      ...((thinking || effort) && { reasoning: { effort, summary: thinking ? 'auto' : undefined } }),
      ...(tools.length > 0 && { tools }),
      instructions: systemText(request) || undefined,
      input: request.messages.flatMap((each) =>
        each.role === 'user' ? userItems(each) : assistantItems(each, ownerAt(server)),
      ),
      store: false,
      include: ['reasoning.encrypted_content'],
      stream: true,
    };
  },

  async read(events, server, { onDelta, onCall }) {
    const finished: Api.ResponseOutputItem[] = [];
    let response: Api.Response | undefined;
    for await (const event of events) {
      switch (event.type) {
        case 'response.output_text.delta':
          onDelta('text', event.delta);
          break;
        case 'response.reasoning_summary_text.delta':
        case 'response.reasoning_text.delta':
          onDelta('thinking', event.delta);
          break;
        case 'response.output_item.done':
          finished.push(event.item);
          for (const call of callsOf(blocksOf(event.item, ''))) onCall?.(call);
          break;
        case 'response.completed':
        case 'response.incomplete':
          ({ response } = event);
          break;
        case 'response.failed':
          throw new APIError(undefined, event.response.error ?? {}, undefined, undefined);
        case 'error':
          throw new APIError(undefined, event, undefined, undefined);
        default:
      }
    }
    if (!response) return undefined;

    // Some servers leave the items out of their last event.
    const items = response.output?.length ? response.output : finished;
    const content = items.flatMap((item) => blocksOf(item, ownerAt(server)));
    const parts = items.flatMap((item) => (item.type === 'message' ? item.content : []));
    const refusal = parts.find((part) => part.type === 'refusal')?.refusal;
    const cut =
      response.status === 'incomplete' ? (response.incomplete_details?.reason ?? 'max_output_tokens') : undefined;
    const { usage } = response;
    return {
      content,
      stopReason: refusal || cut === 'content_filter' ? 'refusal' : cut ? 'max_tokens' : 'end_turn',
      stopDetails: refusal,
      usage: usage ? usageOf(usage.input_tokens, usage.output_tokens, usage.input_tokens_details) : undefined,
    };
  },
};

export const driver = driverFor(protocol);

function blocksOf(item: Api.ResponseOutputItem, owner: string): Block[] {
  switch (item.type) {
    case 'function_call':
      return [callOf(item.call_id, item.name, item.arguments)];
    case 'reasoning': {
      const { status: _status, ...kept } = item;
      const parts = item.summary?.length ? item.summary : (item.content ?? []);
      // With neither, the item is only an id that the server has not stored.
      const state: State = item.encrypted_content || item.content?.length ? { item: kept } : {};
      return [reasoningBlock(owner, parts.map(({ text }) => text).join('\n\n'), state)];
    }
    case 'message': {
      const text = toBlocks(item.content.map((part) => (part.type === 'output_text' && part.text) || '').join(''));
      return item.phase && text.length > 0 ? [reasoningBlock(owner, '', { phase: item.phase }), ...text] : text;
    }
    default:
      return [];
  }
}

function userItems(message: Message): Api.ResponseInputItem[] {
  const { results, parts } = splitResults(message);
  return [
    ...results.map(({ id, text }) => ({ type: 'function_call_output' as const, call_id: id, output: text })),
    ...(parts.length > 0 ? [{ type: 'message', role: 'user', content: contentOf(parts, partFor) } as const] : []),
  ];
}

function partFor(part: Part): Api.ResponseInputContent {
  if (part.type === 'text') return { type: 'input_text', text: part.text };
  return part.type === 'image'
    ? { type: 'input_image', image_url: part.url, detail: 'auto' }
    : { type: 'input_file', filename: 'document.pdf', file_data: part.url };
}

function assistantItems({ content }: Message, owner: string): Api.ResponseInputItem[] {
  const states = content.map((block) => stateOf(owner, block) as State | undefined);
  const items = content.flatMap((block, index): Api.ResponseInputItem[] => {
    if (block.type === 'text')
      return [{ type: 'message', role: 'assistant', content: block.text, phase: states[index - 1]?.phase }];
    if (block.type === 'tool_use')
      return [{ type: 'function_call', call_id: block.id, name: block.name, arguments: JSON.stringify(block.input) }];
    const item = states[index]?.item;
    return item ? [item] : [];
  });
  // The API refuses reasoning that nothing follows.
  return items.slice(0, items.findLastIndex(({ type }) => type !== 'reasoning') + 1);
}
