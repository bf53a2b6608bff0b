import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import type { Arg } from './expand.ts';
import { type Effects, type Options, readOptions, touching } from './options.ts';

export interface GitCall {
  /** The folder that `-C` leads to. */
  readonly dir: Arg;
  /** False when an option before the subcommand, such as `-c`, may change what git runs. */
  readonly plain: boolean;
  readonly subcommand: Arg;
  readonly args: readonly Arg[];
}

/** What git itself says about the git calls of a command line. */
export interface GitFacts {
  /** The files whose content git would print, with undefined where it could not tell. */
  readonly files: readonly Arg[];
  /** By a call's text, why it needs approval although it only reads. */
  readonly doubts: ReadonlyMap<string, string>;
}

const VALUED_BEFORE = /^(-[Cc]|--(git-dir|work-tree|namespace|config-env|attr-source))$/;

export function readGitCall(all: readonly Arg[]): GitCall {
  let [dir, plain, index]: [Arg, boolean, number] = ['.', true, 0];
  for (let arg = all[0]; arg?.startsWith('-') && arg !== '--version'; arg = all[index]) {
    if (arg === '-C') dir = within(dir, all[index + 1]);
    else plain &&= /^(-P|--no-pager|--no-optional-locks)$/.test(arg);
    index += VALUED_BEFORE.test(arg) ? 2 : 1;
  }
  return { dir, plain, subcommand: all[index], args: all.slice(index + 1) };
}

function within(dir: Arg, path: Arg): Arg {
  return path === undefined || isAbsolute(path) ? path : dir && `${dir}/${path}`;
}

const SHOWS_CONTENT = /^(diff|log|show|blame|grep)$/;
const SHOWS_NAMES =
  /^(--version|status|shortlog|describe|rev-parse|rev-list|merge-base|name-rev|ls-files|ls-tree|show-ref|for-each-ref|check-ignore|cherry)$/;
const UNSAFE =
  '-O --output --ext-diff --open-files-in-pager --no-index --contents --help --ignore-revs-file --line-prefix --stdin --submodule --recurse-submodules';
const LISTING = /^(-[arvln\d]|--(all|remotes|verbose|list|show-current|no-color))$/;
const FILTER = /^(-l|--(list|(no-)?(merged|contains)|points-at))$/;
const VALUED_BY_SUBCOMMAND = new Map<Arg, string>([
  ['grep', '-e -f -A -B -C -m'],
  ['log', '-S -G -L --grep'],
]);

function onlyReads({ subcommand = '', args }: GitCall, options: Options): boolean {
  const { given, operands } = options;
  switch (subcommand) {
    case 'branch':
    case 'tag':
      return listsRefs(options) && !printsObjects(args);
    case 'remote':
      return operands.length === 0 || args[0] === 'get-url';
    case 'stash':
      return args[0] === 'show' || (args[0] === 'list' && args.length === 1);
    case 'worktree':
      return args[0] === 'list';
    case 'reflog':
      return (
        given.every(({ name }) => /^-[n\d]$/.test(name)) && operands.every((arg) => /^(show|HEAD|\d+)$/.test(arg ?? ''))
      );
    case 'config':
      return /^(--get )?user\.\w+$/.test(args.join(' '));
    case 'status':
      return !options.has('-v --verbose');
    case 'for-each-ref':
      return !printsObjects(args);
    case 'blame':
      return !options.has('-S');
    case 'grep':
      return !options.has('-f');
    default:
      return SHOWS_CONTENT.test(subcommand) || SHOWS_NAMES.test(subcommand);
  }
}

/** A tag can point to a file's content, which `%(raw)` prints. */
function printsObjects(args: readonly Arg[]): boolean {
  return args.some((arg) => /%\(\*?raw/.test(arg ?? ''));
}

function listsRefs({ given, operands }: Options): boolean {
  const isListing = given.every(
    ({ name, value }) => LISTING.test(name) || FILTER.test(name) || (value && /^--(sort|format)$/.test(name)),
  );
  return isListing && (operands.length === 0 || given.some(({ name }) => FILTER.test(name)));
}

export function gitEffects(all: readonly Arg[]): Effects {
  const call = readGitCall(all);
  const options = readOptions(call.args, VALUED_BY_SUBCOMMAND.get(call.subcommand));
  const touches = [
    ...touching('list', ['.']),
    ...touching('output', options.values('--output')),
    ...touching('read', SHOWS_CONTENT.test(call.subcommand ?? '') ? namedFiles(call, options) : []),
  ];
  return {
    contained: call.plain && onlyReads(call, options) && !options.has(UNSAFE) && !all.includes(undefined),
    touches: touches.map((touch) => ({ ...touch, path: within(call.dir, touch.path) })),
  };
}

/** Operands as paths, also in `HEAD:path`. One that is unknown is far more often a revision, and needs approval anyway. */
function namedFiles({ subcommand }: GitCall, options: Options): string[] {
  const operands = options.operands.slice(subcommand === 'grep' && !options.has('-e -f') ? 1 : 0);
  return [...operands, ...options.values('-L')]
    .filter((arg) => arg !== undefined)
    .filter((arg) => !/^:([!^]|\(exclude)/.test(arg))
    .flatMap((arg) => (arg.includes(':') ? [arg, arg.replace(/^.*:/s, '')] : [arg]));
}

/** The words of a call that may name a commit, a tree or a blob whose content git would print. */
export function revisionsOf({ subcommand = '', args }: GitCall): string[] {
  if (!SHOWS_CONTENT.test(subcommand)) return [];
  const words = args.filter((arg) => arg !== undefined).filter((arg) => !arg.startsWith('-'));
  return words.flatMap((word) => [word, ...word.split(/\.{2,3}/)]).map((word) => word.replace(/^\^|\^[!@]$/, ''));
}

/** For a call that prints the content of files which it does not name, the arguments that print their names instead. */
export function namingArgs({ subcommand = '', args }: GitCall): string[] | undefined {
  const known = args.filter((arg) => arg !== undefined).filter((arg) => arg !== '--graph');
  const options = readOptions(known, VALUED_BY_SUBCOMMAND.get(subcommand));
  if (subcommand === 'grep')
    return ['grep', '--files-with-matches', '--full-name', '--null', ...known.filter((arg) => arg !== '-z')];
  const asksForPatch = options.has(
    '-p -u -U -c -W --patch-with-stat --patch-with-raw --unified --cc --dd --remerge-diff --diff-merges --word-diff --color-words --binary --check',
  );
  const summarises = options.given.some(({ name }) => /^--((short|num)?stat|name-only|name-status)$/.test(name));
  const printsPatch = asksForPatch || (/^(diff|show)$/.test(subcommand) && !summarises);
  if (!/^(diff|show|log|stash)$/.test(subcommand) || !printsPatch) return undefined;
  const end = known.includes('--') ? known.indexOf('--') : known.length;
  return [
    subcommand,
    ...known.toSpliced(end, 0, '--name-only', '-z', '--no-renames', '--no-relative', '--no-color', '--format='),
  ];
}

/** Whether git would take its configuration, which can name programs to run, from ordinary files here. */
export function isInBareRepository(dir: string): boolean {
  if (existsSync(join(dir, '.git')) || dirname(dir) === dir) return false;
  return existsSync(join(dir, 'HEAD')) || isInBareRepository(dirname(dir));
}

/** Why a git call must not run: it would carry a worktree's snapshot elsewhere, or reach the user's own work. */
export function worktreeBreach({ subcommand = '', args }: GitCall, inWorktree: boolean): string | undefined {
  if (subcommand === 'stash' && inWorktree && !/^(list|show|create)$/.test(args[0] ?? '')) {
    return "A worktree shares its stash with the user's checkout, so git stash is refused here. Commit instead.";
  }
  const why = "A deputy/ branch holds a snapshot of the user's uncommitted files";
  const isPush = subcommand === 'push';
  if (isPush && args.some((arg) => /^--(all|mirror|branches)$|\*/.test(arg ?? ''))) {
    return `${why}, so git push must name the branches to send.`;
  }
  const namesBranch = args.some((arg, index) => /(^\+?|heads\/)deputy\//.test(arg ?? '') && args[index - 1] !== '-m');
  const isRefused = (isPush && inWorktree) || (namesBranch && /^(push|merge|pull|rebase)$/.test(subcommand));
  return isRefused
    ? `${why}, so git ${subcommand} of it is refused. The user brings the work back with Apply.`
    : undefined;
}
