// Puts a reply together from the Messages API's events. The SDK's own helper throws on much that other servers send,
// such as an event with no usage, and mends arguments that were cut off into a call that looks whole.

import type * as Api from '@anthropic-ai/sdk/resources/messages';
import type { Block } from '../../protocol/wire.ts';
import { attempt } from '../system/errors.ts';
import type { Reply } from './provider.ts';

type Fields = Record<string, unknown>;

export class MessageAssembler {
  /** Whether the server has said that the reply is over. */
  isWhole = false;
  readonly #blocks = new Map<number, Fields>();
  readonly #usage: Record<string, number> = {};
  #end: Partial<Api.RawMessageDeltaEvent['delta']> = {};
  #webSearches: number | undefined;

  /** The reply of a message that came whole. */
  static replyOf(message: Api.Message): Reply {
    const assembler = new MessageAssembler();
    for (const [index, block] of message.content.entries()) assembler.#blocks.set(index, { ...block });
    assembler.#count(message.usage);
    assembler.#end = message;
    return assembler.reply;
  }

  add(event: Api.RawMessageStreamEvent): void {
    switch (event.type) {
      case 'message_start':
        return this.#count(event.message?.usage);
      case 'content_block_start':
        return void this.#blocks.set(event.index, { ...event.content_block });
      case 'content_block_delta':
        return this.#extend(event.index, event.delta);
      case 'message_delta':
        if (event.delta?.stop_reason) this.#end = event.delta;
        this.isWhole ||= Boolean(event.delta?.stop_reason);
        return this.#count(event.usage);
      case 'message_stop':
        this.isWhole = true;
        return;
      default:
    }
  }

  blockAt(index: number): Block | undefined {
    const fields = this.#blocks.get(index);
    if (!fields) return undefined;
    const { json, ...block } = fields;
    if (typeof json === 'string' && json.trim() !== '') block.input = attempt((): unknown => JSON.parse(json)) ?? json;
    return block as unknown as Block;
  }

  /** The reply as far as it has come. */
  get reply(): Reply {
    const { stop_reason: stopReason, stop_details: details } = this.#end;
    return {
      content: [...this.#blocks.keys()].flatMap((index) => this.blockAt(index) ?? []),
      stopReason: stopReason ?? 'end_turn',
      stopDetails: details?.explanation ?? details?.category ?? undefined,
      usage: {
        inputTokens: this.#usage.input_tokens ?? 0,
        outputTokens: this.#usage.output_tokens ?? 0,
        cacheReadTokens: this.#usage.cache_read_input_tokens ?? 0,
        cacheWriteTokens: this.#usage.cache_creation_input_tokens ?? 0,
      },
      webSearches: this.#webSearches,
    };
  }

  /** Counts are totals. A gateway that knows one only at the start or the end gives 0 at the other. */
  #count(usage: Partial<Api.MessageDeltaUsage> | undefined): void {
    for (const [name, count] of Object.entries(usage ?? {})) {
      if (typeof count === 'number' && count > 0) this.#usage[name] = count;
    }
    this.#webSearches = usage?.server_tool_use?.web_search_requests ?? this.#webSearches;
  }

  #extend(index: number, delta: Api.RawContentBlockDelta): void {
    const block = this.#blocks.get(index) ?? { type: delta.type === 'thinking_delta' ? 'thinking' : 'text' };
    this.#blocks.set(index, block);
    const append = (field: string, text = ''): void => {
      block[field] = (typeof block[field] === 'string' ? block[field] : '') + text;
    };
    if (delta.type === 'text_delta' && block.type === 'text') append('text', delta.text);
    if (delta.type === 'thinking_delta' && block.type === 'thinking') append('thinking', delta.thinking);
    if (delta.type === 'signature_delta') block.signature = delta.signature;
    if (delta.type === 'input_json_delta') append('json', delta.partial_json);
    if (delta.type === 'citations_delta') block.citations = [block.citations ?? [], delta.citation].flat();
  }
}
