import type { Environment } from '../workspace.ts';

/** A server that speaks the Messages API. It never comes from a project's files. */
export interface Endpoint {
  /** Absent means Anthropic's own. */
  readonly url?: string;
  readonly key?: string;
  /** The server's own model for an alias, such as `{sonnet: 'qwen3-coder'}`. */
  readonly aliases?: Readonly<Record<string, string>>;
  /** How long the server may say nothing before the request is tried again. */
  readonly silenceMs?: number;
  /** Tells the user where this front end takes a key, an address and aliases. */
  readonly advice: { readonly key: string; readonly url: string; readonly model: string };
}

export function endpointFromEnvironment(env: Environment): Pick<Endpoint, 'url' | 'key'> {
  return {
    url: env.ANTHROPIC_BASE_URL?.trim() || undefined,
    key: env.ANTHROPIC_API_KEY?.trim() || env.ANTHROPIC_AUTH_TOKEN?.trim() || undefined,
  };
}
