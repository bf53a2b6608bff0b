// A server's tools as Deputy's.

import * as z from 'zod';
import { headline, toolSafeName } from '../../../protocol/format.ts';
import { messageOf } from '../../system/errors.ts';
import { clip, sha256 } from '../../system/text.ts';
import { recordOf } from '../../system/values.ts';
import { defineTool, type Tool } from '../tool.ts';
import { contentOf } from './content.ts';
import type { ServerUse } from './pool.ts';
import { plainSchema } from './schema.ts';
import type { Entry, Server } from './server.ts';

const MAX_DESCRIPTION = 2000;
const MAX_INSTRUCTIONS = 4000;
const MAX_SCHEMA_LENGTH = 100_000;
const MAX_NAME_LENGTH = 64;

/** `leftOut` has a sentence for each tool that cannot be offered. */
export async function serverTools(
  server: Server,
  use: ServerUse,
  signal: AbortSignal,
  offered: (name: string) => boolean,
): Promise<{ tools: Tool[]; leftOut: string[] }> {
  const listed = await server.list('tools', signal);
  const instructions = clip((await server.describe(signal)).instructions.trim(), MAX_INSTRUCTIONS);
  const guidance = instructions && `How to use the ${use.prefix}* tools, in their server's words:\n${instructions}`;
  const tools = new Map<string, Tool>();
  const leftOut: string[] = [];
  for (const remote of listed.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const full = use.prefix + toolSafeName(remote.name);
    const fits = full.length <= MAX_NAME_LENGTH && !tools.has(full);
    const name = fits ? full : `${full.slice(0, MAX_NAME_LENGTH - 7)}_${sha256(use.name + remote.name).slice(0, 6)}`;
    // A rule may spell the name as the server does, or as the API lets it be.
    if (!offered(full) || !offered(name)) continue;
    try {
      tools.set(name, { ...remoteTool(name, remote, server), guidance });
    } catch (error) {
      leftOut.push(`The tool ${headline(full)} is left out: ${messageOf(error)}.`);
    }
  }
  return { tools: [...tools.values()], leftOut };
}

function remoteTool(name: string, remote: Entry, server: Server): Tool {
  const plain = plainSchema(remote.inputSchema);
  if (JSON.stringify(plain.schema).length > MAX_SCHEMA_LENGTH) {
    throw new Error(`its schema is longer than ${MAX_SCHEMA_LENGTH} characters`);
  }
  const description = [remote.description, remote.title].find(
    (text): text is string => typeof text === 'string' && text !== '',
  );
  return defineTool({
    name,
    description: clip(description ?? remote.name, MAX_DESCRIPTION),
    // The server validates, and says what is wrong in its own terms.
    input: z.record(z.string(), z.unknown()),
    jsonSchema: plain.schema,
    access: () => ({ kind: 'mcp', readOnly: recordOf(remote.annotations).readOnlyHint === true }),
    async run(input, context) {
      const params = { name: remote.name, arguments: plain.restore(input) };
      const { content, structuredContent, isError } = await server.request('tools/call', params, context.signal);
      return {
        content: await contentOf(content, context, JSON.stringify(structuredContent)),
        isError: isError === true,
      };
    },
  });
}
