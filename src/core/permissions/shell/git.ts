import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import type { Arg } from './expand.ts';
import { type Effects, type Options, orHere, readOptions, type Touch, touching } from './options.ts';

export interface GitCall {
  /** The folder that `-C` leads to. */
  readonly dir: Arg;
  /** False when an option before the subcommand, such as `-c`, may change what git runs. */
  readonly plain: boolean;
  readonly subcommand: Arg;
  readonly args: readonly Arg[];
}

const VALUED = /^(-[Cc]|--(git-dir|work-tree|namespace|config-env|attr-source))$/;

export function readGitCall(all: readonly Arg[]): GitCall {
  let [dir, plain, index]: [Arg, boolean, number] = ['.', true, 0];
  for (let arg = all[0]; arg?.startsWith('-') && arg !== '--version'; arg = all[index]) {
    if (arg === '-C') dir = within(dir, all[index + 1]);
    else plain &&= /^(-P|--no-pager|--no-optional-locks)$/.test(arg);
    index += VALUED.test(arg) ? 2 : 1;
  }
  return { dir, plain, subcommand: all[index], args: all.slice(index + 1) };
}

function within(dir: Arg, path: Arg): Arg {
  return path === undefined || isAbsolute(path) ? path : dir && `${dir}/${path}`;
}

const SHOWS_CONTENT = /^(diff|log|show|blame|annotate|cat-file|diff-tree|diff-index|diff-files|whatchanged|grep)$/;
const SHOWS_NAMES =
  /^(--version|version|status|shortlog|describe|rev-parse|rev-list|merge-base|name-rev|ls-files|ls-tree|show-ref|for-each-ref|check-ignore|count-objects|cherry)$/;
const UNSAFE =
  '-O --output --ext-diff --open-files-in-pager --no-index --contents --help --exclude-from --pathspec-from-file --ignore-revs-file';
const LISTING =
  /^(-[arvln\d]|--(all|remotes|verbose|list|show-current|sort|format|color|no-color|(no-)?(merged|contains)|points-at))$/;

/** Subcommands that only read in some of their forms. */
const FORMS = new Map<Arg, (options: Options) => boolean>([
  ['branch', listsRefs],
  ['tag', listsRefs],
  ['remote', ({ operands }) => operands.length === 0 || operands[0] === 'get-url'],
  ['stash', ({ operands }) => operands[0] === 'list' || operands[0] === 'show'],
  ['worktree', ({ operands }) => operands[0] === 'list'],
  ['reflog', ({ operands }) => operands.length === 0 || operands[0] === 'show'],
  [
    'config',
    ({ given, operands }) => given.every(({ name }) => name === '--get') && /^user\.\w+$/.test(operands.join(' ')),
  ],
]);

function listsRefs({ given, operands }: Options): boolean {
  const filters = given.some(({ name }) => /^(-l|--(list|(no-)?(merged|contains)|points-at))$/.test(name));
  return given.every(({ name }) => LISTING.test(name)) && (operands.length === 0 || filters);
}

export function gitEffects(all: readonly Arg[]): Effects {
  const { dir, plain, subcommand = '', args } = readGitCall(all);
  const isGrep = subcommand === 'grep';
  const options = readOptions(args, isGrep ? '-e -f -A -B -C -m' : subcommand === 'log' ? '-S -G -L --grep' : '');
  const form = FORMS.get(subcommand);
  // `git stash -m list` stashes: a subcommand's word counts only in first place.
  const isListing =
    form?.(options) &&
    (!/^(stash|worktree|reflog)$/.test(subcommand) || args[0] === options.operands[0] || subcommand === 'reflog');
  const onlyReads = SHOWS_CONTENT.test(subcommand) || SHOWS_NAMES.test(subcommand) || isListing === true;
  const unsafe =
    options.has(UNSAFE) ||
    options.given.some(({ name }) => name.startsWith('--batch')) ||
    (isGrep && options.has('-f --untracked --no-exclude-standard')) ||
    (subcommand === 'blame' && options.has('-S'));
  const touches = [
    ...touching('list', ['.']),
    ...touching(
      'write',
      options.values('--output').filter((path) => path !== ''),
    ),
    ...(SHOWS_CONTENT.test(subcommand) ? contentTouches(options, isGrep) : []),
  ];
  return {
    contained: plain && onlyReads && !unsafe && !all.includes(undefined),
    touches: touches.map((touch) => ({ ...touch, path: within(dir, touch.path) })),
  };
}

function contentTouches(options: Options, isGrep: boolean): Touch[] {
  const operands = options.operands.slice(isGrep && !options.has('-e -f') ? 1 : 0);
  // What git is told through a variable is a revision far more often than a path, and needs approval anyway.
  const named = [...operands, ...options.values('-L')].filter((arg) => arg !== undefined);
  const paths = named.flatMap((arg) => (arg.includes(':') ? [arg, arg.replace(/^.*:/s, '')] : [arg]));
  const searched = isGrep
    ? touching('read', orHere(paths.every((path) => path.endsWith('/')) ? paths : []), { skipsIgnored: true })
    : [];
  return [...touching('read', paths), ...searched];
}

/** Whether git would take its configuration, which can name programs to run, from ordinary files here. */
export function isInBareRepository(dir: string): boolean {
  if (existsSync(join(dir, '.git')) || dirname(dir) === dir) return false;
  return existsSync(join(dir, 'HEAD')) || isInBareRepository(dirname(dir));
}

/** Why a git call must not run: it would carry a worktree's snapshot of the user's uncommitted files elsewhere. */
export function snapshotLeak({ subcommand, args }: GitCall, inWorktree: boolean): string | undefined {
  const namesBranch = args.some((arg, i) => /(^\+?|heads\/)deputy\//.test(arg ?? '') && args[i - 1] !== '-m');
  const pushesAll = args.some((arg) => /^--(all|mirror|branches)$|\*/.test(arg ?? ''));
  const why = "A deputy/ branch holds a snapshot of the user's uncommitted files";
  if (subcommand === 'push' && pushesAll) return `${why}, so git push must name the branches to send.`;
  const refused =
    subcommand === 'push' ? namesBranch || inWorktree : namesBranch && /^(merge|pull|rebase)$/.test(subcommand ?? '');
  return refused
    ? `${why}, so git ${subcommand} of it is refused. The user brings the work back with Apply.`
    : undefined;
}
