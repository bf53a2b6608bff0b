// Questions about code, which the editor's own language services answer.
import * as z from 'zod';
import { headline } from '../../protocol/format.ts';
import { type CodeFact, LANGUAGE_OPERATIONS } from '../context/language.ts';
import { unlessAborted } from '../system/async.ts';
import { attempt, UserError } from '../system/errors.ts';
import { isInAny, shownPath } from '../system/paths.ts';
import { clip } from '../system/text.ts';
import { bounded } from './bounds.ts';
import { currentFile, locate, missing } from './files.ts';
import { defineTool, type ToolContext } from './tool.ts';

const TIMEOUT_MS = 30_000;
const MAX_RESULTS = 200;
const MAX_TEXT_LENGTH = 4000;
const FOR_WHOLE_FILE = /Symbol$|^diagnostics$/;

export const lsp = defineTool({
  name: 'LSP',
  description: "Asks the editor's language services about the symbol at a position, or about a file.",
  input: z.object({
    operation: z.enum(LANGUAGE_OPERATIONS),
    filePath: z.string().min(1),
    line: z.int().min(1).optional().describe('From 1'),
    character: z.int().min(1).optional().describe('From 1'),
    query: z.string().optional().describe('A name, for workspaceSymbol'),
  }),
  access: ({ filePath }, place) => ({ kind: 'read', path: locate(place, filePath) }),
  async run({ operation, filePath, line, character, query = '' }, context) {
    const { language } = context.host;
    if (!language) throw new UserError('Only the editor has language services. Use Grep.');
    const path = currentFile(context, locate(context, filePath))?.path;
    if (path === undefined) throw missing(context, locate(context, filePath));
    if (!FOR_WHOLE_FILE.test(operation) && !(line && character))
      throw new UserError(`${operation} needs a line and a character.`);
    const asked = language.ask({ operation, path, line: line ?? 1, character: character ?? 1, query });
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    const facts = await unlessAborted(asked, AbortSignal.any([context.signal, timeout])).catch((error: unknown) => {
      throw timeout.aborted ? new UserError('The language service gave no answer in 30 seconds. Use Grep.') : error;
    });
    const isVisible = context.visibility();
    const shown = facts.filter((fact) => fact.path === path || isVisible(fact.path));
    if (shown.length === 0)
      return { content: 'The editor has nothing on that. It may have no service for this language.' };
    const lines = shown.slice(0, MAX_RESULTS).map(describer(context, path));
    const more = shown.length > MAX_RESULTS ? `\n[${shown.length - MAX_RESULTS} more are left out.]` : '';
    return { content: bounded(context, lines.join('\n') + more) };
  },
});

/** A bare location gets its line of code, unless the file is one that would need approval to read. */
function describer(context: ToolContext, asked: string): (fact: CodeFact) => string {
  const folders = context.worktree ? [context.cwd] : context.workspace.folders;
  const files = new Map<string, string[]>();
  const codeAt = ({ path, line }: CodeFact): string => {
    if (path !== asked && !isInAny(folders, path)) return '';
    if (!files.has(path))
      files.set(path, attempt(() => currentFile(context, path)?.bytes.toString().split('\n')) ?? []);
    return headline(context.redact(files.get(path)?.[line - 1] ?? ''), 200);
  };
  return (fact) =>
    `${shownPath(context.cwd, fact.path)}:${fact.line}:${fact.character} ${clip(fact.text ?? codeAt(fact), MAX_TEXT_LENGTH)}`.trim();
}
