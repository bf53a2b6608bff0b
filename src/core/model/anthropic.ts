import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import { APIError } from '@anthropic-ai/sdk/error';
import type * as Api from '@anthropic-ai/sdk/resources/messages';
import { Messages } from '@anthropic-ai/sdk/resources/messages';
import { Models } from '@anthropic-ai/sdk/resources/models';
import type { Usage } from '../../protocol/usage.ts';
import type { Block } from '../../protocol/wire.ts';
import { UserError } from '../system/errors.ts';
import type { Workspace } from '../system/workspace.ts';
import { ANTHROPIC, type Endpoint, serverAddress } from './endpoint.ts';
import { diagnose, holdOf } from './errors.ts';
import { fromListing, resolveModel } from './models.ts';
import { type Model, ModelError, type Provider } from './provider.ts';
import { requestBody } from './request-body.ts';

/** The provider for Anthropic's API and for any other server that speaks it. */
export function anthropicProvider(endpoint: Endpoint, workspace: Workspace): Provider {
  const { key } = endpoint;
  const client = clientFor(endpoint);
  const listings = new Map<string, Partial<Model>>();
  let reached = false;

  /** A Claude model newer than the table starts with plain settings, and gains the rest once the server has told. */
  const listed = (id: string): Partial<Model> | undefined => {
    if (id.startsWith('claude-') && !listings.has(id)) {
      listings.set(id, {});
      const learn = async (): Promise<unknown> =>
        listings.set(id, fromListing(await new Models(client).retrieve(id, null, { timeout: 5000 })));
      learn().catch(() => undefined);
    }
    return listings.get(id);
  };

  return {
    record: { id: client.baseURL, aliases: endpoint.aliases ?? {} },

    model: (name) => resolveModel(workspace, name, endpoint.aliases ?? {}, listed),

    // A short key is a placeholder such as `ollama`, and also an ordinary word.
    redact: (text) => (key && key.length >= 16 ? text.replaceAll(key, '[API key]') : text),

    async send(request, listener) {
      const stream = new Messages(client).stream(requestBody(request), { signal: listener.signal });
      let soFar: Api.Message | undefined;
      stream.on('streamEvent', (event, snapshot) => {
        soFar = snapshot;
        if (event.type === 'message_start') {
          reached = true;
          listener.onStart(holdOf(stream.response?.headers) ?? 0);
        } else if (event.type === 'content_block_delta') {
          if (event.delta.type === 'text_delta') listener.onDelta('text', event.delta.text);
          if (event.delta.type === 'thinking_delta') listener.onDelta('thinking', event.delta.thinking);
        }
      });
      try {
        const { content, stop_reason, stop_details, usage } = await stream.finalMessage();
        return {
          content: content as Block[],
          stopReason: stop_reason ?? 'unknown',
          stopDetails: stop_details?.explanation ?? stop_details?.category ?? undefined,
          usage: usageOf(usage),
          webSearches: usage.server_tool_use?.web_search_requests,
        };
      } catch (error) {
        if (!soFar && stream.response?.headers.get('content-type')?.includes('text/html')) {
          throw new ModelError('setup', `${client.baseURL} answers with a web page. ${endpoint.advice.url}`);
        }
        const [kind, message] = diagnose(error, { model: request.model, server: client.baseURL, reached, endpoint });
        const retryAfterMs = error instanceof APIError ? holdOf(error.headers) : undefined;
        throw new ModelError(kind, message, { retryAfterMs, usage: soFar && brokenUsage(soFar, request.maxTokens) });
      }
    },
  };
}

/** The base client leaves the SDK's other APIs out of the bundle. */
function clientFor({ url, key, withheldHeaders = [], advice, silenceMs }: Endpoint): BaseAnthropic {
  const baseURL = serverAddress(url ?? ANTHROPIC);
  if (!baseURL)
    throw new UserError(`The server's address must start with http:// or https:// and hold no password. ${advice.url}`);
  if (!key && baseURL === ANTHROPIC) throw new UserError(`No model is set up. ${advice.key} ${advice.url}`);
  if (key && !/^[!-~]+$/.test(key)) {
    throw new UserError(`The API key holds a space or a character that no key has. ${advice.key}`);
  }
  // A local server can spend minutes on a long prompt before it says a word.
  const patience = silenceMs ?? (baseURL === ANTHROPIC ? 120_000 : 290_000);
  // Each option is given, since the SDK's defaults read the environment and the disk, and log to stdout.
  return new BaseAnthropic({
    baseURL,
    apiKey: key ?? 'none',
    defaultHeaders: {
      ...Object.fromEntries(withheldHeaders.map((name) => [name, undefined])),
      ...(!key && { Authorization: null }),
    },
    maxRetries: 0,
    timeout: patience,
    streamIdleTimeout: patience,
    logLevel: 'off',
    openTelemetry: false,
  });
}

function usageOf(usage: Partial<Api.Usage> = {}): Usage {
  return {
    inputTokens: usage.input_tokens ?? 0,
    outputTokens: usage.output_tokens ?? 0,
    cacheReadTokens: usage.cache_read_input_tokens ?? 0,
    cacheWriteTokens: usage.cache_creation_input_tokens ?? 0,
  };
}

/** The count of output tokens comes last in a stream, so a broken one is billed by the length of what arrived. */
function brokenUsage(message: Api.Message, maxTokens: number): Usage {
  const usage = usageOf(message.usage);
  const arrived = Math.ceil(JSON.stringify(message.content).length / 4);
  return { ...usage, outputTokens: Math.min(maxTokens, Math.max(usage.outputTokens, arrived)) };
}
