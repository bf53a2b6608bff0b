// Jupyter notebooks, format 4.
import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import { UserError } from '../system/errors.ts';
import { clip } from '../system/text.ts';

const MAX_OUTPUT_CHARACTERS = 3000;

const lines = z.union([z.string(), z.array(z.string()).transform((parts) => parts.join(''))]);
const output = z.object({
  text: lines.optional(),
  data: z.looseObject({ 'text/plain': lines.optional() }).optional(),
  ename: z.string().optional(),
  evalue: z.string().optional(),
});
const notebook = z.object({
  cells: z.array(
    z.object({ id: z.string().optional(), cell_type: z.string(), source: lines, outputs: z.array(output).default([]) }),
  ),
  nbformat_minor: z.number().default(0),
});
type Notebook = z.infer<typeof notebook>;

export function parseNotebook(text: string, name: string): Notebook {
  try {
    return notebook.parse(JSON.parse(text));
  } catch {
    throw new UserError(`${name} is not a valid Jupyter notebook. Read shows its raw text when you give an offset.`);
  }
}

/** Older notebooks have no ids, so their cells go by position. */
export function cellIds({ cells }: Notebook): string[] {
  return cells.map(({ id }, index) => id ?? `cell-${index}`);
}

export function notebookText(book: Notebook): string {
  const ids = cellIds(book);
  const cells = book.cells.map(({ cell_type, source, outputs }, index) => {
    const printed = clip(outputs.map(outputText).join('\n').trimEnd(), MAX_OUTPUT_CHARACTERS);
    const shown = printed && `\n<output>\n${stripVTControlCharacters(printed)}\n</output>`;
    return `<cell id="${ids[index]}" type="${cell_type}">\n${source}${shown}\n</cell>`;
  });
  return cells.join('\n') || 'The notebook has no cells.';
}

function outputText({ text, data = {}, ename, evalue }: z.infer<typeof output>): string {
  if (ename !== undefined) return `${ename}: ${evalue}`;
  return text ?? data['text/plain'] ?? `[${Object.keys(data).join(', ')}]`;
}
