// A server that speaks another API and has the Messages stand-in answer, so that one script plays on every provider.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { KEY, type StandIn } from '../server.ts';

export interface Dialect {
  readonly path: RegExp;
  /** The request as the Messages API has it. Throws where the real server is documented to give 400. */
  request(body, match: RegExpExecArray): object;
  readonly contentType?: string;
  /** Gives a function that translates each event of one reply. */
  writer(body): (event) => string | Uint8Array;
}

export interface Front {
  readonly url: string;
  readonly exchanges: { path: string; headers: IncomingHttpHeaders; body }[];
  /** The rows of `GET /v1/models`. */
  models: object[];
  close(): Promise<void>;
}

export const sse = (data: object): string => `data: ${JSON.stringify(data)}\n\n`;

export function refuseIf(isWrong: unknown, message: string): void {
  if (isWrong) throw new Error(message);
}

export function askStandIn(api: StandIn, request: object, signal?: AbortSignal): Promise<Response> {
  const body = JSON.stringify({ ...request, stream: true });
  return fetch(`${api.url}/v1/messages`, { method: 'POST', headers: { 'x-api-key': KEY }, body, signal });
}

export async function* eventsOf(response: Response) {
  let rest = '';
  for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
    const events = (rest + text).split('\n\n');
    rest = events.pop()!;
    for (const event of events) yield JSON.parse(event.slice(event.indexOf('data: ') + 6));
  }
}

export async function startFront(dialect: Dialect, api: StandIn): Promise<Front> {
  const server = createServer(async (incoming, response) => {
    const send = (status: number, body: object, headers = {}) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    const path = decodeURIComponent(incoming.url!);
    const match = dialect.path.exec(path);
    if (/\/models(\?|$)/.test(path)) return send(200, { object: 'list', data: front.models });
    if (!match) return send(404, { error: { message: 'Not found' } });

    const body = await json(incoming);
    front.exchanges.push({ path, headers: incoming.headers, body });
    const hangUp = new AbortController();
    response.once('close', () => hangUp.abort());
    let request: object;
    try {
      request = dialect.request(body, match);
    } catch (error) {
      api.rejected.push((error as Error).message);
      return send(400, { error: { message: (error as Error).message } });
    }
    try {
      const answer = await askStandIn(api, request, hangUp.signal);
      const wait = answer.headers.get('retry-after');
      if (!answer.ok) return send(answer.status, (await answer.json()) as object, wait ? { 'retry-after': wait } : {});
      response.writeHead(200, { 'content-type': dialect.contentType ?? 'text/event-stream' });
      const write = dialect.writer(body);
      for await (const event of eventsOf(answer)) response.write(write(event));
      return response.end();
    } catch {
      return response.socket?.end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const front: Front = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    exchanges: [],
    models: [],
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
  return front;
}
