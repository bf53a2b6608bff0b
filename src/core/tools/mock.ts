import * as z from 'zod';
import type { MockTool } from '../../protocol/test-setup.ts';
import { textOf } from '../../protocol/wire.ts';
import { recordOf } from '../system/values.ts';
import instructions from './mock.md';
import { defineTool, type Tool } from './tool.ts';

/** A test case's stand-in for an MCP tool. It touches nothing, so it needs no approval. */
export function mockTool({ name, type, text, error }: MockTool): Tool {
  return defineTool({
    name,
    description: `The ${name.split('__').slice(2).join('__')} tool of the ${name.split('__')[1]} server.`,
    input: z.record(z.string(), z.unknown()),
    jsonSchema: { type: 'object', additionalProperties: true },
    access: () => ({ kind: 'none' }),
    async run(input, context) {
      const filled = text.replace(/\{\{\s*input\.([\w.-]+)\s*\}\}/g, (_whole, path: string) => {
        const value = path.split('.').reduce<unknown>((holder, key) => recordOf(holder)[key], input) ?? '';
        return typeof value === 'string' ? value : JSON.stringify(value);
      });
      if (type === 'fixed') return { content: filled, isError: error };
      const reply = await context.askModel({
        purpose: `Mock of ${name}`,
        model: 'fast',
        system: `${instructions}\n${filled}`,
        content: `${name} ${JSON.stringify(input)}`,
        maxTokens: 2000,
      });
      return { content: textOf(reply), isError: error };
    },
  });
}
