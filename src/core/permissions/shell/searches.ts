// Programs that go through folders, and how far each reaches.
import type { Arg } from './expand.ts';
import {
  type Describe,
  filesAfterScript,
  type Options,
  orHere,
  program,
  type Reach,
  type Touch,
  touching,
} from './options.ts';

const PATTERN_OPTIONS = '-e -f --regexp --file';
const PLAIN_FLAG =
  /^--(color|count|recursive|hidden|json|ignore-case|smart-case|line-number|invert-match|word-regexp|only-matching|fixed-strings|extended-regexp|files-with-matches|(no-|with-)filename|no-heading|no-messages)$/;

/** The patterns, if each is a file name with at most stars in it. Others cannot narrow a search for certain. */
function simple(patterns: readonly Arg[]): string[] {
  const names = patterns.filter((pattern) => pattern !== undefined).filter((text) => /^[\w*. -]+$/.test(text));
  return names.length === patterns.length ? names : [];
}

function searching(options: Options, reach: Reach): Touch[] {
  const paths = filesAfterScript(options, PATTERN_OPTIONS);
  // An option that is not known here may take the next argument, which then is no path and no filter.
  const isUnclear = options.given.some(
    ({ name, value }) => name.startsWith('--') && value === undefined && !PLAIN_FLAG.test(name),
  );
  return isUnclear ? touching('read', [...paths, '.'], { links: reach.links }) : touching('read', orHere(paths), reach);
}

export const grep = program({
  valued: `${PATTERN_OPTIONS} -m -A -B -C -d -D --include --exclude --exclude-dir`,
  unsafe: '-f --file',
  isSafe: (options) => !options.given.some(({ name }) => name.startsWith('--exclude-f')),
  touches(options) {
    const isRecursive = options.has('-r -R -d --recursive --dereference-recursive --directories');
    if (!isRecursive) return touching('read', filesAfterScript(options, PATTERN_OPTIONS));
    // With both kinds of filter, which one wins depends on their order.
    const filters = options.given.filter(({ name }) => /^--(inc|exclude$)/.test(name));
    const only = (name: string): string[] =>
      filters.every((filter) => filter.name === name) ? simple(options.values(name)) : [];
    return searching(options, {
      only: only('--include'),
      skipFiles: only('--exclude'),
      skipFolders: simple(options.values('--exclude-dir')),
      links: options.has('-R -S --dereference-recursive') ? 'all' : undefined,
    });
  },
});

export const ripgrep = program({
  valued: `${PATTERN_OPTIONS} -g -t -T -m -A -B -C -d -E -j -M -r --glob --type --type-not --color --sort --max-count`,
  unsafe: '-f -z --file --pre --hostname-bin --search-zip --ignore-file',
  touches(options) {
    if (options.given.some(({ name }) => name === '--files')) return touching('list', orHere(options.operands));
    const globs = options.values('-g --glob').filter((glob) => !glob?.startsWith('!'));
    const widens = options.given.some(({ name }) => name === '-u' || name === '--iglob');
    return searching(options, {
      only: widens ? [] : simple(globs),
      skipsHidden: globs.length === 0 && !widens && !options.has('-. -t --hidden --type'),
      skipsIgnored: globs.length === 0 && !widens,
      links: options.has('-L --follow') ? 'all' : undefined,
    });
  },
});

const FIND_UNSAFE = /^-(delete|exec|execdir|ok|okdir|fls|fprint0?|fprintf|files0-from|follow|[A-Zdfsx-]+|O\d)$/;

export const find: Describe = (args) => ({
  contained: args.every((arg) => arg !== undefined && !FIND_UNSAFE.test(arg)),
  touches: touching(args.includes('-delete') ? 'write' : 'list', rootsOf(args), reachOf(args)),
});

function rootsOf(args: readonly Arg[]): readonly Arg[] {
  const end = args.findIndex((arg) => /^(-.|[(!]$)/.test(arg ?? ''));
  return orHere(end < 0 ? args : args.slice(0, end));
}

function reachOf(args: readonly Arg[]): Reach {
  const tests = /^-print0?$/.test(args.at(-1) ?? '') ? args.slice(0, -1) : args;
  const isBranched = tests.some((arg) => /^(-o|-or|,|\(|-print0?)$/.test(arg ?? ''));
  const name = tests.findIndex((arg, index) => arg === '-name' && !/^[-!]/.test(tests[index - 1] ?? ''));
  return { only: isBranched || name < 0 ? [] : simple([tests[name + 1]]), links: 'to files' };
}

/** Where the files are whose names a command prints, if that is all it prints. */
export function namesFoundBy([name, ...args]: readonly Arg[]): { roots: readonly Arg[]; reach: Reach } | undefined {
  if (name === 'find' && find(args).contained && !args.includes('-printf') && !args.includes('-ls')) {
    return { roots: rootsOf(args), reach: reachOf(args) };
  }
  const [subcommand, ...paths] = args.filter((arg) => arg !== '-z');
  const isPlain = (path: Arg): boolean => /^[\w*][\w*./-]*$/.test(path ?? '') && !path?.includes('..');
  if (name !== 'git' || subcommand !== 'ls-files' || !paths.every(isPlain)) return undefined;
  return { roots: ['.'], reach: { skipsIgnored: true, links: 'to files' } };
}
