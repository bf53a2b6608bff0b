import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import picomatch from 'picomatch';
import * as z from 'zod';
import { shownPath } from '../workspace.ts';
import { missing } from './files.ts';
import { page, ripgrep } from './ripgrep.ts';
import { defineTool } from './tool.ts';

const DEFAULT_LIMIT = 250;
const count = z.int().min(0).optional();

const input = z.object({
  pattern: z.string(),
  path: z.string().optional().describe('File or folder'),
  glob: z.string().optional().describe('Such as *.{ts,tsx}'),
  type: z.string().optional().describe('Such as js or py'),
  output_mode: z.enum(['files_with_matches', 'content', 'count']).optional(),
  '-A': count,
  '-B': count,
  '-C': count,
  '-n': z.boolean().optional(),
  '-i': z.boolean().optional(),
  multiline: z.boolean().optional(),
  head_limit: count,
  offset: count,
});
type Input = z.infer<typeof input>;

export const grep = defineTool({
  name: 'Grep',
  description:
    'Searches files for a ripgrep regular expression. Lists the matching files, or with output_mode "content" ' +
    'their numbered lines (-A, -B, -C add context). Skips ignored files and secrets.',
  input,
  access: ({ path = '.' }, cwd) => ({ kind: 'read', path: resolve(cwd, path) }),
  async run(request, context) {
    const { run } = context;
    const target = resolve(run.cwd, request.path ?? '.');
    if (!existsSync(target)) throw missing(run, target);
    const search = await ripgrep(run, argumentsFor(request), target);
    const listsFiles = (request.output_mode ?? 'files_with_matches') === 'files_with_matches';
    const files = byFile(search.output.split(listsFiles ? '\0' : '\n').slice(0, -1), listsFiles);
    const isVisible = context.visibility();
    const fitsGlob = globTest(globsOf(request));

    function* results(): Generator<string> {
      for (const path of [...files.keys()].sort()) {
        const name = shownPath(run.cwd, path);
        // A file that the call names has passed the permission check itself.
        if (path !== target && !(path.startsWith(target) && fitsGlob(name) && isVisible(path))) continue;
        for (const line of files.get(path) ?? []) yield listsFiles ? name : `${name}:${line.replace(/\r$/, '')}`;
      }
    }
    return { content: page(results(), search, request.head_limit || DEFAULT_LIMIT, request.offset) };
  },
});

function argumentsFor(request: Input): string[] {
  const args = ['--with-filename', '--crlf', '--engine=auto', `--regexp=${request.pattern}`];
  if (request['-i']) args.push('--ignore-case');
  if (request.multiline) args.push('--multiline', '--multiline-dotall');
  if (request.type) args.push(`--type=${request.type}`);
  // Only for speed. A type leaves ignored files out, where --glob would bring them back.
  const endings = globsOf(request).map((glob) => /^[^!{]*(\*\.(?:\w+|\{[\w,]+\}))$/.exec(glob)?.[1]);
  if (!request.type && endings.every(Boolean))
    args.push(...endings.flatMap((ending) => [`--type-add=wanted:${ending}`, '--type=wanted']));
  if (request.output_mode === 'count') return [...args, '--count'];
  if (request.output_mode !== 'content') return [...args, '--files-with-matches'];
  return [
    ...args,
    request['-n'] === false ? '--no-line-number' : '--line-number',
    `--before-context=${request['-B'] ?? request['-C'] ?? 0}`,
    `--after-context=${request['-A'] ?? request['-C'] ?? 0}`,
    '--max-columns=500',
    '--max-columns-preview',
  ];
}

function globsOf({ glob = '' }: Input): string[] {
  return glob.match(/(?:\{[^{}]*\}|[^\s,])+/g) ?? [];
}

/** Models write a glob from the working folder or from `path`. Unanchored, it fits both. */
function globTest(globs: readonly string[]): (name: string) => boolean {
  const loose = (glob: string): string => `**/${glob.replace(/^!?(\.?\/)?/, '')}`;
  const wanted = globs.filter((glob) => !glob.startsWith('!')).map(loose);
  const ignore = globs.filter((glob) => glob.startsWith('!')).flatMap((glob) => [loose(glob), `${loose(glob)}/**`]);
  return globs.length === 0 ? () => true : picomatch(wanted.length > 0 ? wanted : '**', { dot: true, ignore });
}

/** A record is a path, or a path and its line with a NUL between them. */
function byFile(records: readonly string[], pathsOnly: boolean): Map<string, string[]> {
  const files = new Map<string, string[]>();
  for (const record of records) {
    const end = pathsOnly ? record.length : record.indexOf('\0');
    if (end < 0) continue;
    const path = record.slice(0, end);
    const lines = files.get(path) ?? [];
    lines.push(record.slice(end + 1));
    files.set(path, lines);
  }
  return files;
}
