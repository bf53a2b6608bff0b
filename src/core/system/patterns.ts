// Matching of patterns that come from users and models. The engine shares its thread with the editor's other
// extensions, so no pattern may hold it: globs never backtrack far, and regular expressions run under a time limit.
import { createContext, Script } from 'node:vm';
import { UserError } from './errors.ts';
import { clip } from './text.ts';
import { once, recordOf } from './values.ts';

const REGEXP_LIMIT_MS = 500;
const MAX_GLOB_LENGTH = 4096;
const MAX_ALTERNATIVES = 1000;

const timed = once(() => ({ script: new Script('work()'), context: createContext() }));

/** `expression.exec(text)`. Throws a UserError when that takes more than half a second. */
export function matchRegExp(expression: RegExp, text: string): RegExpExecArray | null {
  return withRegExpLimit(`The regular expression ${clip(String(expression), 200)}`, () => expression.exec(text));
}

/** The same limit for work that runs regular expressions itself. It may be cut off anywhere, so it must change nothing. */
export function withRegExpLimit<Result>(subject: string, work: () => Result): Result {
  const { script, context } = timed();
  context.work = work;
  try {
    return script.runInContext(context, { timeout: REGEXP_LIMIT_MS }) as Result;
  } catch (error) {
    if (recordOf(error).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    const advice = 'Write it without a repeat inside a repeat, such as (a+)+.';
    throw new UserError(`${subject} took more than ${REGEXP_LIMIT_MS} ms. ${advice}`);
  } finally {
    context.work = undefined;
  }
}

export interface GlobOptions {
  readonly ignoreCase?: boolean;
  /** Also matches all that lies below a matching folder. */
  readonly below?: boolean;
}

/**
 * Gives a test of whole paths with forward slashes, which passes if any of the globs matches. A glob has `*`, `?`,
 * `**`, `[a-z]`, `{a,b}` and `\` to escape. Hidden files match like any other, and so do composed and decomposed letters.
 */
export function compileGlob(globs: string | readonly string[], options: GlobOptions = {}): (path: string) => boolean {
  const expressions = [globs]
    .flat()
    .flatMap(alternativesOf)
    .map((glob) => new RegExp(sourceOf(glob, options), options.ignoreCase ? 'isu' : 'su'));
  return (path) => {
    const name = path.normalize();
    return expressions.some((expression) => expression.test(name));
  };
}

/** Gives a test of whether the text of a `.gitignore` leaves out a path, which is relative to its folder. */
export function compileGitignore(text: string): (path: string, isFolder: boolean) => boolean {
  const lines = text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.startsWith('#'))
    .map((line) => {
      const glob = line.replace(/^!|\/$/g, '');
      const source = sourceOf(glob.includes('/') ? glob.replace(/^\//, '') : `**/${glob}`, {});
      return { keeps: line.startsWith('!'), onlyFolders: line.endsWith('/'), expression: new RegExp(source, 'su') };
    });
  const ignoredFolders = new Map([['', false]]);
  const ignores = (path: string, isFolder: boolean): boolean => {
    const folder = path.slice(0, Math.max(0, path.lastIndexOf('/')));
    if (!ignoredFolders.has(folder)) ignoredFolders.set(folder, ignores(folder, true));
    if (ignoredFolders.get(folder)) return true;
    return lines.findLast((line) => (isFolder || !line.onlyFolders) && line.expression.test(path))?.keeps === false;
  };
  return ignores;
}

/** A text as the glob that matches it alone. */
export function escapeGlob(text: string): string {
  return text.replace(/[*?[\]{}\\]/g, '\\$&');
}

/** The globs without braces that one stands for. Brackets around a word may also be a name, as in app/[id]. */
function alternativesOf(glob: string): string[] {
  const refuse = (why: string): UserError => new UserError(`The pattern ${clip(glob, 100)} ${why}. Simplify it.`);
  if (glob.length > MAX_GLOB_LENGTH) throw refuse(`is longer than ${MAX_GLOB_LENGTH} characters`);
  const all = new Set([glob.normalize()]);
  const plain = new Set<string>();
  for (const text of all) {
    const braces = firstBraces(text);
    if (!braces) plain.add(text).add(text.replace(/\\.|\[{1,2}[\w.]+\]{1,2}/gs, escapeBrackets));
    else for (const choice of braces.choices) all.add(text.slice(0, braces.start) + choice + text.slice(braces.end));
    if (all.size > MAX_ALTERNATIVES) throw refuse(`has more than ${MAX_ALTERNATIVES} alternatives`);
  }
  return [...plain];
}

function escapeBrackets(part: string): string {
  return part.startsWith('[') ? escapeGlob(part) : part;
}

/** The first pair of braces to close that holds a choice. */
function firstBraces(glob: string): { start: number; end: number; choices: string[] } | undefined {
  const open: number[][] = [];
  for (const { 0: mark, index } of glob.matchAll(/\\.|[{,}]/gs)) {
    if (mark === '{') open.push([index]);
    else if (mark === ',') open.at(-1)?.push(index);
    else if (mark === '}') {
      const cuts = open.pop() ?? [];
      const choices = cuts.map((cut, at) => glob.slice(cut + 1, cuts[at + 1] ?? index));
      const range = choices.length === 1 ? /^(\w)\.\.(\w)$/.exec(choices[0] ?? '') : null;
      const span = { start: cuts[0] ?? 0, end: index + 1 };
      if (range) return { ...span, choices: [`[${range[1]}-${range[2]}]`] };
      if (choices.length > 1) return { ...span, choices };
    }
  }
  return undefined;
}

const TOKEN = /\\.|\*+|\[[!^]?(?:\[:\w+:\]|\\.|[^\\/])(?:\[:\w+:\]|\\.|[^\\\]/[]|\[(?!:\w+:\]))*\]|./gsu;

function sourceOf(glob: string, { below }: GlobOptions): string {
  let groups = 0;
  /**
   * Joins runs that have a wildcard between them. The earliest place of a middle run is always as good as any later
   * one, so the match commits to it: a lookahead is never entered again, and the reference consumes what it found.
   */
  const join = ([first = '', ...rest]: readonly string[], wildcard: string): string =>
    rest.reduce((source, run, index) => {
      if (index === rest.length - 1) return `${source}${wildcard}${run}`;
      return `${source}(?=(?<g${++groups}>${wildcard}?${run}))\\k<g${groups}>`;
    }, first);
  const nameSource = (tokens: readonly string[]): string => {
    const runs = splitAt(tokens, (token) => token.startsWith('*')).map((run) => run.map(characterSource).join(''));
    return `${join(runs, '[^/]*')}(?:/|$)`;
  };
  const names = splitAt(glob.match(TOKEN) ?? [], (token) => token === '/');
  const isAnyDepth = (name: readonly string[]): boolean => name.length === 1 && name[0] === '**';
  if (isAnyDepth(names.at(-1) ?? [])) names.push(['*']);
  // No name is empty, so a star cannot match after the path's end.
  const runs = splitAt(names, isAnyDepth).map((run) =>
    run.map((name) => (name.length > 0 ? '(?!$)' : '') + nameSource(name)).join(''),
  );
  return `^${join(runs, '(?:[^/]*/)*')}${below ? '' : '$'}`;
}

const NAMED_CLASSES: Readonly<Record<string, string>> = {
  alnum: 'a-zA-Z0-9',
  alpha: 'a-zA-Z',
  blank: ' \\t',
  digit: '0-9',
  lower: 'a-z',
  punct: '!-/:-@\\[-`{-~',
  space: '\\s',
  upper: 'A-Z',
  xdigit: '0-9a-fA-F',
};

function characterSource(token: string): string {
  if (token === '?') return '[^/]';
  const [, not, body] = /^\[([!^]?)(.+)\]$/s.exec(token) ?? [];
  if (body === undefined) return literal(token);
  const members = body.replace(/\[:(\w+):\]|(\\?.)(?:-(\\?.))?/gsu, (_, name?: string, from = '', to = from) => {
    if (name) return NAMED_CLASSES[name] ?? '';
    return codePointOf(from) <= codePointOf(to) ? `${literal(from)}-${literal(to)}` : '';
  });
  return `(?!/)[${not ? '^' : ''}${members}]`;
}

function literal(token: string): string {
  return `\\u{${codePointOf(token).toString(16)}}`;
}

function codePointOf(token: string): number {
  return token.codePointAt(token.startsWith('\\') && token.length > 1 ? 1 : 0) ?? 0;
}

function splitAt<Item>(items: readonly Item[], isSeparator: (item: Item) => boolean): Item[][] {
  const parts: Item[][] = [[]];
  for (const item of items) {
    if (isSeparator(item)) parts.push([]);
    else parts.at(-1)?.push(item);
  }
  return parts;
}
