// Programs that run other programs.
import { literalOf, plainWord, unknownWord, type Word } from './words.ts';

export interface Invocation {
  readonly words: readonly Word[];
  /** Assignments before it that may change what it does, such as `PATH=.`. */
  readonly settings: readonly string[];
  /** The command before it in a pipeline. */
  readonly feeder?: readonly Word[];
  /** It gets further arguments: the names that `feeder` prints, or unknown ones if there is none. */
  readonly fed?: boolean;
  /** An outer command, such as `sudo`, needs the approval. Deny and ask rules still hold for this one. */
  readonly vouched: boolean;
}

type Found = Invocation | { readonly script: Word };

/** Wrappers that rules look through, each with the options that may follow it. */
const TRANSPARENT = new Map([
  ['timeout', /^((-[ks] \w+|--foreground|--preserve-status|--(signal|kill-after)=\w+) )*[\d.]+[smhd]? /],
  ['time', /^(-p )?/],
  ['nice', /^(-n -?\d+ |-\d+ )?/],
  ['nohup', /^/],
  ['command', /^(-p )?/],
  ['builtin', /^/],
  ['stdbuf', /^(-[ioe]\w+ )+/],
  ['xargs', /^(-[0r]+ |-[nP] ?\d+ )*/],
]);

const RUNNERS = new Set([
  ...TRANSPARENT.keys(),
  ...'env exec sudo doas setsid watch flock ionice chrt taskset strace parallel busybox npx'.split(' '),
]);
const SHELLS = new Set(['bash', 'sh', 'zsh', 'dash', 'ksh']);
const MAX_RUNNER_WORDS = 24;
const MAX_NESTING = 8;

export function programOf(path: string): string {
  return path
    .replace(/^.*[/\\]/s, '')
    .replace(/\.exe$/i, '')
    .toLowerCase();
}

/** The commands and nested scripts that one simple command runs. */
export function unwrap(call: Invocation, depth = 0): Found[] {
  const [first, ...args] = call.words;
  const name = literalOf(first) ?? '';
  if (depth > MAX_NESTING) return [{ ...call, words: [unknownWord(name)] }];
  const inner = lookThrough(name, args);
  if (inner) {
    const fed = call.fed || name === 'xargs';
    // Deny rules also see the wrapper, as in `Bash(nohup:*)`.
    return [
      { ...call, vouched: true },
      ...unwrap({ ...call, words: inner, fed, feeder: call.fed ? undefined : call.feeder }, depth + 1),
    ];
  }
  const program = programOf(name);
  if (program === 'find') return unwrapFind(call, depth);
  if (!RUNNERS.has(program) || (name === 'command' && /^-[vV]$/.test(literalOf(args[0]) ?? ''))) {
    return [call, ...scriptsOf(program, args, call.fed)];
  }
  // Without knowing a runner's options, any of its words may begin the command.
  const fed = call.fed || program === 'xargs' || program === 'parallel';
  const tails = args.slice(0, MAX_RUNNER_WORDS).flatMap((word, index): Found[] => {
    if (/^(-|\w+=)/.test(word.source)) return [];
    if (/\s/.test(literalOf(word) ?? '') && /^(env|watch|flock|parallel|npx)$/.test(program)) return [{ script: word }];
    const tail = { words: args.slice(index), settings: [], fed, vouched: true };
    return [tail, ...scriptsOf(programOf(literalOf(word) ?? ''), args.slice(index + 1), fed)];
  });
  return [call, ...tails];
}

function lookThrough(name: string, args: readonly Word[]): readonly Word[] | undefined {
  const options = TRANSPARENT.get(name);
  if (!options) return undefined;
  const texts = args.map((word) => literalOf(word)?.replace(/\s/g, '?') ?? '?');
  const taken = options.exec(`${texts.join(' ')} `)?.[0].split(' ').length;
  const inner = taken === undefined ? [] : args.slice(taken - 1);
  return inner.length === 0 || literalOf(inner[0])?.startsWith('-') ? undefined : inner;
}

function scriptsOf(program: string, args: readonly Word[], fed = false): Found[] {
  const texts = args.map(literalOf);
  const unknown = [{ script: unknownWord(program) }];
  if (program === 'eval') return texts.includes(undefined) ? unknown : [{ script: plainWord(texts.join(' ')) }];
  if (program === 'trap') return args.slice(0, texts[0] === '--' ? 2 : 1).map((script) => ({ script }));
  if (program === 'source' || program === '.') return texts[0]?.startsWith('/dev/') ? unknown : [];
  if (program === 'alias' || program === 'hash') return args.length > 0 ? unknown : [];
  if (!SHELLS.has(program) || texts[0] === '--version') return [];
  const isOption = (index: number): boolean =>
    /^[-+]/.test(texts[index] ?? '') || /^[-+]\w*o$/i.test(texts[index - 1] ?? '');
  const operand = args.findIndex((_, index) => !isOption(index));
  const flags = texts
    .slice(0, Math.max(operand, 0))
    .filter((text) => /^-\w+$/.test(text ?? ''))
    .join('');
  const script = args[operand];
  if (script && flags.includes('c')) return fed && texts[operand]?.includes('{}') ? unknown : [{ script }];
  // With no file to run, a shell takes its commands from its input.
  return !script || flags.includes('s') || (texts[operand] ?? '/dev/').startsWith('/dev/') ? unknown : [];
}

/** Splits `find … -exec cmd {} ;` into the search and the command that gets its results. */
function unwrapFind(call: Invocation, depth: number): Found[] {
  const texts = call.words.map(literalOf);
  const start = texts.findIndex((text) => /^-(exec|ok)(dir)?$/.test(text ?? ''));
  const end = texts.findIndex((text, i) => i > start && (text === ';' || (text === '+' && texts[i - 1] === '{}')));
  if (start < 0 || end <= start + 1) return [call];
  const search = call.words.toSpliced(start, end - start + 1);
  const command = call.words.slice(start + 1, end);
  const isPlain = texts[start] === '-exec' && texts[end - 1] === '{}' && end === texts.length - 1 && command.length > 1;
  const words = (isPlain ? command.slice(0, -1) : command).map((word) =>
    literalOf(word)?.includes('{}') ? unknownWord(word.source) : word,
  );
  const settings = texts[start] === '-exec' ? call.settings : [...call.settings, 'find -execdir'];
  return [
    { ...call, vouched: true },
    ...unwrap({ ...call, words: search }, depth + 1),
    ...unwrap({ words, settings, vouched: call.vouched, fed: isPlain, feeder: search }, depth + 1),
  ];
}
