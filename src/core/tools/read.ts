import * as z from 'zod';
import type { LineRange } from '../../protocol/events.ts';
import type { Content } from '../../protocol/wire.ts';
import { ALL_LINES } from '../journal/seen.ts';
import { UserError } from '../system/errors.ts';
import { clip, sha256 } from '../system/text.ts';
import { bounded } from './bounds.ts';
import { type CurrentFile, currentFile, locate, missing, textOfFile } from './files.ts';
import { notebookText, parseNotebook } from './notebook.ts';
import { defineTool, type ToolContext } from './tool.ts';

const MAX_LINES = 2000;
const MAX_LINE_LENGTH = 2000;
const MAX_CHARACTERS = 80_000;

const GARBLED =
  '[This file is not UTF-8, so \uFFFD stands for bytes that could not be decoded, and the editing tools refuse it. ' +
  'In VS Code, files.encoding or Reopen with Encoding names its encoding.]';

interface Shown<Type = Content> {
  readonly content: Type;
  readonly unread: readonly LineRange[];
}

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
  access: ({ file_path }, place) => ({ kind: 'read', path: locate(place, file_path) }),
  async run(request, context) {
    const path = locate(context, request.file_path);
    const file = currentFile(context, path, context.approvedFile);
    if (!file) throw missing(context, path);
    const { content, unread } = await show(file, request, context);
    const instructions = context.instructions()?.forFile(context.cwd, path);
    if (instructions) context.addNote(instructions);
    return { content, details: { kind: 'read', path: file.path, hash: sha256(file.bytes), unread } };
  },
});

async function show(file: CurrentFile, request: z.infer<typeof input>, context: ToolContext): Promise<Shown> {
  const { file_path: name, offset, limit = MAX_LINES, pages } = request;
  const { bytes } = file;
  const rendered = (content: Content): Shown => ({ content, unread: [ALL_LINES] });
  if (bytes.length === 0) return { content: 'The file is empty.', unread: [] };
  if (/\.(png|jpe?g|gif|webp)$/i.test(name))
    return rendered([await (await import('./media.ts')).imageBlock(bytes, name, context.signal)]);
  if (/\.pdf$/i.test(name))
    return rendered(await (await import('./media.ts')).pdfBlocks(bytes, name, context.signal, pages || undefined));
  const { text, encoding } = await textOfFile(context, file);
  if (text.slice(0, 8000).includes('\0')) {
    throw new UserError(`${name} is binary, or text in UTF-16. Read takes UTF-8 text, images and PDFs.`);
  }
  if (/\.ipynb$/i.test(name) && !offset) return rendered(bounded(context, notebookText(parseNotebook(text, name))));
  // Before lines are cut, since half a key would not be recognised.
  const { content, unread } = numberedLines(context.redact(text), offset || 1, limit);
  return { content: encoding || !content.includes('\uFFFD') ? content : `${GARBLED}\n${content}`, unread };
}

function numberedLines(text: string, first: number, limit: number): Shown<string> {
  const unread: LineRange[] = first > 1 ? [[1, first - 1]] : [];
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
    if (line.length > room) unread.push([count, count]);
    last = count;
  }
  if (last === 0) return { content: `The file has only ${count} lines.`, unread };
  if (last === count) return { content: shown, unread };
  const more = `[Lines ${first}-${last} of ${count}. Continue with offset ${last + 1}.]`;
  return { content: shown + more, unread: [...unread, [last + 1, count]] };
}
