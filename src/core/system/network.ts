// Node's `fetch` ignores proxy variables, and gives up on a server that is silent for five minutes.

import type * as Undici from 'undici';
import { UserError } from './errors.ts';
import type { Environment } from './workspace.ts';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];
const NODE_SILENCE_MS = 300_000;

/** Sends this process's requests through the proxy in HTTPS_PROXY or HTTP_PROXY, except to the hosts in NO_PROXY. */
export async function useProxy(env: Environment): Promise<void> {
  const [httpProxy, httpsProxy] = ['HTTP_PROXY', 'HTTPS_PROXY'].map((name) => proxyIn(env, name));
  if (!httpProxy && !httpsProxy) return;
  const { EnvHttpProxyAgent, setGlobalDispatcher } = await loadUndici();
  // A proxy on another machine cannot reach a model on this one, and should not see what is sent to it.
  const isRemote = [httpProxy, httpsProxy].some((proxy) => proxy && !LOOPBACK.includes(new URL(proxy).hostname));
  const direct = env.no_proxy ?? env.NO_PROXY ?? '';
  if (direct.trim() === '*') return;
  const noProxy = [direct, ...(isRemote ? LOOPBACK : [])].join(',');
  setGlobalDispatcher(new EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy, proxyTunnel: false }));
}

/** The lower-case name wins, and `host:port` means HTTP, as in curl. */
function proxyIn(env: Environment, name: string): string {
  const value = (env[name.toLowerCase()] || env[name] || '').trim();
  const url = value && !value.includes('://') ? `http://${value}` : value;
  if (!url || (/^https?:/i.test(url) && URL.canParse(url))) return url;
  throw new UserError(
    `${name} must be an HTTP proxy's address, such as http://proxy.example:8080. Correct or unset it.`,
  );
}

/** A `fetch` that leaves it to its caller to end a silence of this length. */
export function fetchWaiting(silenceMs: number): typeof fetch {
  if (silenceMs < NODE_SILENCE_MS) return (input, init) => fetch(input, init);
  return async (input, init) => {
    const { getGlobalDispatcher } = await loadUndici();
    const dispatcher = {
      dispatch: (options: Undici.Dispatcher.DispatchOptions, handler: Undici.Dispatcher.DispatchHandler) =>
        getGlobalDispatcher().dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
    };
    return fetch(input, { ...init, dispatcher } as RequestInit);
  };
}

/** It is a CommonJS module, so a bundle has its exports under `default`. */
async function loadUndici(): Promise<typeof Undici> {
  return (await import('undici')).default as unknown as typeof Undici;
}

/** A `fetch` that follows redirects only within the server. Any other would take headers and the body elsewhere. */
export function withinServer(send: typeof fetch): typeof fetch {
  const follow = async (url: URL, init: RequestInit | undefined, hopsLeft: number): Promise<Response> => {
    const response = await send(url, { ...init, redirect: 'manual' });
    const next = [307, 308].includes(response.status) && URL.parse(response.headers.get('location') ?? '', url.href);
    if (!next || next.origin !== url.origin || hopsLeft === 0) return response;
    await response.body?.cancel();
    return follow(next, init, hopsLeft - 1);
  };
  return (input, init) => follow(new URL(input instanceof Request ? input.url : input), init, 5);
}
