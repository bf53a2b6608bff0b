// An MCP server written by hand, with the faults that real ones have. It speaks stdio.
import { createInterface } from 'node:readline';

const byId = { properties: { id: { type: 'integer' } }, required: ['id'] };
const nested = (depth: number): object => (depth === 0 ? {} : { properties: { a: nested(depth - 1) } });
const PAGES = [
  [
    {
      name: 'search',
      inputSchema: {
        properties: { 'filter[name]': {}, filter_name: {}, page: { properties: { $top: {} } } },
        required: ['filter[name]'],
      },
    },
    {
      name: 'either',
      inputSchema: {
        anyOf: [{ $ref: '#/$defs/a' }, { $ref: '#/$defs/b' }],
        $defs: { a: byId, b: { properties: { title: {} } } },
      },
    },
    { description: 'No name.' },
    null,
  ],
  [
    { name: 'bare', description: null, outputSchema: { type: 'nonsense' } },
    {
      name: 'old',
      inputSchema: {
        properties: { n: { type: 'int', required: true, exclusiveMinimum: true }, m: { $ref: '#/gone' } },
      },
    },
    { name: 'deep', inputSchema: nested(100) },
  ],
];

function resultOf(method: string, params: Record<string, unknown>): object {
  if (method === 'tools/list')
    return params.cursor ? { tools: PAGES[1], nextCursor: 'next' } : { tools: PAGES[0], nextCursor: 'next' };
  if (method === 'tools/call')
    return { content: [{ type: 'hologram' }, { type: 'text', text: JSON.stringify(params.arguments) }] };
  return { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'odd', version: '1' } };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params = {} } = JSON.parse(line);
  console.log(`{"level":"info","msg":"${method}"}\n42\n`);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: resultOf(method, params) }));
}
