// Claude on Google's Vertex AI. Without an access token as the key, it uses Application Default Credentials.
import { AnthropicVertex, type ClientOptions } from '@anthropic-ai/vertex-sdk';
import { clientOptions, messagesTransport } from './anthropic.ts';
import { addressOf } from './endpoint.ts';
import type { Driver } from './provider.ts';
import { cloudRequestBody } from './request-body.ts';

export const driver: Driver = {
  body: cloudRequestBody,
  connect(endpoint) {
    const { key, region, project, skipAuth } = endpoint;
    const given = { getRequestHeaders: async () => new Headers(key ? { authorization: `Bearer ${key}` } : {}) };
    const client = new AnthropicVertex({
      ...clientOptions(endpoint),
      baseURL: `${addressOf(endpoint)}/v1`,
      region,
      projectId: project ?? null,
      authClient: key || skipAuth ? (given as ClientOptions['authClient']) : undefined,
    });
    return messagesTransport(client, endpoint, cloudRequestBody);
  },
};
