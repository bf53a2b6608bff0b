import { randomBytes } from 'node:crypto';
import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import * as z from 'zod';
import { UserError } from '../system/errors.ts';
import { lineEndOf } from '../system/text.ts';
import { changeTool } from './change.ts';
import { cellIds, parseNotebook } from './notebook.ts';

const input = z.object({
  notebook_path: z.string().min(1),
  cell_id: z.string().optional(),
  new_source: z.string().optional(),
  cell_type: z.enum(['code', 'markdown']).optional(),
  edit_mode: z.enum(['replace', 'insert', 'delete']).optional(),
});
type Input = z.infer<typeof input>;

export const notebookEdit = changeTool({
  name: 'NotebookEdit',
  description:
    'Replaces or deletes a cell of a Jupyter notebook that you have read, or inserts one after cell_id ' +
    '(at the top without one).',
  input,
  needsRead: 'some',
  file: ({ notebook_path }) => notebook_path,
  revise(text, request) {
    const { notebook_path: name, cell_id: id, edit_mode: mode = 'replace' } = request;
    if (text === undefined) throw new UserError(`${name} does not exist. Write creates a file.`);
    const book = parseNotebook(text, name);
    const ids = cellIds(book);
    const index = ids.indexOf(id ?? '');
    if (index < 0 && (id || mode !== 'insert')) {
      throw new UserError(`Give the cell_id of one of the cells of ${name}: ${ids.slice(0, 100).join(', ')}`);
    }
    return withCells(text, (cells, format) => {
      if (mode === 'delete') return cells.toSpliced(index, 1);
      if (mode === 'replace') return cells.with(index, format(revised(JSON.parse(cells[index] ?? ''), request)));
      const blank = { cell_type: 'code', id: book.nbformat_minor >= 5 ? randomBytes(4).toString('hex') : undefined };
      return cells.toSpliced(index + 1, 0, format(revised({ ...blank, metadata: {} }, request)));
    });
  },
});

/** Old outputs would no longer belong to the code, so they go. */
function revised(cell: Record<string, unknown>, { new_source, cell_type }: Input): object {
  if (new_source === undefined) throw new UserError('new_source is missing.');
  const type = cell_type ?? cell.cell_type;
  const byType =
    type === 'code'
      ? { execution_count: null, outputs: [], attachments: undefined }
      : { execution_count: undefined, outputs: undefined };
  return { ...cell, cell_type: type, ...byType, source: new_source.match(/[^\n]*\n|[^\n]+/g) ?? [] };
}

/** Edits the cells as texts, since parsing and printing the others would change their numbers and escapes. */
function withCells(text: string, change: (cells: string[], format: (cell: object) => string) => string[]): string {
  const tree = parseTree(text);
  const { offset = 0, length = 0, children = [] } = (tree && findNodeAtLocation(tree, ['cells'])) ?? {};
  const indent = /^\{\r?\n([ \t]+)/.exec(text)?.[1] ?? '';
  const newLine = (depth: number): string => indent && lineEndOf(text) + indent.repeat(depth);
  const cells = change(
    children.map((cell) => text.slice(cell.offset, cell.offset + cell.length)),
    (cell) => JSON.stringify(cell, null, indent).replaceAll('\n', newLine(2)),
  );
  const list = cells.length > 0 ? `[${newLine(2)}${cells.join(`,${newLine(2)}`)}${newLine(1)}]` : '[]';
  return text.slice(0, offset) + list + text.slice(offset + length);
}
