// Sends either of OpenAI's protocols through the official package.
import OpenAI from 'openai';
import * as z from 'zod';
import { NO_SPEND } from '../../../protocol/usage.ts';
import { toBlocks } from '../../../protocol/wire.ts';
import { fetchWaiting, withinServer } from '../../system/network.ts';
import { addressOf, type Endpoint, silenceOf } from '../endpoint.ts';
import { diagnose, holdOf } from '../errors.ts';
import { type Driver, LIST_MS, type Listing, ModelError, type Reply, type Transport } from '../provider.ts';
import { brokenUsage } from '../tokens.ts';
import type { Protocol } from './translate.ts';

export function driverFor<Body extends object, Event>(protocol: Protocol<Body, Event>): Driver {
  return {
    body: (request, server) => protocol.body(request, server),
    connect: (endpoint) => transportFor(protocol, endpoint),
  };
}

function transportFor<Body, Event>(protocol: Protocol<Body, Event>, endpoint: Endpoint): Transport {
  const client = clientFor(endpoint);
  const server = addressOf(endpoint);
  // Companies that charge by the token run vLLM too, behind HTTPS and a key.
  const isPrivate = !endpoint.key || server.startsWith('http:');
  let reached = false;
  return {
    list: async () =>
      (await client.models.list({ timeout: LIST_MS })).data.map((row) => listingOf(listed.parse(row), isPrivate)),

    async send(request, { signal, onStart, onDelta, onCall }) {
      // The package limits only the wait for the headers.
      const silence = new AbortController();
      const timer = setTimeout(() => silence.abort(), silenceOf(endpoint));
      let arrived: string | undefined;
      const watched = async function* (events: AsyncIterable<Event>): AsyncGenerator<Event> {
        for await (const event of events) {
          timer.refresh();
          if (arrived === undefined) onStart(0);
          arrived ??= '';
          reached = true;
          yield event;
        }
      };
      try {
        const body = protocol.body(request, server);
        const { data, response } = await protocol.open(client, body, AbortSignal.any([signal, silence.signal]));
        if (response.headers.get('content-type')?.includes('text/html')) {
          throw new ModelError('setup', `${server} answers with a web page. ${endpoint.advice.url}`);
        }
        const reply = await protocol.read(watched(data), server, {
          onCall,
          onDelta(kind, text) {
            arrived += text;
            onDelta(kind, text);
          },
        });
        // The package's stream ends without an error when it is aborted or cut.
        if (signal.aborted) throw new ModelError('aborted', 'stopped');
        if (!reply) throw new ModelError('transient', 'the reply broke off');
        return { ...reply, usage: reply.usage ?? NO_SPEND.usage };
      } catch (error) {
        const cause = silence.signal.aborted ? new OpenAI.APIConnectionTimeoutError() : error;
        const [kind, message] = diagnose(cause, OpenAI, { model: request.model, server, reached, endpoint });
        const retryAfterMs = error instanceof OpenAI.APIError ? holdOf(error.headers) : undefined;
        const soFar: Reply = { content: toBlocks(arrived ?? ''), stopReason: '', usage: NO_SPEND.usage };
        const usage = arrived === undefined ? undefined : brokenUsage(soFar, request);
        throw new ModelError(kind, message, { retryAfterMs, usage });
      } finally {
        clearTimeout(timer);
        silence.abort();
      }
    },
  };
}

function clientFor(endpoint: Endpoint): OpenAI {
  const { key, withheldHeaders = [] } = endpoint;
  const address = addressOf(endpoint);
  // Gemini's address has its version inside it. All the others end with /v1.
  const baseURL = /\/v\d\w*(\/|$)/.test(new URL(address).pathname) ? address : `${address}/v1`;
  // Each option is given, since the package's defaults read the environment, which is meant for OpenAI alone.
  return new OpenAI({
    baseURL,
    apiKey: key ?? 'none',
    adminAPIKey: null,
    organization: null,
    project: null,
    defaultHeaders: {
      ...Object.fromEntries(withheldHeaders.map((name) => [name, null])),
      Authorization: key ? `Bearer ${key}` : null,
    },
    fetch: withinServer(fetchWaiting(silenceOf(endpoint))),
    maxRetries: 0,
    timeout: silenceOf(endpoint),
    logLevel: 'off',
  });
}

const count = z.int().positive().optional().catch(undefined);
const usdPerToken = z.coerce.number().nonnegative();

/** A row of `/models`, with what OpenRouter and vLLM add to it. */
const listed = z.object({
  id: z.string(),
  owned_by: z.string().catch(''),
  context_length: count,
  max_model_len: count,
  top_provider: z.object({ max_completion_tokens: count }).optional().catch(undefined),
  pricing: z
    .object({ prompt: usdPerToken, completion: usdPerToken, input_cache_read: usdPerToken.optional() })
    .optional()
    .catch(undefined),
});

/** The owners that vLLM and LM Studio give their models. */
const SELF_HOSTED = ['vllm', 'organization_owner'];

function listingOf(row: z.infer<typeof listed>, isPrivate: boolean): Listing {
  const contextWindow = row.context_length ?? row.max_model_len;
  const rates =
    row.pricing ?? (isPrivate && SELF_HOSTED.includes(row.owned_by) ? { prompt: 0, completion: 0 } : undefined);
  const perMillion = (usd: number): number => Number((usd * 1e6).toPrecision(6));
  return {
    // Gemini lists `models/gemini-…`, and takes the name alone.
    id: row.id.replace(/^models\//, ''),
    ...(contextWindow && {
      contextWindow,
      // These servers refuse a request whose prompt and longest reply together exceed the window.
      maxOutput: Math.min(row.top_provider?.max_completion_tokens ?? 32_000, Math.floor(contextWindow / 5)),
    }),
    ...(rates && {
      price: {
        input: perMillion(rates.prompt),
        output: perMillion(rates.completion),
        cacheRead: perMillion(rates.input_cache_read ?? rates.prompt),
      },
    }),
  };
}
