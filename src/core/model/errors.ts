import { APIConnectionError, APIConnectionTimeoutError, APIError, APIUserAbortError } from '@anthropic-ai/sdk/error';
import { headline } from '../../protocol/format.ts';
import { codeOf } from '../system/errors.ts';
import type { Endpoint } from './endpoint.ts';
import type { ModelErrorKind } from './provider.ts';

export interface Attempt {
  readonly model: string;
  /** The server's address, fit to show. */
  readonly server: string;
  /** Whether the server has answered this process before. */
  readonly reached: boolean;
  readonly endpoint: Endpoint;
}

/** What an error of the SDK means for a run, in words that name the next step. */
export function diagnose(error: unknown, { model, server, reached, endpoint }: Attempt): [ModelErrorKind, string] {
  const { advice } = endpoint;
  if (error instanceof APIUserAbortError) return ['aborted', 'stopped'];
  if (error instanceof APIConnectionTimeoutError) return ['transient', 'the server went silent'];
  if (error instanceof APIConnectionError) {
    const code = rootCode(error);
    return !reached && UNREACHABLE.test(code)
      ? ['setup', `Cannot reach ${server} (${code}). Start the server or check your connection. ${advice.url}`]
      : ['transient', 'the connection was lost'];
  }
  if (!(error instanceof APIError)) return ['transient', 'the reply broke off'];

  // Some servers repeat the key that they refuse.
  const raw = error.apiMessage ?? error.message;
  const said = headline(endpoint.key ? raw.replaceAll(endpoint.key, '…') : raw, 300).replace(/\.$/, '');
  const status: number = error.status ?? STATUS_OF_TYPE[error.type ?? ''] ?? 500;
  if (status === 401 || status === 403) {
    return ['setup', `${server} ${endpoint.key ? 'refused the API key' : 'needs an API key'} (${said}). ${advice.key}`];
  }
  if (status === 404 || status === 405) {
    return /model/i.test(said) || said.includes(model)
      ? ['setup', `${server} has no model "${model}". ${advice.model}`]
      : ['setup', `${server} does not serve the Messages API, or has no model "${model}". ${advice.url}`];
  }
  if (status === 402 || /spend.limit|credit balance|usage limits/i.test(`${error.errorCode} ${said}`)) {
    return ['blocked', `${said}. Raise the limit with your provider, then resume.`];
  }
  if (status === 429) return ['rate-limit', 'rate limited (429)'];
  if (status === 413 || /prompt is too long|context (size|length|window)/i.test(said)) return ['too-long', said];
  if (status >= 500 || status === 408 || status === 409) {
    return ['transient', status === 529 ? 'the server is overloaded (529)' : `server error ${status} (${said})`];
  }
  if (/different conversation|signature/i.test(said)) return ['stale-thinking', said];
  return ['rejected', `${server} rejected the request: ${said}.`];
}

const UNREACHABLE = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|CONNECT_TIMEOUT|CERT|SSL|TLS|bad port/;

/** An error inside a stream has a type and no status. */
const STATUS_OF_TYPE: Readonly<Record<string, number>> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  rate_limit_error: 429,
  overloaded_error: 529,
};

function rootCode(error: Error): string {
  return error.cause instanceof Error ? rootCode(error.cause) : (codeOf(error) ?? error.message);
}

const LIMITS = ['requests', 'input-tokens', 'output-tokens'];

/** How long a response's headers ask the next request to wait, if they do. */
export function holdOf(headers: Headers | undefined): number | undefined {
  if (!headers) return undefined;
  const untilDate = (date: string | null): number => Math.max(0, Date.parse(date ?? '') - Date.now()) || 0;
  const retryAfter = headers.get('retry-after');
  if (retryAfter !== null) return Number(retryAfter) >= 0 ? Number(retryAfter) * 1000 : untilDate(retryAfter);
  const spent = LIMITS.filter((limit) => headers.get(`anthropic-ratelimit-${limit}-remaining`) === '0');
  if (spent.length === 0) return undefined;
  return Math.max(...spent.map((limit) => untilDate(headers.get(`anthropic-ratelimit-${limit}-reset`))));
}
