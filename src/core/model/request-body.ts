import type { MessageCreateParamsBase } from '@anthropic-ai/sdk/resources/messages';
import type { Block, Message } from '../../protocol/wire.ts';
import type { ModelRequest } from './provider.ts';

/** One cache marker ends the prefix that siblings share. The top-level marker moves with the end of the history. */
export function requestBody(request: ModelRequest): MessageCreateParamsBase {
  const { cacheTtl, effort, tools } = request;
  const cache = cacheTtl && {
    cache_control: { type: 'ephemeral' as const, ...(cacheTtl === '1h' && { ttl: cacheTtl }) },
  };
  const system = request.system
    .filter((text) => /\S/.test(text))
    .map((text, index) => ({ type: 'text' as const, text, ...(index === 0 && cache) }));
  return {
    model: request.model,
    max_tokens: request.maxTokens,
    ...(request.thinking && { thinking: { type: 'adaptive', display: 'summarized' } }),
    ...(effort && { output_config: { effort } }),
    ...cache,
    ...(tools.length > 0 && { tools: [...tools] }),
    ...(system.length > 0 && { system }),
    messages: request.messages.flatMap(withoutTranslatedReasoning),
  };
}

/** Bedrock and Vertex are not known to take the top-level marker, so it goes on the last block. */
export function cloudRequestBody(request: ModelRequest): MessageCreateParamsBase {
  const { cache_control, ...body } = requestBody(request);
  const last = body.messages.at(-1) as Message | undefined;
  if (!cache_control || last?.role !== 'user') return body;
  const content = last.content.with(-1, { ...last.content.at(-1), cache_control } as Block);
  return { ...body, messages: body.messages.with(-1, { ...last, content }) };
}

/** Other APIs keep their reasoning as JSON, in the place of Anthropic's signature. Undefined for any other block. */
export function translatedReasoning(block: Block): string | undefined {
  const data = block.type === 'thinking' ? block.signature : block.type === 'redacted_thinking' ? block.data : '';
  return data?.startsWith('{') ? data : undefined;
}

function withoutTranslatedReasoning(message: Message): Message[] {
  const content = message.content.filter((block) => !translatedReasoning(block));
  return content.length > 0 ? [{ ...message, content }] : [];
}
