// The Message Batches API, which answers within a day at half the price.
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type { BaseAnthropic } from '@anthropic-ai/sdk/client';
import * as sdkErrors from '@anthropic-ai/sdk/error';
import { Batches, type MessageBatchIndividualResponse } from '@anthropic-ai/sdk/resources/messages/batches';
import { addressOf, type Endpoint } from './endpoint.ts';
import { diagnose, diagnoseError, holdOf } from './errors.ts';
import { MessageAssembler } from './message-stream.ts';
import { type BatchApi, ModelError, type Reply } from './provider.ts';
import { requestBody } from './request-body.ts';

export function batchApi(client: BaseAnthropic, endpoint: Endpoint, model: string): BatchApi {
  const batches = new Batches(client);
  const attempt = { model, server: addressOf(endpoint), reached: true, endpoint };
  const diagnosed = async <Value>(work: () => Promise<Value>): Promise<Value> => {
    try {
      return await work();
    } catch (error) {
      if (error instanceof sdkErrors.NotFoundError) {
        const advice = 'Use the key that sent it, or start again without --batch.';
        throw new ModelError('setup', `${attempt.server} has no such batch, or takes no batches. ${advice}`);
      }
      const retryAfterMs = error instanceof sdkErrors.APIError ? holdOf(error.headers) : undefined;
      throw new ModelError(...diagnose(error, sdkErrors, attempt), { retryAfterMs });
    }
  };
  const replyOf = ({ result }: MessageBatchIndividualResponse): Reply | ModelError => {
    if (result.type === 'succeeded') return MessageAssembler.replyOf(result.message);
    if (result.type === 'errored') return new ModelError(...diagnoseError(result.error.error, attempt));
    if (result.type === 'expired') return new ModelError('transient', 'its batch expired');
    return new ModelError('blocked', 'Its batch was cancelled. Resume to send it again.');
  };

  return {
    create: (requests, signal) =>
      diagnosed(async () => {
        const items = [...requests].map(([id, request]) => ({
          custom_id: id,
          params: { ...requestBody(request), stream: undefined },
        }));
        return (await batches.create({ requests: items }, { signal })).id;
      }),

    find: (since, size, signal) =>
      diagnosed(async () => {
        const ids: string[] = [];
        for await (const { id, created_at, request_counts } of batches.list({ limit: 100 }, { signal })) {
          if (Date.parse(created_at) < since) break;
          if (Object.values(request_counts).reduce((sum, count) => sum + count) === size) ids.push(id);
        }
        return ids;
      }),

    results: (id, signal) =>
      diagnosed(async () => {
        if ((await batches.retrieve(id, {}, { signal })).processing_status !== 'ended') return undefined;
        // The SDK would send the key to whatever `results_url` names, which behind a gateway is another server.
        const path = `/v1/messages/batches/${encodeURIComponent(id)}/results`;
        const { body } = await client.get(path, { signal, stream: true }).asResponse();
        const results = new Map<string, Reply | ModelError>();
        for await (const line of createInterface({ input: Readable.from(body ?? []) })) {
          const response: MessageBatchIndividualResponse | undefined = line.trim() ? JSON.parse(line) : undefined;
          if (response) results.set(response.custom_id, replyOf(response));
        }
        return results;
      }),
  };
}
