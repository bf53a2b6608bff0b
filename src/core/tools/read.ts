import { resolve } from 'node:path';
import * as z from 'zod';
import type { Content } from '../../protocol/wire.ts';
import type { RunContext } from '../context/run-context.ts';
import { UserError } from '../system/errors.ts';
import { clip, sha256 } from '../system/text.ts';
import { bounded } from './bounds.ts';
import { currentFile, missing } from './files.ts';
import { notebookText, parseNotebook } from './notebook.ts';
import { defineTool } from './tool.ts';

const MAX_LINES = 2000;
const MAX_LINE_LENGTH = 2000;
const MAX_CHARACTERS = 80_000;

const input = z.object({
  file_path: z.string().min(1),
  offset: z.int().min(0).optional().describe('First line, from 1'),
  limit: z.int().min(1).optional().describe('Number of lines'),
  pages: z.string().optional().describe('PDF pages, such as 1-5'),
});

export const read = defineTool({
  name: 'Read',
  description:
    'Reads a file: up to 2000 lines of text, each after its number and a tab, or an image, PDF or notebook. ' +
    'Paths may be relative to the working folder.',
  input,
  access: ({ file_path }, cwd) => ({ kind: 'read', path: resolve(cwd, file_path) }),
  async run(request, context) {
    const path = resolve(context.cwd, request.file_path);
    const file = currentFile(context, path);
    if (!file) throw missing(context, path);
    const content = await show(file.bytes, request, context);
    const instructions = context.instructions()?.forFile(context.cwd, path);
    if (instructions) context.addNote(instructions);
    return { content, details: { kind: 'read', path: file.path, hash: sha256(file.bytes) } };
  },
});

async function show(bytes: Buffer, request: z.infer<typeof input>, context: RunContext): Promise<Content> {
  const { file_path: name, offset, limit = MAX_LINES, pages } = request;
  if (bytes.length === 0) return 'The file is empty.';
  if (/\.(png|jpe?g|gif|webp)$/i.test(name)) return [(await import('./media.ts')).imageBlock(bytes, name)];
  if (/\.pdf$/i.test(name)) return (await import('./media.ts')).pdfBlocks(bytes, name, pages || undefined);
  if (bytes.subarray(0, 8000).includes(0)) {
    throw new UserError(`${name} is binary, or text in UTF-16. Read takes UTF-8 text, images and PDFs.`);
  }
  const text = new TextDecoder().decode(bytes);
  if (/\.ipynb$/i.test(name) && !offset) return bounded(context, notebookText(parseNotebook(text, name)));
  return numberedLines(text, offset || 1, limit);
}

function numberedLines(text: string, first: number, limit: number): string {
  let shown = '';
  let last = 0;
  let count = 0;
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    end = text.indexOf('\n', start);
    if (end < 0) end = text.length;
    count++;
    if (count < first || count >= first + limit || shown.length >= MAX_CHARACTERS) continue;
    const line = text.slice(start, text[end - 1] === '\r' ? end - 1 : end);
    // A line that is asked for alone may fill the result.
    const room = limit === 1 ? MAX_CHARACTERS : MAX_LINE_LENGTH;
    shown += `${count}\t${clip(line, room)}${line.length > room ? ` [cut: ${line.length} characters]` : ''}\n`;
    last = count;
  }
  if (last === 0) return `The file has only ${count} lines.`;
  return last < count ? `${shown}[Lines ${first}-${last} of ${count}. Continue with offset ${last + 1}.]` : shown;
}
