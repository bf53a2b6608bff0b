import { existsSync } from 'node:fs';
import { normalize, relative } from 'node:path';
import * as z from 'zod';
import { shownPath, slashed } from '../system/paths.ts';
import { compileGlob } from '../system/patterns.ts';
import { listFiles } from '../system/ripgrep.ts';
import { searchApproved } from './approved-search.ts';
import { page } from './bounds.ts';
import { locate, missing, unsavedBelow } from './files.ts';
import { defineTool, type PathBase } from './tool.ts';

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
  access: (request, place) => ({ kind: 'read', path: split(request, place).folder }),
  async run(request, context) {
    const { folder, pattern } = split(request, context);
    if (!existsSync(folder)) throw missing(context, folder);
    const matches = compileGlob(pattern);
    const search = await searchApproved(context, folder, async (top) => {
      const { files, stopped } = await listFiles(context, top);
      return { files: new Map(files.filter((file) => matches(file)).map((file) => [`${top}/${file}`, ''])), stopped };
    });
    const onlyInEditor = unsavedBelow(context, folder).filter(
      (path) => !existsSync(path) && matches(slashed(relative(folder, path))),
    );
    const isVisible = context.visibility();

    function* results(): Generator<string> {
      for (const found of [...search.files.keys(), ...onlyInEditor].sort()) {
        // Only the paths that are shown are normalised, which is slow.
        const path = normalize(found);
        if (isVisible(path)) yield shownPath(context.cwd, path);
      }
    }
    return { content: page(results(), search, LIMIT, request.offset) };
  },
});

/** A pattern's leading folders say where to search, so permissions judge those. */
function split({ pattern, path }: z.infer<typeof input>, place: PathBase): { folder: string; pattern: string } {
  const start = { ...place, cwd: locate(place, path) };
  const whole = slashed(pattern).replace(/\/$/, '/**');
  if (!whole.includes('/')) return { folder: start.cwd, pattern: `**/${whole}` };
  // Brackets are left to the folder's name when it exists, as in app/[id].
  const literal = /^[^*?{]*\//.exec(whole)?.[0] ?? '';
  const lead = existsSync(locate(start, literal)) ? literal : (/^[^*?{[]*\//.exec(whole)?.[0] ?? '');
  return { folder: locate(start, lead), pattern: whole.slice(lead.length) };
}
