import { existsSync, statSync } from 'node:fs';
import * as z from 'zod';
import { shownPath } from '../system/paths.ts';
import { compileGlob } from '../system/patterns.ts';
import { ripgrep, type Search } from '../system/ripgrep.ts';
import { type Matches, searchApproved } from './approved-search.ts';
import { page } from './bounds.ts';
import { currentFile, locate, missing, unsavedBelow } from './files.ts';
import { defineTool, type ToolContext } from './tool.ts';

const DEFAULT_LIMIT = 250;
const count = z.int().min(0).optional();

const input = z.object({
  pattern: z.string(),
  path: z.string().optional().describe('File or folder'),
  glob: z.string().max(1000).optional().describe('Such as *.{ts,tsx}'),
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
  access: ({ path }, place) => ({ kind: 'read', path: locate(place, path) }),
  async run(request, context) {
    const target = locate(context, request.path);
    if (!existsSync(target)) throw missing(context, target);
    // A file that is asked for by name is searched even if it looks binary, as a log with a stray NUL does.
    const asText = statSync(target).isFile() ? ['--text'] : [];
    const args = [...asText, ...typeArguments(request), ...argumentsFor(request)];
    const mode = request.output_mode ?? 'files_with_matches';
    const search = await searchApproved(context, target, async (path) =>
      byFile(await ripgrep(context, args, path), mode),
    );
    const { files } = search;
    for (const path of await unsavedToSearch(context, request, target)) {
      const text = currentFile(context, path)?.bytes.toString();
      const [found] = byFile(await ripgrep(context, argumentsFor(request), '-', text ?? ''), mode).files.values();
      if (found === undefined) files.delete(path);
      else files.set(path, found);
    }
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
    const content = page(results(), search, request.head_limit || DEFAULT_LIMIT, request.offset);
    return {
      content: content.includes('\uFFFD') ? `${content}\n[\uFFFD stands for bytes that are not UTF-8.]` : content,
    };
  },
});

/** The files with unsaved edits that the search would cover. */
async function unsavedToSearch(context: ToolContext, request: Input, target: string): Promise<string[]> {
  const unsaved = unsavedBelow(context, target);
  if (unsaved.length === 0) return [];
  const covered = new Set((await ripgrep(context, ['--files', ...typeArguments(request)], target)).output.split('\0'));
  return unsaved.filter((path) => covered.has(path) || !existsSync(path));
}

function typeArguments(request: Input): string[] {
  if (request.type) return [`--type=${request.type}`];
  // Only for speed. A type leaves ignored files out, where --glob would bring them back.
  const endings = globsOf(request).map((glob) => /^[^!{]*(\*\.(?:\w+|\{[\w,]+\}))$/.exec(glob)?.[1]);
  return endings.every(Boolean) ? endings.flatMap((ending) => [`--type-add=wanted:${ending}`, '--type=wanted']) : [];
}

function argumentsFor(request: Input): string[] {
  const args = ['--with-filename', '--crlf', '--engine=auto', `--regexp=${request.pattern}`];
  if (request['-i']) args.push('--ignore-case');
  if (request.multiline) args.push('--multiline', '--multiline-dotall');
  if (request.output_mode === 'count') return [...args, '--count'];
  if (request.output_mode !== 'content') return [...args, '--files-with-matches'];
  return [
    ...args,
    '--heading',
    '--line-number',
    // One more than a page can show, to tell that there is more.
    `--max-count=${(request.offset ?? 0) + (request.head_limit || DEFAULT_LIMIT) + 1}`,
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

function byFile({ output, stopped }: Search, mode: Mode): Matches {
  // A search that was stopped may end in the middle of a file's lines. The whole ones count.
  const whole = stopped && mode === 'content' ? output.slice(0, output.lastIndexOf('\n') + 1) : output;
  const records = whole.split(RECORD_ENDS[mode]).slice(0, -1);
  const files = records.map((record): [string, string] => {
    const [path = '', ...found] = record.split('\0');
    return [path, found.join('')];
  });
  return { files: new Map(files), stopped };
}

/** Puts the file before a numbered line. Other lines separate groups, or say that a file is binary. */
function located(name: string, line: string, numbered: boolean): string {
  return line.replace(/^\d+[:-]/, (number) => `${name}:${numbered ? number : ''}`);
}
