// A server's tool as one of Deputy's.

import type { CallToolResult, Tool as RemoteTool } from '@modelcontextprotocol/client';
import * as z from 'zod';
import type { InputBlock, ToolSpec } from '../../../protocol/wire.ts';
import type { RunContext } from '../../context/run-context.ts';
import { messageOf } from '../../system/errors.ts';
import { clip, sha256 } from '../../system/text.ts';
import { isRecord } from '../../system/values.ts';
import { bounded } from '../bounds.ts';
import { imageBlock } from '../media.ts';
import { defineTool, type Tool } from '../tool.ts';
import type { ServerUse } from './pool.ts';
import type { Server } from './server.ts';

const MAX_DESCRIPTION = 2000;
const MAX_IMAGES = 4;

function remoteTool(name: string, remote: RemoteTool, server: Server): Tool {
  return defineTool({
    name,
    description: clip(remote.description || remote.title || remote.name, MAX_DESCRIPTION),
    // The server validates, and says what is wrong in its own terms.
    input: z.record(z.string(), z.unknown()),
    jsonSchema: plainObject(remote.inputSchema),
    access: () => ({ kind: 'mcp', readOnly: remote.annotations?.readOnlyHint === true }),
    async run(input, context) {
      const result = await server.call(remote.name, input, context.signal);
      return { content: contentOf(result, context), isError: result.isError };
    },
  });
}

/** The API refuses alternatives at a schema's root, so their properties are offered side by side. */
function plainObject(schema: Record<string, unknown>): ToolSpec['input_schema'] {
  const { $schema: _dialect, anyOf, oneOf, allOf, ...root } = schema;
  const all = [root, allOf].flat().filter(isRecord);
  const branches = [...all, anyOf, oneOf].flat().filter(isRecord);
  const required = [...new Set(all.flatMap((part) => part.required).filter((key) => typeof key === 'string'))];
  const choices = new Map<string, unknown[]>();
  for (const [key, value] of branches.flatMap(({ properties }) =>
    Object.entries(isRecord(properties) ? properties : {}),
  )) {
    choices.set(key, [...(choices.get(key) ?? []), value]);
  }
  const properties = [...choices].map(([key, values]) => [key, values.length > 1 ? { anyOf: values } : values[0]]);
  return {
    ...root,
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
  };
}

function contentOf({ content, structuredContent }: CallToolResult, context: RunContext): InputBlock[] {
  const images: InputBlock[] = [];
  const texts = content.flatMap((block) => {
    if (block.type === 'text') return [block.text];
    if (block.type === 'resource_link') return [`${block.name}: ${block.uri}`];
    if (block.type === 'resource' && 'text' in block.resource)
      return [`${block.resource.uri}:\n${block.resource.text}`];
    if (block.type !== 'image' || images.length === MAX_IMAGES) return [`[Left out: ${block.type}]`];
    try {
      images.push(imageBlock(Buffer.from(block.data, 'base64'), 'An image'));
      return [];
    } catch (error) {
      return [`[${messageOf(error)}]`];
    }
  });
  const text = texts.join('\n').trim() || (structuredContent === undefined ? '' : JSON.stringify(structuredContent));
  if (!text && images.length > 0) return images;
  return [{ type: 'text', text: bounded(context, text || '(no output)') }, ...images];
}

const MAX_NAME_LENGTH = 64;

export async function serverTools(
  server: Server,
  use: ServerUse,
  signal: AbortSignal,
  offered: (name: string) => boolean,
): Promise<Tool[]> {
  const tools = new Map<string, Tool>();
  for (const remote of (await server.tools(signal)).toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const full = use.prefix + remote.name.replace(/[^\w-]/g, '_');
    const fits = full.length <= MAX_NAME_LENGTH && !tools.has(full);
    const name = fits ? full : `${full.slice(0, MAX_NAME_LENGTH - 7)}_${sha256(use.name + remote.name).slice(0, 6)}`;
    // A rule may spell the name as the server does, or as the API lets it be.
    if (offered(full) && offered(name)) tools.set(name, remoteTool(name, remote, server));
  }
  return [...tools.values()];
}
