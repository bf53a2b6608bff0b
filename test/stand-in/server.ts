// A scripted Messages API on loopback, as strict as the real one is documented to be.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Message as ApiMessage } from '@anthropic-ai/sdk/resources/messages';
import type { MessageBatchResult } from '@anthropic-ai/sdk/resources/messages/batches';
import type { ErrorObject } from '@anthropic-ai/sdk/resources/shared';
import { Batches } from './batches.ts';
import { PromptCache } from './cache.ts';
import { compose, type Message } from './message.ts';
import { localModel, MODELS, modelInfo, type ServedModel } from './models.ts';
import { chainOf } from './prompt.ts';
import type { Request } from './request.ts';
import { sendJson, streamMessage, wholeMessage } from './respond.ts';
import { complaintAbout } from './rules.ts';
import { httpError, type Reply, type Script } from './script.ts';

export * from './request.ts';
export * from './script.ts';

export const KEY = 'sk-ant-stand-in-0123456789';
const MAX_BODY_BYTES = 32 * 1024 * 1024;

export interface StandInOptions {
  /** The key that it accepts, `KEY` by default. */
  readonly key?: string;
  /** Acts as llama.cpp or Ollama would: no key, cache, thinking or capability data. */
  readonly local?: boolean;
  /** With `local`, also answers that server's own routes, and treats a long prompt as it does. */
  readonly actsAs?: 'llama.cpp' | 'ollama';
  /** The ids that it serves; others give 404. By default the current Claude models, or any id if `local`. */
  readonly models?: readonly string[];
  /** Replaces every model's context window, in tokens of four characters. */
  readonly contextWindow?: number;
  /** The pause before each reply that names none of its own. */
  readonly delayMs?: number;
}

export interface Exchange {
  readonly request: Request;
  readonly headers: IncomingHttpHeaders;
  readonly bytes: number;
  /** By `performance.now()`. */
  readonly receivedAt: number;
  /** When the reply's first call had been sent whole. */
  firstCallAt?: number;
  endedAt?: number;
  /** Whether the connection closed before the reply had ended. */
  aborted?: boolean;
  usage?: Message['usage'];
}

export interface StandIn {
  readonly url: string;
  /** The variables that point Deputy at it. */
  readonly env: { readonly ANTHROPIC_BASE_URL: string; readonly ANTHROPIC_API_KEY?: string };
  /** The body of each request for a message, refused ones included. */
  readonly requests: Request[];
  /** The same, with headers, times and usage. */
  readonly exchanges: Exchange[];
  /** Why it refused requests of its own accord. Scripted faults are not listed; a script that throws is. */
  readonly rejected: string[];
  readonly batches: Batches;
  /** May be replaced at any time. */
  script: Script;
  close(): Promise<void>;
}

class Rejection extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export async function startStandIn(script: Script, options: StandInOptions = {}): Promise<StandIn> {
  const { key = KEY, local = false } = options;
  const cache = new PromptCache();
  const paused = new Set<string>();
  const ids = options.models ?? (local ? ['local-model'] : MODELS.map((model) => model.id));

  function modelFor(id: string): ServedModel {
    if (!ids.includes(id) && (options.models || !local)) throw new Rejection(404, `model: ${id}`);
    const model = (local ? undefined : MODELS.find((known) => known.id === id)) ?? localModel(id);
    return { ...model, contextWindow: options.contextWindow ?? model.contextWindow };
  }

  function checkKey({ headers }: IncomingMessage): void {
    const given = headers.authorization?.replace(/^Bearer /, '') ?? headers['x-api-key'];
    if (!local && given !== key) throw new Rejection(401, 'invalid API key');
  }

  function listModels(query: URLSearchParams): object {
    const owner = options.actsAs && { owned_by: options.actsAs === 'ollama' ? 'library' : 'llamacpp' };
    if (local) return { object: 'list', data: ids.map((id) => ({ id, object: 'model', ...owner })) };
    const from = ids.indexOf(query.get('after_id') ?? '') + 1;
    const page = ids.slice(from, from + Number(query.get('limit') ?? 20));
    const data = page.map((id) => modelInfo(modelFor(id)));
    return { data, has_more: from + page.length < ids.length, first_id: page[0], last_id: page.at(-1) };
  }

  function ownRoutes(): Record<string, object> {
    const window = options.contextWindow;
    if (options.actsAs === 'ollama')
      return { '/api/ps': { models: ids.map((name) => ({ name, context_length: window })) } };
    const props = {
      default_generation_settings: { n_ctx: window },
      total_slots: 4,
      model_alias: ids[0],
      modalities: { vision: false },
    };
    return options.actsAs ? { '/props': props } : {};
  }

  async function receive(incoming: IncomingMessage, response: ServerResponse): Promise<Exchange> {
    const body = await buffer(incoming);
    const receivedAt = performance.now();
    if (body.length > MAX_BODY_BYTES) throw new Rejection(413, 'Request exceeds the maximum size');
    const request: Request = JSON.parse(body.toString());
    const exchange: Exchange = { request, headers: incoming.headers, bytes: body.length, receivedAt };
    response.once('close', () => {
      exchange.endedAt = performance.now();
      exchange.aborted = !response.writableEnded;
    });
    standIn.requests.push(request);
    standIn.exchanges.push(exchange);
    return exchange;
  }

  async function answer(exchange: Exchange, response: ServerResponse): Promise<void> {
    const { request } = exchange;
    const submission = { request, model: modelFor(request.model), chain: chainOf(request), paused };
    const cutTo = options.actsAs === 'ollama' ? submission.model.contextWindow : Number.POSITIVE_INFINITY;
    const isCut = (submission.chain.at(-1)?.tokens ?? 0) > cutTo;
    const complaint = !isCut && complaintAbout(submission, local);
    if (complaint) throw new Rejection(400, complaint);

    const cached = cache.read(submission.model, submission.chain);
    const scripted = await standIn.script(request);
    const reply = typeof scripted === 'string' ? { text: scripted } : scripted;
    const delayMs = reply.delayMs ?? options.delayMs;
    if (delayMs) await sleep(delayMs, undefined, { ref: false });
    if (response.destroyed || sendFault(response, reply)) return;

    cached.publish();
    const message = compose(reply, submission, isCut ? { ...cached.usage, input_tokens: cutTo } : cached.usage);
    exchange.usage = message.usage;
    if (message.stopReason === 'pause_turn') paused.add(submission.chain.at(-1)?.digest ?? '');
    if (request.stream)
      await streamMessage(response, message, reply, () => (exchange.firstCallAt ??= performance.now()));
    else sendJson(response, 200, wholeMessage(message), reply.headers);
  }

  async function answerInBatch(request: Request): Promise<MessageBatchResult> {
    const exchange: Exchange = { request, headers: {}, bytes: 0, receivedAt: performance.now() };
    standIn.requests.push(request);
    standIn.exchanges.push(exchange);
    const submission = { request, model: modelFor(request.model), chain: chainOf(request), paused };
    const complaint = complaintAbout(submission, local);
    if (complaint) standIn.rejected.push(complaint);
    const scripted = complaint ? httpError(400, complaint) : await standIn.script(request);
    const reply = typeof scripted === 'string' ? { text: scripted } : scripted;
    if (reply.fault?.kind === 'status') {
      return { type: 'errored', error: { type: 'error', request_id: null, error: reply.fault.error as ErrorObject } };
    }
    const message = compose(reply, submission, cache.read(submission.model, submission.chain).usage);
    exchange.usage = message.usage;
    return { type: 'succeeded', message: wholeMessage(message) as ApiMessage };
  }

  async function route(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams } = new URL(incoming.url ?? '/', 'http://stand-in');
    const own = ownRoutes()[pathname];
    if (own) return sendJson(response, 200, own);
    if (!local && pathname.startsWith('/v1/messages/batches')) {
      checkKey(incoming);
      return standIn.batches.route(incoming, response, pathname);
    }
    const exchange = pathname === '/v1/messages' ? await receive(incoming, response) : undefined;
    const modelId = /^\/v1\/models\/(.+)$/.exec(pathname)?.[1];
    if (!exchange && !modelId && pathname !== '/v1/models') throw new Rejection(404, `Not found: ${pathname}`);
    checkKey(incoming);
    if (exchange) await answer(exchange, response);
    else sendJson(response, 200, modelId ? modelInfo(modelFor(modelId)) : listModels(searchParams));
  }

  const server = createServer({ noDelay: true, keepAliveTimeout: 60_000 }, (incoming, response) => {
    route(incoming, response).catch((error: Error) => {
      if (response.destroyed) return;
      standIn.rejected.push(error.message);
      if (response.headersSent) response.destroy();
      else sendFault(response, httpError(error instanceof Rejection ? error.status : 400, error.message));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const standIn: StandIn = {
    url,
    env: { ANTHROPIC_BASE_URL: url, ...(!local && { ANTHROPIC_API_KEY: key }) },
    requests: [],
    exchanges: [],
    rejected: [],
    batches: new Batches(answerInBatch),
    script,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
  return standIn;
}

/** Sends the reply if it is an HTTP error, and says whether it was. */
function sendFault(response: ServerResponse, { fault, headers }: Reply): boolean {
  if (fault?.kind !== 'status') return false;
  sendJson(response, fault.status, { type: 'error', error: fault.error }, headers);
  return true;
}
