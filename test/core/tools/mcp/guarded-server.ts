import { createHash } from 'node:crypto';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { serve } from '../serve.ts';
import { notesServer } from './notes-server.ts';

/** The notes server behind OAuth, with an authorization server that checks PKCE and takes each refresh token once. */
export async function guardedServer(onClose?: (close: () => void) => void, pageHost = '127.0.0.1') {
  const handler = createMcpHandler(notesServer);
  const state = { issued: 0, isExpired: false, isRevoked: false, refuses: false, registrations: 0 };
  let challenge: string | null = null;
  const origin = await serve(async (request) => {
    const { origin, pathname, searchParams: query } = new URL(request.url);
    switch (pathname) {
      case '/meta':
        return Response.json({ resource: `${origin}/mcp`, authorization_servers: [origin] });
      case '/.well-known/oauth-authorization-server':
        return Response.json({
          issuer: origin,
          authorization_endpoint: `${origin.replace('127.0.0.1', pageHost)}/ask`,
          token_endpoint: `${origin}/grant`,
          registration_endpoint: `${origin}/enrol`,
          response_types_supported: ['code'],
          code_challenge_methods_supported: ['S256'],
        });
      case '/enrol':
        return Response.json({ ...((await request.json()) as object), client_id: `client-${++state.registrations}` });
      case '/ask': {
        challenge = query.get('code_challenge');
        const answer = state.refuses ? 'error=access_denied' : 'code=good';
        return Response.redirect(`${query.get('redirect_uri')}?${answer}&state=${query.get('state')}`);
      }
      case '/grant': {
        const form = new URLSearchParams(await request.text());
        const proof = createHash('sha256')
          .update(form.get('code_verifier') ?? '')
          .digest('base64url');
        const isFresh = form.get('refresh_token') === `refresh-${state.issued}` && !state.isRevoked;
        if (proof !== challenge && !isFresh) return Response.json({ error: 'invalid_grant' }, { status: 400 });
        Object.assign(state, { issued: state.issued + 1, isExpired: false });
        return Response.json({
          token_type: 'Bearer',
          access_token: `access-${state.issued}`,
          refresh_token: `refresh-${state.issued}`,
        });
      }
      default:
        if (request.headers.get('authorization') === `Bearer access-${state.issued}` && !state.isExpired)
          return handler.fetch(request);
        return new Response('', {
          status: 401,
          headers: { 'www-authenticate': `Bearer resource_metadata="${origin}/meta"` },
        });
    }
  }, onClose);
  return { state, files: { '.mcp.json': { mcpServers: { notes: { url: `${origin}/mcp` } } } } };
}
