// What Chat Completions and Responses share in translating to and from the Messages API's blocks.
import type OpenAI from 'openai';
import type { Usage } from '../../../protocol/usage.ts';
import { type Block, type Message, type ToolCall, type ToolSpec, textOf } from '../../../protocol/wire.ts';
import { attempt } from '../../system/errors.ts';
import { isRecord } from '../../system/values.ts';
import { ModelError, type ModelRequest, type Reply, type ReplyListener } from '../provider.ts';
import { translatedReasoning } from '../request-body.ts';

/** One of OpenAI's two protocols. */
export interface Protocol<Body, Event> {
  /** Sends the body, and gives the events of the reply. */
  open(client: OpenAI, body: Body, signal: AbortSignal): Promise<{ data: AsyncIterable<Event>; response: Response }>;
  body(request: ModelRequest, server: string): Body;
  /** Gives undefined if the events end before the reply does. Not every server reports its usage. */
  read(
    events: AsyncIterable<Event>,
    server: string,
    listener: Pick<ReplyListener, 'onDelta' | 'onCall'>,
  ): Promise<(Omit<Reply, 'usage'> & Partial<Reply>) | undefined>;
}

export function systemText({ system }: ModelRequest): string {
  return system.filter((text) => /\S/.test(text)).join('\n\n');
}

export function functionsOf({
  tools,
}: ModelRequest): { name: string; description?: string; parameters: ToolSpec['input_schema'] }[] {
  return tools.map((tool) => {
    if ('input_schema' in tool)
      return { name: tool.name, description: tool.description, parameters: tool.input_schema };
    throw new ModelError('rejected', 'Only Claude can search the web. Map the alias "fast" to one of its models.');
  });
}

export type Part =
  { readonly type: 'text'; readonly text: string } | { readonly type: 'image' | 'pdf'; readonly url: string };

/** A user's message as tool results and the parts that follow them. A result holds only text, so its images follow too. */
export function splitResults({ content }: Message): { results: { id: string; text: string }[]; parts: Part[] } {
  const results: { id: string; text: string }[] = [];
  const parts: Part[] = [];
  for (const block of content) {
    if (block.type !== 'tool_result') {
      parts.push(...partsOf(block));
      continue;
    }
    const { tool_use_id: id, content: given = '', is_error } = block;
    const inner =
      typeof given === 'string' ? [{ type: 'text', text: given } as const] : (given as Block[]).flatMap(partsOf);
    const media = inner.filter(({ type }) => type !== 'text');
    const texts = inner.map((part) =>
      part.type === 'text' ? part.text : `[The ${part.type} is in the next message.]`,
    );
    results.push({ id, text: (is_error ? 'Error: ' : '') + texts.join('\n\n') });
    parts.push(...media);
  }
  return { results, parts };
}

function partsOf(block: Block): Part[] {
  if (block.type === 'text') return [{ type: 'text', text: block.text }];
  if (block.type !== 'image' && block.type !== 'document') return [];
  const { source } = block;
  const type = block.type === 'image' ? 'image' : 'pdf';
  if (source.type === 'base64') return [{ type, url: `data:${source.media_type};base64,${source.data}` }];
  return [{ type: 'text', text: source.type === 'text' ? source.data : JSON.stringify(source) }];
}

/** Text alone is sent as one string, which every server and chat template takes. */
export function contentOf<Translated>(
  parts: readonly Part[],
  translate: (part: Part) => Translated,
): string | Translated[] {
  return parts.every((part) => part.type === 'text') ? textOf(parts) : parts.map(translate);
}

/** Arguments that are not JSON are handed over as their raw text. */
export function callOf(id: string, name: string, text: string): ToolCall {
  return { type: 'tool_use', id, name, input: attempt(() => JSON.parse(text.trim() || '{}') as unknown) ?? text };
}

/** A block that shows the reasoning, if the server told any, and keeps what the server will want back. */
export function reasoningBlock(owner: string, thinking: string, state: object): Block {
  const data = JSON.stringify({ [owner]: state });
  return thinking ? { type: 'thinking', thinking, signature: data } : { type: 'redacted_thinking', data };
}

/** What `reasoningBlock` kept. The reasoning of another server or protocol would be refused. */
export function stateOf(owner: string, block: Block): unknown {
  const kept = attempt(() => JSON.parse(translatedReasoning(block) ?? 'null') as unknown);
  return isRecord(kept) ? kept[owner] : undefined;
}

/** OpenAI counts cached tokens as part of the prompt. */
export function usageOf(
  prompt: number,
  outputTokens: number,
  details?: { cached_tokens?: number; cache_write_tokens?: number } | null,
): Usage {
  const [cacheReadTokens, cacheWriteTokens] = [details?.cached_tokens ?? 0, details?.cache_write_tokens ?? 0];
  const inputTokens = Math.max(0, prompt - cacheReadTokens - cacheWriteTokens);
  return { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens };
}
