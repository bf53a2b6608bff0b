import { resolve } from 'node:path';
import type * as z from 'zod';
import type { Config } from '../../config/config.ts';
import { serverConfig } from '../../config/mcp-servers.ts';
import { UserError } from '../../system/errors.ts';
import type { Environment } from '../../system/workspace.ts';

export type Address =
  | {
      readonly type: 'stdio';
      readonly file: string;
      readonly args: readonly string[];
      readonly cwd: string;
      readonly env: Environment;
    }
  | HttpAddress;

export interface HttpAddress {
  readonly type: 'http' | 'sse';
  readonly url: string;
  readonly headers: Record<string, string>;
  readonly oauth: Extract<z.infer<typeof serverConfig>, { url: string }>['oauth'];
}

export function serverEnvironment({ settings, workspace }: Config): Environment {
  return { ...settings().env, CLAUDE_PROJECT_DIR: workspace.root };
}

/** A server's configuration with its variables filled in. */
export function addressOf(name: string, configuration: unknown, cwd: string, env: Environment): Address {
  const fault = (words: string): UserError => new UserError(`The MCP server "${name}" ${words}`);
  const config = serverConfig.safeParse(configuration).data;
  if (!config) throw fault('needs a "command", or a "url" with the type http or sse.');

  const expand = (text: string): string =>
    text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, variable: string, fallback: string | undefined) => {
      const value = env[variable] || (fallback ?? env[variable]);
      if (value === undefined) throw fault(`needs the environment variable ${variable}, which is not set.`);
      return value;
    });
  const expandAll = (record: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(record).map(([key, value]) => [key, expand(value)]));

  if (config.type === 'stdio') {
    return {
      type: 'stdio',
      file: expand(config.command),
      args: config.args.map(expand),
      cwd: resolve(cwd, expand(config.cwd ?? '.')),
      env: { ...env, ...expandAll(config.env) },
    };
  }
  const url = expand(config.url);
  if (!URL.canParse(url)) throw fault(`has a url that is not an address: ${config.url}`);
  const { clientId, clientSecret } = config.oauth;
  const oauth = {
    ...config.oauth,
    clientId: clientId && expand(clientId),
    clientSecret: clientSecret && expand(clientSecret),
  };
  return { type: config.type === 'sse' ? 'sse' : 'http', url, headers: expandAll(config.headers), oauth };
}
