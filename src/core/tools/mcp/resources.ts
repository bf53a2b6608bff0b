// The two tools through which an agent lists and reads its servers' resources.
import * as z from 'zod';
import { headline } from '../../../protocol/format.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import { bounded } from '../bounds.ts';
import { defineTool, type Tool } from '../tool.ts';
import { contentOf } from './content.ts';
import type { Entry, Server } from './server.ts';

export function resourceTools(servers: readonly Server[]): Tool[] {
  const names = servers.map(({ name }) => name).join(', ');
  const serverNamed = (name: string): Server => {
    const server = servers.find((each) => each.name === name);
    if (!server) throw new UserError(`You have no MCP server "${name}" with resources. Yours are: ${names}.`);
    return server;
  };
  const list = defineTool({
    name: 'ListMcpResourcesTool',
    description: `Lists the documents and data that these MCP servers offer: ${names}.`,
    input: z.object({ server: z.string().optional() }),
    access: () => ({ kind: 'none' }),
    async run({ server }, context) {
      const sections = (server ? [serverNamed(server)] : servers).map(async (each) => {
        const lines = await resourceLines(each, context.signal).catch((error: unknown) => [messageOf(error)]);
        return `${each.name}:\n${lines.join('\n') || '(none)'}`;
      });
      return { content: bounded(context, (await Promise.all(sections)).join('\n\n')) };
    },
  });
  const read = defineTool({
    name: 'ReadMcpResourceTool',
    description: "Reads one of an MCP server's resources.",
    input: z.object({ server: z.string(), uri: z.string().min(1) }),
    access: () => ({ kind: 'mcp', readOnly: true }),
    async run({ server, uri }, context) {
      const { contents = [] } = await serverNamed(server).request('resources/read', { uri }, context.signal);
      const blocks = [contents].flat().map((resource: unknown) => ({ type: 'resource', resource }));
      return { content: await contentOf(blocks, context) };
    },
  });
  return [list, read];
}

async function resourceLines(server: Server, signal: AbortSignal): Promise<string[]> {
  // Many servers with resources do not know the request for templates.
  const templates = await server.list('resourceTemplates', signal).catch((): Entry[] => []);
  return [...(await server.list('resources', signal)), ...templates].map(({ uri, uriTemplate, name, description }) =>
    headline(
      `${String(uri ?? uriTemplate)} (${name})${typeof description === 'string' ? `: ${description}` : ''}`,
      1000,
    ),
  );
}
