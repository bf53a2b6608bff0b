import { MODEL_ALIASES } from '../../protocol/choices.ts';
import type { Environment } from '../system/workspace.ts';

export const ANTHROPIC = 'https://api.anthropic.com';

/** A server that speaks the Messages API. It never comes from a project's files. */
export interface Endpoint {
  /** Absent means Anthropic's own. */
  readonly url?: string;
  readonly key?: string;
  /** The SDK sends ANTHROPIC_CUSTOM_HEADERS to any server. These are meant for another. */
  readonly withheldHeaders?: readonly string[];
  /** The server's own model for an alias, such as `{sonnet: 'qwen3-coder'}`. */
  readonly aliases?: Readonly<Record<string, string>>;
  /** How long the server may say nothing before the request is tried again. */
  readonly silenceMs?: number;
  /** Tells the user where this front end takes a key, an address and aliases. */
  readonly advice: { readonly key: string; readonly url: string; readonly model: string };
}

export function endpointFromEnvironment(env: Environment): Pick<Endpoint, 'url' | 'key' | 'aliases'> {
  const given = (name: string): string | undefined => env[`ANTHROPIC_${name}`]?.trim() || undefined;
  const aliases = MODEL_ALIASES.map((alias) => [alias, given(`DEFAULT_${alias.toUpperCase()}_MODEL`)]);
  return {
    url: given('BASE_URL'),
    key: given('API_KEY') ?? given('AUTH_TOKEN'),
    aliases: Object.fromEntries(aliases.filter(([, model]) => model)),
  };
}

/** The environment's key, headers and aliases belong to the environment's server, and go to no other. */
export function environmentFor(
  server: string,
  env: Environment,
): Pick<Endpoint, 'key' | 'aliases' | 'withheldHeaders'> {
  const { url = ANTHROPIC, ...given } = endpointFromEnvironment(env);
  if (server === serverAddress(url)) return given;
  const names = env.ANTHROPIC_CUSTOM_HEADERS?.match(/^[^:\n]+/gm) ?? [];
  return { withheldHeaders: names.map((name) => name.trim()) };
}

/** A server's base address, which people paste with or without the API's own path. Undefined if it is not one. */
export function serverAddress(text: string): string | undefined {
  const url = URL.parse(text.trim());
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) return undefined;
  return url.origin + url.pathname.replace(/(\/v1(\/messages)?)?\/*$/, '');
}
