// The Message Batches API. Its shapes are the SDK's own types.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import type {
  BatchCreateParams,
  MessageBatch,
  MessageBatchIndividualResponse,
  MessageBatchResult,
} from '@anthropic-ai/sdk/resources/messages/batches';
import type { Request } from './request.ts';
import { sendJson } from './respond.ts';

export interface Batch {
  readonly id: string;
  readonly createdAt: string;
  readonly requests: BatchCreateParams['requests'];
  results?: MessageBatchIndividualResponse[];
}

export class Batches {
  readonly all: Batch[] = [];
  /** A batch stays in progress until this settles. */
  until: Promise<unknown> | undefined;
  /** Called once a batch is accepted. It may delay the response, or give `lose` to close the connection without one. */
  onCreate: ((batch: Batch) => unknown) | undefined;
  /** Picks the requests that expire. */
  expires: ((request: Request) => boolean) | undefined;
  readonly #answer: (request: Request) => Promise<MessageBatchResult>;

  constructor(answer: (request: Request) => Promise<MessageBatchResult>) {
    this.#answer = answer;
  }

  async route(incoming: IncomingMessage, response: ServerResponse, path: string): Promise<void> {
    const [id, part] = path.split('/').slice(4);
    if (incoming.method === 'POST') return this.#create((await json(incoming)) as BatchCreateParams, response);
    if (!id) {
      const data = this.all.map(describe).reverse();
      return sendJson(response, 200, { data, has_more: false, first_id: data[0]?.id, last_id: data.at(-1)?.id });
    }
    const batch = this.all.find((each) => each.id === id);
    if (!batch || (part && !batch.results)) {
      return sendJson(response, 404, { type: 'error', error: { type: 'not_found_error', message: 'Not found' } });
    }
    if (!part) return sendJson(response, 200, describe(batch));
    // Results come in no set order.
    response.end(
      batch.results
        ?.map((result) => `${JSON.stringify(result)}\n`)
        .reverse()
        .join(''),
    );
  }

  async #create({ requests }: BatchCreateParams, response: ServerResponse): Promise<void> {
    const ids = new Set(requests.map(({ custom_id }) => custom_id).filter((id) => /^[\w-]{1,64}$/.test(id)));
    if (ids.size === 0 || ids.size < requests.length) throw new Error('Each request needs a custom_id of its own.');
    if (requests.some(({ params }) => params.stream)) throw new Error('A batched request cannot stream.');
    const batch: Batch = { id: `msgbatch_${this.all.length}`, createdAt: new Date().toISOString(), requests };
    this.all.push(batch);
    void this.#process(batch);
    if ((await this.onCreate?.(batch)) === 'lose') response.destroy();
    else sendJson(response, 200, describe(batch));
  }

  async #process(batch: Batch): Promise<void> {
    await this.until;
    const results: MessageBatchIndividualResponse[] = [];
    for (const { custom_id, params } of batch.requests) {
      results.push({ custom_id, result: this.expires?.(params) ? { type: 'expired' } : await this.#answer(params) });
    }
    batch.results = results;
  }
}

function describe({ id, createdAt, requests, results }: Batch): MessageBatch {
  const counts = { processing: results ? 0 : requests.length, succeeded: 0, errored: 0, canceled: 0, expired: 0 };
  for (const { result } of results ?? []) counts[result.type]++;
  return {
    id,
    type: 'message_batch',
    processing_status: results ? 'ended' : 'in_progress',
    request_counts: counts,
    created_at: createdAt,
    expires_at: new Date(Date.parse(createdAt) + 24 * 3600_000).toISOString(),
    ended_at: results ? new Date().toISOString() : null,
    archived_at: null,
    cancel_initiated_at: null,
    results_url: results ? `/v1/messages/batches/${id}/results` : null,
  };
}
