// What programs do with their arguments.
import type { Arg } from './expand.ts';

/** Which files below a folder a recursive command reads. */
export interface Reach {
  /** Patterns of file names, where `*` is any text. Empty means every file. */
  readonly only?: readonly string[];
  readonly skipFiles?: readonly string[];
  readonly skipFolders?: readonly string[];
  readonly skipsHidden?: boolean;
  readonly skipsIgnored?: boolean;
  /** Which links it goes through. */
  readonly links?: 'all' | 'to files';
}

export interface Touch {
  /** `list` shows names and sizes, and no content. `output` is a write that takes the place of printing. */
  readonly kind: 'list' | 'read' | 'write' | 'output';
  readonly path: Arg;
  /** Present when it goes on into folders. */
  readonly reach?: Reach;
}

export interface Effects {
  /** Whether `touches` is all that it does, so that it needs no approval of its own. */
  readonly contained: boolean;
  readonly touches: readonly Touch[];
}

export type Describe = (args: readonly Arg[]) => Effects;

interface Usage {
  /** Options that take the next argument. */
  readonly valued?: string;
  /** Options that make it write, run something, or read a file that is not an operand. */
  readonly unsafe?: string;
  readonly touches?: (options: Options) => readonly Touch[];
  readonly isSafe?: (options: Options) => boolean;
}

export interface Options {
  readonly given: readonly { readonly name: string; readonly value?: Arg }[];
  readonly operands: readonly Arg[];
  /** Whether one of these options, separated by spaces, is given. A long one may be abbreviated. */
  has(names: string): boolean;
  /** The values of exactly these options. */
  values(names: string): Arg[];
}

/** Reads arguments as getopt does. `valued` lists the options that take the next argument. */
export function readOptions(args: readonly Arg[], valued = ''): Options {
  const takesValue = valued.split(' ');
  const given: { name: string; value?: Arg }[] = [];
  const operands: Arg[] = [];
  const rest = args.toReversed();
  while (rest.length > 0) {
    const arg = rest.pop();
    if (arg === '--') operands.push(...rest.splice(0).reverse());
    else if (arg === undefined || !/^-./s.test(arg)) operands.push(arg);
    else if (arg.startsWith('--')) {
      const [name = '', value] = arg.split(/=(.*)/s);
      given.push({ name, value: value ?? (takesValue.includes(name) ? rest.pop() : undefined) });
    } else {
      const letters = arg.slice(1).split('');
      const last = letters.findIndex((letter) => takesValue.includes(`-${letter}`));
      for (const letter of last < 0 ? letters : letters.slice(0, last)) given.push({ name: `-${letter}` });
      if (last >= 0) given.push({ name: `-${letters[last]}`, value: arg.slice(last + 2) || rest.pop() });
    }
  }
  const isOneOf = (names: string, name: string): boolean =>
    names.split(' ').some((full) => (name.startsWith('--') ? full.startsWith(name) : full === name));
  return {
    given,
    operands,
    has: (names) => given.some(({ name }) => isOneOf(names, name)),
    values: (names) => given.filter(({ name }) => names.split(' ').includes(name)).map(({ value }) => value),
  };
}

export function touching(kind: Touch['kind'], paths: readonly Arg[], reach?: Reach): Touch[] {
  return paths.map((path) => ({ kind, path, reach }));
}

export function orHere(paths: readonly Arg[]): readonly Arg[] {
  return paths.length > 0 ? paths : ['.'];
}

export function program({ valued, unsafe, touches, isSafe }: Usage): Describe {
  return (args) => {
    const options = readOptions(args, valued);
    // An unknown argument may be any option.
    const mayBeUnsafe = (unsafe !== undefined || isSafe !== undefined) && args.includes(undefined);
    const contained = !mayBeUnsafe && !options.has(unsafe ?? '') && (isSafe?.(options) ?? true);
    return { contained, touches: touches?.(options) ?? [] };
  };
}

/** The operands after the pattern or script, unless an option gave that. */
export function filesAfterScript(options: Options, givenBy: string): readonly Arg[] {
  return options.has(givenBy) || options.operands[0] === undefined ? options.operands : options.operands.slice(1);
}
