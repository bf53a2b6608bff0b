import * as z from 'zod';
import { headline } from '../../protocol/format.ts';
import { codeOf, messageOf } from '../system/errors.ts';
import type { Endpoint } from './endpoint.ts';
import type { ModelErrorKind } from './provider.ts';
import { ModelError } from './provider.ts';

export interface Attempt {
  readonly model: string;
  /** The server's address, fit to show. */
  readonly server: string;
  /** Whether the server has answered this process before. */
  readonly reached: boolean;
  readonly endpoint: Endpoint;
}

/** The error classes of an SDK. Anthropic's and OpenAI's have the same ones. */
export type SdkErrors = Record<
  'APIError' | 'APIConnectionError' | 'APIConnectionTimeoutError' | 'APIUserAbortError',
  abstract new (
    ...args: never[]
  ) => Error
>;

const refusal = z.object({
  status: z.number().optional().catch(undefined),
  headers: z.instanceof(Headers).optional().catch(undefined),
  type: z.string().catch(''),
  errorCode: z.string().catch(''),
  /** OpenAI's name for the error. */
  code: z.string().catch(''),
  apiMessage: z.string().optional().catch(undefined),
  /** The body. llama.cpp's errors inside a stream have their message at its top. */
  error: z.object({ message: z.string() }).optional().catch(undefined),
});

/** What an error of an SDK means for a run, in words that name the next step. */
export function diagnose(error: unknown, sdk: SdkErrors, attempt: Attempt): [ModelErrorKind, string] {
  const { server, reached, endpoint } = attempt;
  if (error instanceof ModelError) return [error.kind, error.message];
  if (error instanceof sdk.APIUserAbortError) return ['aborted', 'stopped'];
  if (error instanceof sdk.APIConnectionTimeoutError) return ['transient', 'the server went silent'];
  const code = rootCode(error);
  if (NO_CLOUD_CREDENTIALS.test(`${messageOf(error)} ${code}`)) {
    return [
      'setup',
      `No credentials for ${server} were found (${headline(code, 200)}). Sign in with the cloud's own tool.`,
    ];
  }
  if (error instanceof sdk.APIConnectionError) {
    if (CERTIFICATE.test(code)) {
      const advice = "If your company or the server has its own, set NODE_EXTRA_CA_CERTS to that authority's PEM file.";
      return ['setup', `The certificate of ${server} is not trusted (${code}). ${advice}`];
    }
    return !reached && UNREACHABLE.test(code)
      ? ['setup', `Cannot reach ${server} (${code}). Start the server or check your connection. ${endpoint.advice.url}`]
      : ['transient', 'the connection was lost'];
  }
  if (error instanceof sdk.APIError) return diagnoseRefusal(refusal.parse(error), error.message, attempt);
  if (BROKEN.test(code)) return ['transient', 'the reply broke off'];
  return ['rejected', `The reply of ${server} cannot be read: ${headline(messageOf(error), 300)}`];
}

/** The same for the error that a batch gives in place of one reply. */
export function diagnoseError(error: { type: string; message: string }, attempt: Attempt): [ModelErrorKind, string] {
  return diagnoseRefusal(refusal.parse(error), error.message, attempt);
}

function diagnoseRefusal(
  error: z.infer<typeof refusal>,
  message: string,
  { model, server, endpoint }: Attempt,
): [ModelErrorKind, string] {
  const { advice } = endpoint;
  // Some servers repeat the key that they refuse.
  const raw = error.error?.message ?? error.apiMessage ?? message;
  const said = headline(endpoint.key ? raw.replaceAll(endpoint.key, '…') : raw, 300).replace(/\.$/, '');
  const status = error.status ?? STATUS_OF_TYPE[error.type] ?? STATUS_OF_TYPE[error.code] ?? 500;
  const noModel: [ModelErrorKind, string] = ['setup', `${server} has no model "${model}". ${advice.model}`];
  if (status >= 300 && status < 400) {
    const target = URL.parse(error.headers?.get('location') ?? '', server)?.origin;
    return ['setup', `${server} redirects to ${target}. If you trust that address, set it up instead. ${advice.url}`];
  }
  if (status === 401 || status === 403) {
    return ['setup', `${server} ${endpoint.key ? 'refused the API key' : 'needs an API key'} (${said}). ${advice.key}`];
  }
  if (status === 404 || status === 405) {
    if (/model/i.test(said) || said.includes(model)) return noModel;
    const api = endpoint.api && endpoint.api !== 'anthropic' ? `the API "${endpoint.api}"` : 'the Messages API';
    return ['setup', `${server} does not serve ${api}, or has no model "${model}". ${advice.url}`];
  }
  if (
    status === 402 ||
    /spend.limit|credit balance|usage limits|insufficient_quota/i.test(`${error.errorCode} ${error.code} ${said}`)
  ) {
    return ['blocked', `${said}. Raise the limit with your provider, then resume.`];
  }
  if (status === 429) return ['rate-limit', 'rate limited (429)'];
  if (/context size has been exceeded/i.test(said)) return ['window-shared', said];
  if (
    status === 413 ||
    /(prompt|input) is too long|input token count|context.?(size|length|window)/i.test(`${error.code} ${said}`)
  )
    return ['too-long', said];
  if (/model '[^']*' not found|invalid model name|not a valid model|model identifier is invalid/i.test(said))
    return noModel;
  // llama.cpp gives status 500 for an image that its model cannot take.
  if (/\b(images?|image_url|vision|multimodal|mmproj|pdf|document)\b/i.test(said)) {
    return ['media', `${server} rejected the request: ${said}.`];
  }
  if (status >= 500 || status === 408 || status === 409) {
    return ['transient', status === 529 ? 'the server is overloaded (529)' : `server error ${status} (${said})`];
  }
  if (/different conversation|signature|encrypted.content/i.test(said)) return ['stale-thinking', said];
  return ['rejected', `${server} rejected the request: ${said}.`];
}

function rootCode(error: unknown): string {
  return error instanceof Error && error.cause ? rootCode(error.cause) : (codeOf(error) ?? messageOf(error));
}

const UNREACHABLE = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|CONNECT_TIMEOUT|SSL|TLS|bad port/;
/** What the SDKs for Bedrock and Vertex report. */
const NO_CLOUD_CREDENTIALS = /AWS credentials|Could not load credentials|Google OAuth credentials|No projectId/;
const CERTIFICATE = /CERT|UNABLE_TO_VERIFY|UNABLE_TO_GET_ISSUER/;
/** What Node's `fetch` reports when a connection breaks during a reply. */
const BROKEN = /^(UND_ERR_|ECONN|EPIPE|ETIMEDOUT|HPE_|terminated)/;

/** An error inside a stream has a type and no status. */
const STATUS_OF_TYPE: Readonly<Record<string, number>> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  rate_limit_error: 429,
  rate_limit_exceeded: 429,
  overloaded_error: 529,
};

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
