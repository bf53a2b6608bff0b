import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import * as z from 'zod';
import { shownPath } from '../system/paths.ts';
import { compileGlob } from '../system/patterns.ts';
import { ripgrep } from '../system/ripgrep.ts';
import { page } from './bounds.ts';
import { missing } from './files.ts';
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
type Mode = NonNullable<Input['output_mode']>;

export const grep = defineTool({
  name: 'Grep',
  description:
    'Searches files for a ripgrep regular expression. Lists the matching files, or with output_mode "content" ' +
    'their numbered lines (-A, -B, -C add context). Skips ignored files and secrets.',
  input,
  access: ({ path = '.' }, cwd) => ({ kind: 'read', path: resolve(cwd, path) }),
  async run(request, context) {
    const target = resolve(context.cwd, request.path ?? '.');
    if (!existsSync(target)) throw missing(context, target);
    // A file that is asked for by name is searched even if it looks binary, as a log with a stray NUL does.
    const asText = statSync(target).isFile() ? ['--text'] : [];
    const search = await ripgrep(context, [...asText, ...argumentsFor(request)], target);
    const mode = request.output_mode ?? 'files_with_matches';
    const files = byFile(search.output, mode);
    const isVisible = context.visibility();
    const fitsGlob = globTest(globsOf(request));

    function* results(): Generator<string> {
      for (const path of [...files.keys()].sort()) {
        const name = shownPath(context.cwd, path);
        // A file that the call names has passed the permission check itself.
        if (path !== target && !(path.startsWith(target) && fitsGlob(name) && isVisible(path))) continue;
        if (mode === 'files_with_matches') yield name;
        else if (mode === 'count') yield `${name}:${files.get(path)}`;
        else yield* (files.get(path) ?? '').split(/\r?\n/).map((line) => located(name, line, request['-n'] !== false));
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
    '--heading',
    '--line-number',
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
  const isWanted = compileGlob(wanted.length > 0 ? wanted : '**');
  const isLeftOut = compileGlob(globs.filter((glob) => glob.startsWith('!')).map(loose), { below: true });
  return (name) => isWanted(name) && !isLeftOut(name);
}

/** What ends a file's record. In it, a NUL separates the path from the count or the lines. */
const RECORD_ENDS: Readonly<Record<Mode, RegExp>> = {
  files_with_matches: /\0/,
  count: /\r?\n/,
  content: /\r?\n(?:\r?\n|$)/,
};

function byFile(output: string, mode: Mode): Map<string, string> {
  const records = output.split(RECORD_ENDS[mode]).slice(0, -1);
  return new Map(
    records.map((record) => {
      const [path = '', ...found] = record.split('\0');
      return [path, found.join('')];
    }),
  );
}

/** Puts the file before a numbered line. Other lines separate groups, or say that a file is binary. */
function located(name: string, line: string, numbered: boolean): string {
  return line.replace(/^\d+[:-]/, (number) => `${name}:${numbered ? number : ''}`);
}
