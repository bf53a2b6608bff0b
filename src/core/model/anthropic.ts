import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import * as sdkErrors from '@anthropic-ai/sdk/error';
import { Messages } from '@anthropic-ai/sdk/resources/messages';
import { Models } from '@anthropic-ai/sdk/resources/models';
import { UserError } from '../system/errors.ts';
import { fetchWaiting } from '../system/network.ts';
import type { Workspace } from '../system/workspace.ts';
import { ANTHROPIC, type Endpoint, serverAddress } from './endpoint.ts';
import { diagnose, holdOf } from './errors.ts';
import { ServerInspector } from './local.ts';
import { MessageAssembler } from './message-stream.ts';
import { fromListing, resolveModel } from './models.ts';
import { type Model, ModelError, type Provider } from './provider.ts';
import { requestBody } from './request-body.ts';
import { brokenUsage } from './tokens.ts';

/** The provider for Anthropic's API and for any other server that speaks it. */
export function anthropicProvider(endpoint: Endpoint, workspace: Workspace): Provider {
  const { key } = endpoint;
  const client = clientFor(endpoint);
  const listings = new Map<string, Partial<Model>>();
  const inspector = client.baseURL === ANTHROPIC ? undefined : new ServerInspector(client.baseURL, key);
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

  const model = (name: string): Model => resolveModel(workspace, name, endpoint.aliases ?? {}, listed, inspector);

  return {
    record: { id: client.baseURL, aliases: endpoint.aliases ?? {} },

    model,

    inspect: async (name) => inspector?.inspect(model(name).id),

    // A short key is a placeholder such as `ollama`, and also an ordinary word.
    redact: (text) => (key && key.length >= 16 ? text.replaceAll(key, '[API key]') : text),

    async send(request, { signal, onStart, onDelta }) {
      const assembler = new MessageAssembler();
      let hasBegun = false;
      try {
        const body = { ...requestBody(request), stream: true } as const;
        const { data: events, response } = await new Messages(client).create(body, { signal }).withResponse();
        if (response.headers.get('content-type')?.includes('text/html')) {
          events.controller.abort();
          throw new ModelError('setup', `${client.baseURL} answers with a web page. ${endpoint.advice.url}`);
        }
        for await (const event of events) {
          if (!hasBegun) onStart(holdOf(response.headers) ?? 0);
          hasBegun = reached = true;
          assembler.add(event);
          const delta = event.type === 'content_block_delta' ? event.delta : undefined;
          if (delta?.type === 'text_delta') onDelta('text', delta.text);
          if (delta?.type === 'thinking_delta') onDelta('thinking', delta.thinking);
        }
        // The SDK's stream ends without an error when it is aborted or cut.
        if (signal.aborted) throw new ModelError('aborted', 'stopped');
        if (!assembler.isWhole) throw new ModelError('transient', 'the reply broke off');
        return assembler.reply;
      } catch (error) {
        const [kind, message] = diagnose(error, sdkErrors, {
          model: request.model,
          server: client.baseURL,
          reached,
          endpoint,
        });
        const retryAfterMs = error instanceof sdkErrors.APIError ? holdOf(error.headers) : undefined;
        throw new ModelError(kind, message, {
          retryAfterMs,
          usage: hasBegun ? brokenUsage(assembler.reply, request) : undefined,
        });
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
      // The SDK sends the key as a bearer token, and some gateways read only this header.
      ...(key ? baseURL !== ANTHROPIC && { 'x-api-key': key } : { Authorization: null }),
    },
    fetch: fetchWaiting(patience),
    maxRetries: 0,
    timeout: patience,
    streamIdleTimeout: patience,
    logLevel: 'off',
    openTelemetry: false,
  });
}
