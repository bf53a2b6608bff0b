import * as z from 'zod';
import { lineEndOf } from '../system/text.ts';
import { changeTool } from './change.ts';

export const write = changeTool({
  name: 'Write',
  description: 'Creates a file, with its folders, or replaces one that you have read. Prefer Edit for changing a file.',
  input: z.object({ file_path: z.string().min(1), content: z.string() }),
  needsRead: 'all',
  file: ({ file_path }) => file_path,
  revise: (text, { content }) => (text?.includes('\n') ? content.replace(/\r?\n/g, lineEndOf(text)) : content),
});
