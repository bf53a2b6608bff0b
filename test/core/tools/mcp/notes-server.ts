// An MCP server on the official SDK. Run as a program it speaks stdio, and adds its process id to the file `pids`.
import { appendFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const say = (text: string) => ({ content: [{ type: 'text' as const, text }] });

export function notesServer(): McpServer {
  const server = new McpServer({ name: 'notes', version: '1.0.0' });
  const sum = z.object({ a: z.number(), b: z.number() });
  const either = z.union([z.object({ id: z.number() }), z.object({ title: z.string() })]);
  server.registerTool('add', { description: 'Adds.', inputSchema: sum }, ({ a, b }) => say(String(a + b)));
  server.registerTool('find.note', { inputSchema: either }, (input) => say(JSON.stringify(input)));
  server.registerTool(`long_${'name_'.repeat(15)}`, {}, () => say('long'));
  server.registerTool('env', {}, () => say(JSON.stringify(process.env)));
  server.registerTool('flood', {}, () => say('x'.repeat(500_000)));
  server.registerTool('picture', {}, () => ({ content: [{ type: 'image', data: PIXEL, mimeType: 'image/jpeg' }] }));
  server.registerTool('hang', {}, () => new Promise<never>(() => {}));
  server.registerTool('crash', {}, () => {
    console.error('out of ink');
    process.exit(1);
  });
  return server;
}

if (process.argv[1] === import.meta.filename) {
  appendFileSync('pids', `${process.pid}\n`);
  console.log('Starting, as careless servers say on stdout.');
  // Like many real servers, it would outlive the end of its input.
  setInterval(() => {}, 1000);
  serveStdio(notesServer);
}
