import type { ToolUnion } from '@anthropic-ai/sdk/resources/messages';
import type { Effort } from '../../protocol/choices.ts';
import type { ProviderRecord, RequestSettings } from '../../protocol/events.ts';
import type { Usage } from '../../protocol/usage.ts';
import type { Block, Message, ToolCall } from '../../protocol/wire.ts';
import type { Endpoint } from './endpoint.ts';

/** USD per million tokens. */
export interface Price {
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  /** The factors by which input and output cost more when the prompt is longer than `above` tokens. */
  readonly longPrompt?: { readonly above: number; readonly input: number; readonly output: number };
}

export type LocalKind = 'llama.cpp' | 'ollama';

export interface Model {
  readonly id: string;
  readonly price?: Price;
  readonly contextWindow: number;
  readonly maxOutput: number;
  /** Whether it takes adaptive thinking. */
  readonly thinking: boolean;
  readonly efforts: readonly Effort[];
  readonly caching: boolean;
  /** The kind of server, for a model that runs on the user's own. */
  readonly local?: LocalKind;
  /** How many requests its server takes at once. Absent means no limit. */
  readonly concurrency?: number;
  /** False if it is known to take no images. */
  readonly vision?: boolean;
  /** False if its server is known to leave the tools out of the prompt. */
  readonly seesTools?: boolean;
  /** Its requests go in a batch, at half the price. */
  readonly isBatched?: boolean;
  /** The retired model that was asked for, which this one stands in for. */
  readonly replaces?: string;
}

export interface ModelRequest extends RequestSettings {
  /** The first part is what sibling runs share. */
  readonly system: readonly string[];
  readonly tools: readonly ToolUnion[];
  readonly messages: readonly Message[];
}

export interface Reply {
  readonly content: readonly Block[];
  readonly stopReason: string;
  /** Why the model refused. */
  readonly stopDetails?: string;
  readonly usage: Usage;
  readonly webSearches?: number;
}

export interface ReplyListener {
  readonly signal: AbortSignal;
  /** The reply has begun. `holdMs` is how long the server's rate limits want the next request to wait. */
  readonly onStart: (holdMs: number) => void;
  readonly onDelta: (kind: 'text' | 'thinking', text: string) => void;
  /** A call has come whole, though its reply may yet fail. */
  readonly onCall?: (call: ToolCall) => void;
}

export interface Provider {
  /** What journals record of it. Providers with the same `id` share rate limits. */
  readonly record: ProviderRecord;
  /** The model for an alias or an id. */
  model(name: string): Model;
  /** Asks the server about a model, so that `model` gives its real limits from then on. It never throws. */
  inspect?(name: string): Promise<void>;
  /** Asks the server which models it has. */
  list?(): Promise<readonly Listing[]>;
  /** For several providers as one: the address that a model's requests go to, or undefined if none is set up. */
  serverOf?(name: string): string | undefined;
  /** Blanks the key wherever a file or a command's output repeats it. */
  redact?(text: string): string;
  /** Sends one request, with no retry. Throws a ModelError. A call's `input` may be its arguments as unparsed text. */
  send(request: ModelRequest, listener: ReplyListener): Promise<Reply>;
  /** Undefined if the model's API has no batches. */
  batches?(model: string): Promise<BatchApi | undefined>;
}

/** Each method throws a ModelError. */
export interface BatchApi {
  /** Sends requests by their ids, and gives the id of the batch. */
  create(requests: ReadonlyMap<string, ModelRequest>, signal: AbortSignal): Promise<string>;
  /** The batches of so many requests that were made since a time. */
  find(since: number, size: number, signal: AbortSignal): Promise<string[]>;
  /** Undefined until the batch has ended. */
  results(batchId: string, signal: AbortSignal): Promise<Map<string, Reply | ModelError> | undefined>;
}

/** What a server tells of a model in its list. */
export type Listing = Pick<Model, 'id'> & Partial<Model>;

/** How long a server has to give that list. */
export const LIST_MS = 5000;

export type Transport = Pick<Provider, 'send' | 'list' | 'batches'>;

/** Speaks one API. */
export interface Driver {
  /** The body that is sent for a request to the server at this address. */
  body(request: ModelRequest, server: string): object;
  connect(endpoint: Endpoint): Transport;
}

export type ModelErrorKind =
  /** Worth another try. */
  | 'transient'
  | 'rate-limit'
  /** Lasts until the user acts, such as a spend limit. The run pauses. */
  | 'blocked'
  /** A wrong key, address or model. */
  | 'setup'
  | 'too-long'
  /** The window was full, but other requests were using part of it. */
  | 'window-shared'
  /** The server does not take an image or a document of the request. */
  | 'media'
  /** A thinking block's signature no longer fits the history. */
  | 'stale-thinking'
  | 'rejected'
  | 'aborted';

export class ModelError extends Error {
  readonly kind: ModelErrorKind;
  readonly retryAfterMs: number | undefined;
  /** What a reply that broke off had used by then. */
  readonly usage: Usage | undefined;

  constructor(kind: ModelErrorKind, message: string, more: { retryAfterMs?: number; usage?: Usage } = {}) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = more.retryAfterMs;
    this.usage = more.usage;
  }
}

/** What `redact` puts in the place of a key. */
export const HIDDEN_KEY = '[API key]';
