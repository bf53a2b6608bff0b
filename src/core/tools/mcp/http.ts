import { SSEClientTransport, StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import type { OAuthHost } from '../../context/host.ts';
import type { HttpAddress } from './address.ts';
import { storedTokens } from './oauth.ts';

const MAX_MESSAGE_BYTES = 10_000_000;
const NEWLINE = 0x0a;

export function httpTransport(name: string, address: HttpAddress, oauth: OAuthHost | undefined): Transport {
  const { type, url, headers } = address;
  const hasOwnToken = Object.keys(headers).some((header) => header.toLowerCase() === 'authorization');
  const sent = new WeakMap<Response, string>();
  const send: typeof boundedFetch = async (target, init) => {
    const response = await boundedFetch(target, init);
    sent.set(response, new Headers(init?.headers).get('authorization') ?? '');
    return response;
  };
  const authProvider =
    oauth && !hasOwnToken ? storedTokens(name, address, oauth, (response) => sent.get(response)) : undefined;
  const options = { requestInit: { headers }, authProvider, fetch: send };
  return type === 'sse'
    ? new SSEClientTransport(new URL(url), options)
    : new StreamableHTTPClientTransport(new URL(url), options);
}

/** A stream of events may go on for ever, so there the limit is on each line. */
async function boundedFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  if (!response.body || (response.status >= 300 && response.status < 400)) return response;
  const isStream = response.headers.get('content-type')?.includes('text/event-stream');
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      size = isStream && chunk.includes(NEWLINE) ? 0 : size + chunk.length;
      if (size > MAX_MESSAGE_BYTES) throw new Error('It sent a message of more than 10 MB');
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(limit), response);
}
