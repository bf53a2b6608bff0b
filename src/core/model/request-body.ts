import type { MessageCreateParamsBase } from '@anthropic-ai/sdk/resources/messages';
import type { ModelRequest } from './provider.ts';

/** One cache marker ends what siblings share, and the top-level one follows the end of the history. */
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
    messages: [...request.messages],
  };
}
