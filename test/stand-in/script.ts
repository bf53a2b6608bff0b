// What a script may answer, and builders for it. Replies are plain data: `{...call('Read', input), delayMs: 50}`.
import type { Usage } from '@anthropic-ai/sdk/resources/messages';
import { type Request, turnOf } from './request.ts';

export interface Call {
  readonly name: string;
  readonly input: unknown;
  readonly id?: string;
  /** Sent in place of `input`, as it is. */
  readonly json?: string;
}

export interface ApiError {
  readonly type: string;
  readonly message: string;
  /** More fields of the error's body. */
  readonly [field: string]: unknown;
}

export type Fault =
  | { readonly kind: 'status'; readonly status: number; readonly error: ApiError }
  /** These three come after the reply's content, in place of its end. */
  | { readonly kind: 'stream-error'; readonly error: ApiError }
  | { readonly kind: 'cut' }
  | { readonly kind: 'silence' };

export interface Reply {
  /** A request with thinking on gets a signed block even without this, so that every test checks the prefix. */
  readonly thinking?: string | false;
  /** Whole blocks that go before the text, such as a server tool's. */
  readonly blocks?: readonly object[];
  readonly text?: string;
  readonly calls?: readonly Call[];
  /** By default `tool_use` if there are calls, else `end_turn`. */
  readonly stopReason?: string;
  readonly stopDetails?: object;
  /** Replaces what the stand-in counted. Output is still capped at `max_tokens`. */
  readonly usage?: Partial<Usage>;
  /** Before the response begins. */
  readonly delayMs?: number;
  /** Streams word by word, with this pause between words. */
  readonly wordDelayMs?: number;
  /** The content is streamed, and the reply ends only once this settles. */
  readonly until?: Promise<unknown>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly fault?: Fault;
  /** Leaves the usage out of every event, as some gateways do. */
  readonly uncounted?: boolean;
}

/** A string is short for `{text}`. */
export type Answer = Reply | string;
export type Script = (request: Request) => Answer | Promise<Answer>;
type Step = Answer | Script;

export function call(name: string, input: unknown = {}): Reply {
  return { calls: [{ name, input }] };
}

/** Several calls in one reply: `together(call('Read', a), call('Read', b))`. */
export function together(...replies: readonly Reply[]): Reply {
  return { calls: replies.flatMap((reply) => reply.calls ?? []) };
}

export function delegate(agent: string, prompt: string, more: object = {}): Reply {
  return call('Agent', { subagent_type: agent, description: prompt.slice(0, 40), prompt, ...more });
}

export function refusal(explanation: string): Reply {
  return { stopReason: 'refusal', stopDetails: { type: 'refusal', category: null, explanation } };
}

/** Answers each run's first request with the first step, and so on. The last step repeats. */
export function byTurn(...steps: readonly Step[]): Script {
  return (request) => play(steps, turnOf(request) - 1, request);
}

/** Answers requests in the order of their arrival, retries included. The last step repeats. */
export function inOrder(...steps: readonly Step[]): Script {
  let next = 0;
  return (request) => play(steps, next++, request);
}

function play(steps: readonly Step[], index: number, request: Request): Answer | Promise<Answer> {
  const step = steps[Math.min(index, steps.length - 1)] ?? '';
  return typeof step === 'function' ? step(request) : step;
}

/** A promise that the test settles, to hold a reply: `await held.opened` in a script, or `{until: held.opened}`. */
export function gate(): { readonly opened: Promise<void>; readonly open: () => void } {
  let open = (): void => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}

const ERROR_TYPES: Readonly<Record<number, string>> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

export function httpError(status: number, message = 'Internal server error', more: object = {}): Reply {
  return { fault: { kind: 'status', status, error: { type: ERROR_TYPES[status] ?? 'api_error', message, ...more } } };
}

export function overloaded(): Reply {
  return httpError(529, 'Overloaded');
}

export function rateLimited(retryAfterSeconds = 0): Reply {
  return {
    ...httpError(429, 'This request would exceed your rate limit.'),
    headers: { 'retry-after': String(retryAfterSeconds), ...rateLimitHeaders('requests', 0, retryAfterSeconds) },
  };
}

export function rateLimitHeaders(
  limit: 'requests' | 'input-tokens' | 'output-tokens',
  remaining: number,
  resetSeconds: number,
): Record<string, string> {
  return {
    [`anthropic-ratelimit-${limit}-limit`]: limit === 'requests' ? '50' : '100000',
    [`anthropic-ratelimit-${limit}-remaining`]: String(remaining),
    [`anthropic-ratelimit-${limit}-reset`]: new Date(Date.now() + resetSeconds * 1000).toISOString(),
  };
}

export function streamError(text = 'Let me', type = 'overloaded_error'): Reply {
  return { text, fault: { kind: 'stream-error', error: { type, message: 'Overloaded' } } };
}

export function cutStream(text = 'Let me'): Reply {
  return { text, fault: { kind: 'cut' } };
}

/** Begins the reply and then says nothing until the client hangs up. */
export function silence(text?: string): Reply {
  return { text, fault: { kind: 'silence' } };
}
