import type { Command } from 'commander';
import { UserError } from '../../core/system/errors.ts';
import { configOf } from '../options.ts';
import { tell } from '../terminal.ts';

export function declare(program: Command): void {
  const mcp = program.command('mcp').description('sign in to an MCP server, or out of it');
  mcp
    .command('login <server>')
    .description('sign in through a browser')
    .option('--trust', "use the project's servers without asking")
    .action((name: string, { trust }: { trust?: boolean }) => change(name, 'in', trust));
  mcp
    .command('logout <server>')
    .description("delete the server's tokens")
    .action((name: string) => change(name, 'out', true));
}

async function change(name: string, way: 'in' | 'out', isTrusted = false): Promise<void> {
  const { remoteServers, signIn, signOut } = await import('../../core/tools/index.ts');
  const { commandLineOAuth } = await import('../oauth.ts');
  const config = await configOf();
  const { workspace } = config;
  // A project's address and headers can hold the user's variables.
  if (!isTrusted) await (await import('../execute.ts')).requireTrust(workspace, []);
  const servers = remoteServers(config);
  const address = servers.find((server) => server.name === name)?.address;
  if (!address) {
    const known = servers.map((server) => server.name).join(', ') || 'none';
    throw new UserError(`There is no MCP server "${name}" with a "url". Those that have one: ${known}.`);
  }
  if (way === 'out') await signOut(address, commandLineOAuth(workspace));
  else await signIn(name, address, commandLineOAuth(workspace));
  tell(`Signed ${way === 'in' ? 'in to' : 'out of'} ${name}.`);
}
