// Claude on the clouds, as Anthropic's SDKs for them expect it.
import { crc32 } from 'node:zlib';
import { type Dialect, refuseIf, sse } from './front.ts';

const asEvents = () => (event) => `event: ${event.type}\n${sse(event)}`;

function withModel({ anthropic_version, ...body }, model: string): object {
  refuseIf(!anthropic_version, 'anthropic_version: Field required');
  for (const field of ['model', 'cache_control']) refuseIf(field in body, `${field}: Extra inputs are not permitted`);
  return { ...body, model };
}

export const foundry: Dialect = { path: /^\/anthropic\/v1\/messages$/, request: (body) => body, writer: asEvents };

export const vertex: Dialect = {
  path: /^\/v1\/projects\/[\w-]+\/locations\/[\w-]+\/publishers\/anthropic\/models\/(.+):streamRawPredict$/,
  request: (body, [, model]) => withModel(body, model!),
  writer: asEvents,
};

export const bedrock: Dialect = {
  path: /^\/model\/(?:us|eu|global)\.anthropic\.(.+)\/invoke-with-response-stream$/,
  request: (body, [, model]) => withModel(body, model!),
  contentType: 'application/vnd.amazon.eventstream',
  writer: () => (event) =>
    event.type === 'error'
      ? frame({ ':message-type': 'exception', ':exception-type': 'internalServerException' }, event.error)
      : frame(
          { ':message-type': 'event', ':event-type': 'chunk' },
          { bytes: Buffer.from(JSON.stringify(event)).toString('base64') },
        ),
};

/** The type of a header's value. */
const TEXT = 7;

/** One message of AWS's event stream. */
function frame(fields: Record<string, string>, payload: object): Buffer {
  const uint32 = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const checked = (...parts: Buffer[]) => Buffer.concat([...parts, uint32(crc32(Buffer.concat(parts)))]);
  const headers = Buffer.from(
    Object.entries({ ...fields, ':content-type': 'application/json' }).flatMap(([name, value]) => [
      name.length,
      ...Buffer.from(name),
      TEXT,
      0,
      value.length,
      ...Buffer.from(value),
    ]),
  );
  const body = Buffer.from(JSON.stringify(payload));
  return checked(checked(uint32(16 + headers.length + body.length), uint32(headers.length)), headers, body);
}
