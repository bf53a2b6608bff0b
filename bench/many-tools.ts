// An MCP server with many tools of a usual size: node many-tools.ts COUNT DESCRIPTION
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';

const [count, description] = process.argv.slice(2);
const server = new McpServer({ name: 'service', version: '1' });
const inputSchema = z.object({
  owner: z.string().describe('The account that the record belongs to'),
  record: z.string().describe('The name or the number of the record'),
  fields: z.array(z.string()).optional().describe('The fields to give, by default all'),
  page: z.number().optional().describe('The page of the results, counted from 1'),
});
for (let index = 0; index < Number(count); index++) {
  server.registerTool(`get_record_${index}`, { description, inputSchema }, () => ({ content: [] }));
}
await server.connect(new StdioServerTransport());
