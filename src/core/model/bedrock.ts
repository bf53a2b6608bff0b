// Claude on Amazon Bedrock. Without a Bedrock API key, requests are signed with the usual AWS credentials.
import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk';
import { clientOptions, messagesTransport } from './anthropic.ts';
import type { Driver } from './provider.ts';
import { cloudRequestBody } from './request-body.ts';

export const driver: Driver = {
  body: cloudRequestBody,
  connect(endpoint) {
    const { key, region, skipAuth } = endpoint;
    const client = new AnthropicBedrock({
      ...clientOptions(endpoint),
      apiKey: key ?? null,
      awsRegion: region,
      skipAuth,
    });
    return messagesTransport(client, endpoint, cloudRequestBody);
  },
};
