import { existsSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import * as z from 'zod';
import { shownPath } from '../system/paths.ts';
import { compileGlob } from '../system/patterns.ts';
import { listFiles } from '../system/ripgrep.ts';
import { page } from './bounds.ts';
import { missing } from './files.ts';
import { defineTool } from './tool.ts';

const LIMIT = 200;

const input = z.object({
  pattern: z.string().min(1).max(1000),
  path: z.string().optional().describe('Folder to search'),
  offset: z.int().min(0).optional(),
});

export const glob = defineTool({
  name: 'Glob',
  description: 'Lists files whose paths match a pattern such as src/**/*.ts. Skips ignored files and secrets.',
  input,
  access: (request, cwd) => ({ kind: 'read', path: split(request, cwd).folder }),
  async run(request, context) {
    const { folder, pattern } = split(request, context.cwd);
    if (!existsSync(folder)) throw missing(context, folder);
    const search = await listFiles(context, folder);
    const matches = compileGlob(pattern);
    const isVisible = context.visibility();

    function* results(): Generator<string> {
      for (const file of search.files.filter((file) => matches(file)).sort()) {
        const path = join(folder, file);
        if (isVisible(path)) yield shownPath(context.cwd, path);
      }
    }
    return { content: page(results(), search, LIMIT, request.offset) };
  },
});

/** The folders that lead a pattern say where to search, so they are what permissions judge. */
function split({ pattern, path = '.' }: z.infer<typeof input>, cwd: string): { folder: string; pattern: string } {
  const slashed = pattern.replaceAll(sep, '/').replace(/\/$/, '/**');
  if (!slashed.includes('/')) return { folder: resolve(cwd, path), pattern: `**/${slashed}` };
  // Brackets and parentheses are left to the folder's name when it exists, as in app/(shop)/[id].
  const literal = /^[^*?{]*\//.exec(slashed)?.[0] ?? '';
  const lead = existsSync(resolve(cwd, path, literal)) ? literal : (/^[^*?{[(]*\//.exec(slashed)?.[0] ?? '');
  return { folder: resolve(cwd, path, lead), pattern: slashed.slice(lead.length) };
}
