// The Messages API: Anthropic's own, and any other server's that speaks it.
import { BaseAnthropic, type ClientOptions } from '@anthropic-ai/sdk/client';
import * as sdkErrors from '@anthropic-ai/sdk/error';
import { Messages } from '@anthropic-ai/sdk/resources/messages';
import { type ModelInfo, Models } from '@anthropic-ai/sdk/resources/models';
import { EFFORTS } from '../../protocol/choices.ts';
import { fetchWaiting, withinServer } from '../system/network.ts';
import { ANTHROPIC, addressOf, type Endpoint, silenceOf } from './endpoint.ts';
import { diagnose, holdOf } from './errors.ts';
import { MessageAssembler } from './message-stream.ts';
import { type Driver, LIST_MS, type Listing, ModelError, type Transport } from './provider.ts';
import { requestBody } from './request-body.ts';
import { brokenUsage } from './tokens.ts';

export const driver: Driver = {
  body: requestBody,
  connect(endpoint) {
    const client = clientFor(endpoint);
    return {
      ...messagesTransport(client, endpoint, requestBody),
      batches: async (model) => (await import('./batches.ts')).batchApi(client, endpoint, model),
      list: async () => (await new Models(client).list({ limit: 1000 }, { timeout: LIST_MS })).data.map(listingOf),
    };
  },
};

/** The clouds' clients are kinds of the base client, so they send in the same way. */
export function messagesTransport(client: BaseAnthropic, endpoint: Endpoint, bodyOf: typeof requestBody): Transport {
  const server = addressOf(endpoint);
  let reached = false;
  return {
    async send(request, { signal, onStart, onDelta, onCall }) {
      const assembler = new MessageAssembler();
      let hasBegun = false;
      try {
        const body = { ...bodyOf(request), stream: true } as const;
        const { data: events, response } = await new Messages(client).create(body, { signal }).withResponse();
        if (response.headers.get('content-type')?.includes('text/html')) {
          events.controller.abort();
          throw new ModelError('setup', `${server} answers with a web page. ${endpoint.advice.url}`);
        }
        for await (const event of events) {
          if (!hasBegun) onStart(holdOf(response.headers) ?? 0);
          hasBegun = reached = true;
          assembler.add(event);
          const delta = event.type === 'content_block_delta' ? event.delta : undefined;
          if (delta?.type === 'text_delta') onDelta('text', delta.text);
          if (delta?.type === 'thinking_delta') onDelta('thinking', delta.thinking);
          const block = event.type === 'content_block_stop' ? assembler.blockAt(event.index) : undefined;
          if (block?.type === 'tool_use') onCall?.(block);
        }
        // The SDK's stream ends without an error when it is aborted or cut.
        if (signal.aborted) throw new ModelError('aborted', 'stopped');
        if (!assembler.isWhole) throw new ModelError('transient', 'the reply broke off');
        return assembler.reply;
      } catch (error) {
        const [kind, message] = diagnose(error, sdkErrors, { model: request.model, server, reached, endpoint });
        const retryAfterMs = error instanceof sdkErrors.APIError ? holdOf(error.headers) : undefined;
        throw new ModelError(kind, message, {
          retryAfterMs,
          usage: hasBegun ? brokenUsage(assembler.reply, request) : undefined,
        });
      }
    },
  };
}

type SharedOptions = Pick<
  ClientOptions,
  'baseURL' | 'defaultHeaders' | 'fetch' | 'maxRetries' | 'timeout' | 'streamIdleTimeout' | 'logLevel' | 'openTelemetry'
>;

/** Each option is given, since the SDK's defaults read the environment and the disk, and log to stdout. */
export function clientOptions(endpoint: Endpoint, headers: Record<string, string | null> = {}): SharedOptions {
  const patience = silenceOf(endpoint);
  const withheld = Object.fromEntries((endpoint.withheldHeaders ?? []).map((name) => [name, undefined]));
  return {
    baseURL: addressOf(endpoint),
    defaultHeaders: { ...withheld, ...headers },
    fetch: withinServer(fetchWaiting(patience)),
    maxRetries: 0,
    timeout: patience,
    streamIdleTimeout: patience,
    logLevel: 'off',
    openTelemetry: false,
  };
}

/** The base client leaves the SDK's other APIs out of the bundle. */
function clientFor(endpoint: Endpoint): BaseAnthropic {
  const { key } = endpoint;
  // The SDK sends the key as a bearer token, and some gateways read only the other header.
  const gateway = key && addressOf(endpoint) !== ANTHROPIC ? { 'x-api-key': key } : undefined;
  return new BaseAnthropic({
    ...clientOptions(endpoint, key ? gateway : { Authorization: null }),
    apiKey: key ?? 'none',
  });
}

/** Only Anthropic's own list has more than the ids. */
function listingOf({ id, capabilities, max_input_tokens, max_tokens }: ModelInfo): Listing {
  return {
    id,
    ...(max_input_tokens && { contextWindow: max_input_tokens }),
    ...(max_tokens && { maxOutput: max_tokens }),
    ...(capabilities?.thinking && {
      thinking: capabilities.thinking.types.adaptive.supported,
      efforts: EFFORTS.filter((effort) => capabilities.effort[effort]?.supported),
      caching: true,
    }),
  };
}
