// The programs whose effects are known. Any other needs approval.
import type { Arg } from './expand.ts';
import { gitEffects } from './git.ts';
import {
  type Effects,
  type Options,
  orHere,
  type Reach,
  readOptions,
  simplePatterns,
  type Touch,
  touching,
  UNKNOWN_EFFECTS,
} from './options.ts';

type Describe = (args: readonly Arg[]) => Effects;

interface Usage {
  /** Options that take the next argument. */
  readonly valued?: string;
  /** Options that make it write, run something, or read a file that is not an operand. */
  readonly unsafe?: string;
  readonly touches?: (options: Options) => readonly Touch[];
  readonly isSafe?: (options: Options) => boolean;
}

function program({ valued, unsafe, touches, isSafe }: Usage): Describe {
  return (args) => {
    const options = readOptions(args, valued);
    // An unknown argument may be any option.
    const mayBeUnsafe = (unsafe !== undefined || isSafe !== undefined) && args.includes(undefined);
    const contained = !mayBeUnsafe && !options.has(unsafe ?? '') && (isSafe?.(options) ?? true);
    return { contained, touches: touches?.(options) ?? [] };
  };
}

const reads = ({ operands }: Options): Touch[] => touching('read', operands);
const lists = ({ operands }: Options): Touch[] => touching('list', orHere(operands));
const writes = ({ operands }: Options): Touch[] => touching('write', operands);
const reader = (valued?: string, unsafe?: string): Describe => program({ valued, unsafe, touches: reads });
const lister = (valued?: string, unsafe?: string): Describe => program({ valued, unsafe, touches: lists });
const never = (): boolean => false;

/** The operands after the pattern or script, unless an option gave that. */
function filesAfterScript(options: Options, givenBy: string): readonly Arg[] {
  return options.has(givenBy) || options.operands[0] === undefined ? options.operands : options.operands.slice(1);
}

const grep = program({
  valued: '-e -f -m -A -B -C -d -D --regexp --file --include --exclude --exclude-dir',
  unsafe: '-f --file --exclude-from',
  touches(options) {
    const files = filesAfterScript(options, '-e -f --regexp --file');
    if (!options.has('-r -R -d --recursive --dereference-recursive --directories')) return touching('read', files);
    const [only, skipFiles] = [options.values('--include'), options.values('--exclude')];
    // With both kinds, which one wins depends on their order.
    const isMixed = only.length > 0 && skipFiles.length > 0;
    return touching('read', orHere(files), {
      only: isMixed ? [] : simplePatterns(only),
      skipFiles: options.has('--include') ? [] : simplePatterns(skipFiles),
      skipFolders: simplePatterns(options.values('--exclude-dir')),
      followsLinks: options.has('-R -S --dereference-recursive'),
    });
  },
});

const ripgrep = program({
  valued: '-e -f -g -t -T -m -A -B -C -d -E -j -M -r --regexp --file --glob --iglob --type --type-not',
  unsafe: '-f -z --file --pre --hostname-bin --search-zip --ignore-file',
  touches(options) {
    if (options.given.some(({ name }) => name === '--files')) return lists(options);
    const globs = options.values('-g --glob --iglob').filter((glob) => !glob?.startsWith('!'));
    const widened =
      globs.length > 0 ||
      options.given.some(
        ({ name }) =>
          /^(-u|--unrestricted|--no-)/.test(name) && !/^--no-(heading|filename|line-number|messages)$/.test(name),
      );
    return touching('read', orHere(filesAfterScript(options, '-e -f --regexp --file')), {
      only:
        options.has('--iglob --glob-case-insensitive') && options.values('--glob').length === 0
          ? []
          : simplePatterns(globs),
      skipsHidden: !widened && !options.has('-. -t --hidden --type'),
      skipsIgnored: !widened,
      followsLinks: options.has('-L --follow'),
    });
  },
});

const SED_TEXT = String.raw`(?:[^/\\\n[]|\\.|\[\^?[^\]/\\\n[^][^\]/\\\n[]*\])*`;
const SED_ADDRESS = String.raw`(?:\+?\d+|\$|/${SED_TEXT}/)`;
const SED_COMMAND = String.raw`(?:${SED_ADDRESS}(?:,${SED_ADDRESS})?)?!?(?:[pdq=]|s/${SED_TEXT}/${SED_TEXT}/[gipI\d]*|s\|[^|\\\n[]*\|[^|\\\n[]*\|g?)`;
const PRINTING_SED = new RegExp(`^${SED_COMMAND}(?:; ?${SED_COMMAND})*;?$`);

const sed = program({
  valued: '-e -f --expression --file',
  isSafe(options) {
    const scripts = options.has('-e') ? options.values('-e') : options.operands.slice(0, 1);
    return (
      options.given.every(({ name }) => /^-[nErse]$/.test(name)) &&
      scripts.every((script) => PRINTING_SED.test(script ?? 'w'))
    );
  },
  touches: (options) =>
    touching(
      options.has('-i -I --in-place') ? 'write' : 'read',
      filesAfterScript(options, '-e -f --expression --file'),
    ),
});

const awk = program({
  valued: '-F -v -f',
  isSafe: ({ given, operands: [script = ''] }) =>
    given.every(({ name }) => name === '-F' || name === '-v') &&
    !/system|getline|ENVIRON|ARG[CV]|SYMTAB|@|\\\n/.test(script) &&
    !/[>|]/.test(script.slice(script.includes('print') ? script.indexOf('print') : script.length)),
  touches: (options) => touching('read', filesAfterScript(options, '-f')),
});

const jq = program({
  unsafe: '-f -L --from-file --library-path --run-tests',
  isSafe: ({ operands }) =>
    !operands.some((text) => /(?<![.\w])(env|import|include|modulemeta)\b|\$\s*ENV/.test(text ?? '')),
  touches: (options) => touching('read', filesAfterScript(options, '-f --from-file')),
});

const FIND_ACTIONS = /^-(delete|exec|execdir|ok|okdir|fls|fprint0?|fprintf|files0-from|follow|[LHDOf].?)$/;

function findRoots(args: readonly Arg[]): readonly Arg[] {
  const paths = args.slice(/^(-[PLHEXdsx]+|--)$/.test(args[0] ?? '') ? 1 : 0);
  const end = paths.findIndex((arg) => /^[-(!]/.test(arg ?? ''));
  return orHere(end < 0 ? paths : paths.slice(0, end));
}

const find: Describe = (args) => ({
  contained: args.every(
    (arg, index) => arg !== undefined && !FIND_ACTIONS.test(arg) && !(index === 1 && /^-(.|-)$/.test(args[0] ?? '')),
  ),
  touches: args.includes('-delete')
    ? touching('write', findRoots(args), findReach(args))
    : touching('list', findRoots(args)),
});

function findReach(args: readonly Arg[]): Reach {
  const isBranched = args.some((arg) => /^(-o|-or|,|\(|-print0?)$/.test(arg ?? '') && arg !== args.at(-1));
  const name = args.findIndex(
    (arg, index) => arg === '-name' && !/^(!|-not|-i?(name|path|regex))$/.test(args[index - 1] ?? ''),
  );
  return { only: isBranched || name < 0 ? [] : simplePatterns([args[name + 1]]), followsLinks: true };
}

function transfer(source: Touch['kind']): Describe {
  return program({
    valued: '-t -S --target-directory',
    isSafe: never,
    touches(options) {
      const named = options.values('-t --target-directory');
      const sources = named.length > 0 ? options.operands : options.operands.slice(0, -1);
      const targets = named.length > 0 ? named : options.operands.slice(-1);
      const inside = targets.flatMap((target) =>
        sources.map((path) => target && path && `${target}/${path.replace(/^.*\/(?=.)/, '')}`),
      );
      return [...touching(source, sources, {}), ...touching('write', [...targets, ...inside])];
    },
  });
}

const versionOnly: Describe = (args) => ({ contained: args.length === 1 && args[0] === '--version', touches: [] });

const TABLE: Record<string, Describe> = {
  'echo pwd true false : sleep seq basename dirname tr uname whoami id nproc which type expr exit': program({}),
  'node npm python python3 go cargo rustc java ruby': versionOnly,
  printf: (args) => ({
    contained: /^[^-]|^--./s.test(args[0] ?? '') && !/%[^a-z%]*n/.test(args[0] ?? ''),
    touches: [],
  }),
  'test [': (args) => ({ contained: args.every((arg) => arg !== undefined && !/^-[vR]$/.test(arg)), touches: [] }),
  command: (args) => ({ contained: /^-[vV]$/.test(args[0] ?? ''), touches: [] }),
  set: (args) => ({
    contained: args.length > 0 && args.every((arg) => /^([-+][euxo]+|pipefail)$/.test(arg ?? '')),
    touches: [],
  }),
  date: program({
    valued: '-d --date',
    unsafe: '-s -f -r --set --file',
    isSafe: ({ operands }) => operands.every((arg) => arg?.startsWith('+')),
  }),
  cd: (args) => ({
    contained: true,
    touches: touching('list', args.length === 1 && args[0] !== '-' ? args : [undefined]),
  }),
  'cat tac rev nl od cmp comm fold expand': reader(),
  strings: program({ touches: reads, isSafe: ({ operands }) => !operands.some((arg) => arg?.startsWith('@')) }),
  'head tail': reader('-n -c'),
  cut: reader('-d -f -c -b'),
  paste: reader('-d'),
  column: reader('-s'),
  base64: reader('', '-o -i --output --input'),
  'md5sum sha1sum sha256sum sha512sum shasum': reader('', '-c --check'),
  sort: program({
    valued: '-k -t -o -S -T --output',
    unsafe: '-o -T --output --compress-program --files0-from --random-source --temporary-directory',
    touches: (options) => [...reads(options), ...touching('write', options.values('-o --output'))],
  }),
  uniq: program({
    valued: '-f -s -w',
    isSafe: ({ operands }) => operands.length <= 1,
    touches: ({ operands }) => [...touching('read', operands.slice(0, 1)), ...touching('write', operands.slice(1))],
  }),
  diff: program({
    valued: '-U -C -x -I',
    unsafe: '-X -l --from-file --to-file --exclude-from --paginate',
    touches: ({ operands }) => touching('read', operands, { followsLinks: true }),
  }),
  'ls stat realpath readlink df': lister(),
  'wc du': lister('', '-X --files0-from --exclude-from'),
  file: lister('', '-C -f -m -z -Z --compile --files-from --magic-file --uncompress'),
  tree: lister('', '-o -R -H --fromfile --infofile --gitfile'),
  'grep egrep fgrep': grep,
  rg: ripgrep,
  sed,
  awk,
  jq,
  find,
  git: gitEffects,
  mkdir: program({ valued: '-m', touches: writes }),
  'touch tee': program({ touches: writes }),
  'rm rmdir unlink shred': program({ isSafe: never, touches: ({ operands }) => touching('write', operands, {}) }),
  'truncate chmod': program({ isSafe: never, touches: writes }),
  'cp ln': transfer('read'),
  mv: transfer('write'),
};

const PROGRAMS = new Map(
  Object.entries(TABLE).flatMap(([names, describe]) => names.split(' ').map((name) => [name, describe] as const)),
);

export function effectsOf(name: string, args: readonly Arg[]): Effects {
  return PROGRAMS.get(name)?.(args) ?? UNKNOWN_EFFECTS;
}

/** The effects of a command that `xargs` or `find -exec` gives the names which `feeder` finds. */
export function fedEffectsOf(name: string, args: readonly Arg[], feeder: readonly Arg[] = []): Effects {
  const [source, ...sourceArgs] = feeder;
  const findsNames =
    source === 'find' && find(sourceArgs).contained && !sourceArgs.some((arg) => /^-(printf|ls)$/.test(arg ?? ''));
  const listsFiles =
    source === 'git' &&
    sourceArgs[0] === 'ls-files' &&
    sourceArgs.slice(1).every((arg) => /^(-z|[\w*][\w*./]*)$/.test(arg ?? '') && !arg?.includes('..'));
  if (!/^(cat|head|tail|grep|wc|ls|stat)$/.test(name) || !(findsNames || listsFiles))
    return effectsOf(name, [...args, undefined]);
  const own = effectsOf(name, args);
  const kind = /^(wc|ls|stat)$/.test(name) ? 'list' : 'read';
  // A recursive grep goes on into the folders that it is given, whatever their files are called.
  const isRecursive = own.touches.some((touch) => touch.reach);
  const reach = findsNames ? findReach(sourceArgs) : { skipsIgnored: true, followsLinks: true };
  const found = touching(
    kind,
    findsNames ? findRoots(sourceArgs) : ['.'],
    isRecursive ? { followsLinks: true } : reach,
  );
  return { contained: own.contained, touches: [...own.touches, ...found] };
}
