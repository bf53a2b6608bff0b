// The programs whose effects are known. Any other needs approval.
import type { Arg } from './expand.ts';
import { gitEffects } from './git.ts';
import {
  type Describe,
  type Effects,
  type Options,
  orHere,
  program,
  type Reach,
  type Touch,
  touching,
} from './options.ts';
import { awk, jq, sed } from './scripted.ts';
import { find, grep, namesFoundBy, ripgrep } from './searches.ts';

const reads = ({ operands }: Options): Touch[] => touching('read', operands);
const lists = ({ operands }: Options): Touch[] => touching('list', orHere(operands));
const writes = ({ operands }: Options): Touch[] => touching('write', operands);
const reader = (valued?: string, unsafe?: string): Describe => program({ valued, unsafe, touches: reads });
const lister = (valued?: string, unsafe?: string): Describe => program({ valued, unsafe, touches: lists });
const never = (): boolean => false;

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

const TABLE: Record<string, Describe> = {
  'echo pwd true false : sleep seq basename dirname tr uname whoami id nproc which type expr exit': program({}),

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
    touches: (options) => [...reads(options), ...touching('output', options.values('-o --output'))],
  }),
  uniq: program({
    valued: '-f -s -w',
    isSafe: ({ operands }) => operands.length <= 1,
    touches: ({ operands }) => [...touching('read', operands.slice(0, 1)), ...touching('output', operands.slice(1))],
  }),
  diff: program({
    valued: '-U -C -x -I',
    unsafe: '-X -l --from-file --to-file --exclude-from --paginate',
    touches: ({ operands }) => touching('read', operands, { links: 'all' }),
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
  return PROGRAMS.get(name)?.(args) ?? { contained: false, touches: [] };
}

/** The effects of a command that `xargs` or `find -exec` gives the names which `feeder` prints. */
export function fedEffectsOf(name: string, args: readonly Arg[], feeder: readonly Arg[] = []): Effects {
  const found = /^(cat|head|tail|grep|wc|ls|stat)$/.test(name) ? namesFoundBy(feeder) : undefined;
  if (!found) return effectsOf(name, [...args, undefined]);
  const { contained, touches } = effectsOf(name, args);
  // A recursive grep goes on into the folders that it is given, whatever their files are called.
  const reach: Reach = touches.some((touch) => touch.reach) ? { links: 'all' } : found.reach;
  const kind = /^(wc|ls|stat)$/.test(name) ? 'list' : 'read';
  return { contained, touches: [...touches, ...touching(kind, found.roots, reach)] };
}
