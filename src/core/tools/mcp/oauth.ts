// Signing in to a server. The client library does the protocol, and the front end keeps the secrets.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import {
  type AuthProvider,
  auth,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import { headline } from '../../../protocol/format.ts';
import type { OAuthHost } from '../../context/host.ts';
import { oneAtATime, readBody, unlessAborted } from '../../system/async.ts';
import { attempt, messageOf, UserError } from '../../system/errors.ts';
import type { HttpAddress } from './address.ts';

const SIGN_IN_MINUTES = 5;
const REQUEST_TIMEOUT_MS = 30_000;

/** What is kept of a sign-in. */
interface Session {
  readonly version: 1;
  readonly redirectUrl: string;
  client?: StoredOAuthClientInformation;
  discovery?: OAuthDiscoveryState;
  tokens?: StoredOAuthTokens;
}

export class SignInNeeded extends UserError {
  constructor(name: string) {
    super(
      `The MCP server "${name}" needs a sign-in (HTTP 401). Run "deputy mcp login ${name}", or in VS Code "Deputy: Sign In to MCP Server".`,
    );
  }
}

/**
 * Sends the stored token, and renews it when it is refused. It never starts a sign-in: only the user does.
 * `authorizationOf` gives the header that a response's request had.
 */
export function storedTokens(
  name: string,
  address: HttpAddress,
  host: OAuthHost,
  authorizationOf: (response: Response) => string | undefined,
): AuthProvider {
  const renew = async (refused: string | undefined): Promise<void> => {
    const session = await load(address, host);
    // Another request or window has renewed it, and a refresh token may work only once.
    if (session?.tokens && `Bearer ${session.tokens.access_token}` !== refused) return;
    if (!session?.tokens?.refresh_token) throw new SignInNeeded(name);
    const result = await auth(providerFor(session, address), { serverUrl: address.url, fetchFn });
    if (result !== 'AUTHORIZED') throw new SignInNeeded(name);
    await host.secrets.store(keyOf(address), JSON.stringify(session));
  };
  return {
    token: async () => (await load(address, host))?.tokens?.access_token,
    async onUnauthorized({ response }) {
      // Such a server wants the key that the user put in a header, and has no sign-in.
      if (Object.keys(address.headers).length > 0 && !response.headers.has('www-authenticate')) {
        throw new Error('HTTP 401. Check its "headers"');
      }
      await oneAtATime(keyOf(address), () => renew(authorizationOf(response)));
    },
  };
}

/** Has the user approve Deputy in a browser, and stores the tokens. */
export async function signIn(name: string, address: HttpAddress, host: OAuthHost, signal?: AbortSignal): Promise<void> {
  const state = randomBytes(16).toString('hex');
  const { callbackPort } = address.oauth;
  const listener = createServer();
  const answer = new Promise<URLSearchParams>((resolve) => {
    listener.on('request', ({ url = '' }, response) => {
      const query = new URLSearchParams(url.slice(url.indexOf('?')));
      const isOurs = query.get('state') === state;
      response.writeHead(isOurs ? 200 : 404, { 'content-type': 'text/plain; charset=utf-8' });
      response.end(isOurs ? 'You can close this tab and go back to Deputy.' : '', () => isOurs && resolve(query));
    });
  });
  const timeout = AbortSignal.timeout(SIGN_IN_MINUTES * 60_000);
  const work = async (): Promise<Session> => {
    await once(listener.listen(callbackPort ?? 0, '127.0.0.1'), 'listening');
    const { port } = listener.address() as AddressInfo;
    // A client that was registered for Claude Code has this address on record.
    const local = `http://${callbackPort ? 'localhost' : '127.0.0.1'}:${port}/callback`;
    const session: Session = { version: 1, redirectUrl: (await host.reachable?.(local)) ?? local };
    const provider: OAuthClientProvider = {
      ...providerFor(session, address),
      state: () => state,
      redirectToAuthorization(url) {
        if (!/^https?:$/.test(url.protocol)) throw new Error('its sign-in page is no web address');
        return host.openBrowser(url.href);
      },
    };
    const options = { serverUrl: address.url, fetchFn, ...(await challengeOf(address)) };
    await auth(provider, options);
    const query = await answer;
    const code = query.get('code');
    if (!code) throw new Error(query.get('error_description') ?? query.get('error') ?? 'no code came back');
    await auth(provider, { ...options, authorizationCode: code, iss: query.get('iss') ?? undefined });
    return session;
  };
  try {
    const session = await unlessAborted(work(), AbortSignal.any(signal ? [signal, timeout] : [timeout]));
    await host.secrets.store(keyOf(address), JSON.stringify(session));
  } catch (error) {
    signal?.throwIfAborted();
    const why = timeout.aborted ? `it was not finished in ${SIGN_IN_MINUTES} minutes` : headline(messageOf(error), 500);
    throw new UserError(`The sign-in to the MCP server "${name}" failed: ${why}`);
  } finally {
    listener.close().closeAllConnections();
  }
}

export async function signOut(address: HttpAddress, host: OAuthHost): Promise<void> {
  await host.secrets.delete(keyOf(address));
}

export async function isSignedIn(address: HttpAddress, host: OAuthHost): Promise<boolean> {
  return (await load(address, host))?.tokens !== undefined;
}

/** Where the server's refusal says to sign in, and for which scope. */
async function challengeOf({
  type,
  url,
  headers,
  oauth,
}: HttpAddress): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const response = await fetch(url, {
    headers: { ...headers, accept: 'application/json, text/event-stream', 'content-type': 'application/json' },
    ...(type === 'http' && { method: 'POST', body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }) }),
    redirect: 'manual',
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
  await response.body?.cancel();
  const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response);
  return { resourceMetadataUrl, scope: oauth.scopes ?? scope };
}

function providerFor(session: Session, { oauth }: HttpAddress): OAuthClientProvider {
  const configured =
    oauth.clientId === undefined ? undefined : { client_id: oauth.clientId, client_secret: oauth.clientSecret };
  let verifier = '';
  return {
    redirectUrl: session.redirectUrl,
    sdkLogger: {},
    clientMetadata: {
      client_name: 'Deputy',
      redirect_uris: [session.redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
    clientInformation: () => session.client ?? configured,
    saveClientInformation: (client) => void Object.assign(session, { client }),
    discoveryState: () => session.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(session, { discovery }),
    tokens: () => session.tokens,
    saveTokens: (tokens) => void Object.assign(session, { tokens }),
    invalidateCredentials: () => void Object.assign(session, { tokens: undefined }),
    codeVerifier: () => verifier,
    saveCodeVerifier(value) {
      verifier = value;
    },
    redirectToAuthorization() {},
  };
}

async function fetchFn(url: string | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  return response.body ? new Response(await readBody(response, 1), response) : response;
}

/** Tokens belong to an address, not to a name, so no project can get them by naming its own server alike. */
function keyOf({ url }: HttpAddress): string {
  return `mcp:${url}`;
}

async function load(address: HttpAddress, host: OAuthHost): Promise<Session | undefined> {
  const text = await host.secrets.get(keyOf(address));
  return text === undefined ? undefined : attempt(() => JSON.parse(text) as Session);
}
