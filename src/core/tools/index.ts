// What the front ends use of the tools: signing in to MCP servers.

import { activeAgents } from '../config/agents/discover.ts';
import type { Config } from '../config/config.ts';
import { attempt } from '../system/errors.ts';
import { addressOf, type HttpAddress, serverEnvironment } from './mcp/address.ts';

export { isSignedIn, signIn, signOut } from './mcp/oauth.ts';

export interface RemoteServer {
  readonly name: string;
  readonly address: HttpAddress;
}

/** The configured and inline servers that are reached over HTTP, and so may have a sign-in. */
export function remoteServers(config: Config): RemoteServer[] {
  const inline = activeAgents(config).flatMap(({ mcpServers }) => mcpServers.filter((use) => use.inline !== undefined));
  const all = new Map([
    ...inline.map((use) => [use.name, use.inline] as const),
    ...[...config.servers().byName].map(([name, server]) => [name, server.config] as const),
  ]);
  const env = serverEnvironment(config);
  return [...all].flatMap(([name, server]) => {
    const address = attempt(() => addressOf(name, server, config.workspace.root, env));
    return address && address.type !== 'stdio' ? [{ name, address }] : [];
  });
}
