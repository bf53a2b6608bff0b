// A server's tool as one of Deputy's.
import type { CallToolResult, Tool as RemoteTool } from '@modelcontextprotocol/client';
import * as z from 'zod';
import type { InputBlock, ToolSpec } from '../../../protocol/wire.ts';
import { messageOf } from '../../errors.ts';
import type { RunScope } from '../../scope.ts';
import { isRecord } from '../../settings/files.ts';
import { bounded, clip } from '../bounds.ts';
import { imageBlock } from '../media.ts';
import { defineTool, type Tool } from '../tool.ts';
import type { Server } from './server.ts';

const MAX_DESCRIPTION = 2000;
const MAX_IMAGES = 4;

export function remoteTool(name: string, remote: RemoteTool, server: Server): Tool {
  return defineTool({
    name,
    description: clip(remote.description || remote.title || remote.name, MAX_DESCRIPTION),
    // The server validates, and says what is wrong in its own terms.
    input: z.record(z.string(), z.unknown()),
    jsonSchema: plainObject(remote.inputSchema),
    access: () => ({ kind: 'mcp', readOnly: remote.annotations?.readOnlyHint === true }),
    async run(input, { run }) {
      const result = await server.call(remote.name, input, run.signal);
      return { content: contentOf(result, run), isError: result.isError };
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

function contentOf({ content, structuredContent }: CallToolResult, run: RunScope): InputBlock[] {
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
  return [{ type: 'text', text: bounded(run, text || '(no output)') }, ...images];
}
