// The patterns of Read and Edit rules: gitignore's, with `//`, `~/`, `/` and `./` to say where they start.
import { basename, isAbsolute, join, parse, relative, resolve } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { isInside } from '../workspace.ts';
import { resolveLinks, slashed } from './places.ts';
import type { Anchors } from './policy.ts';
import type { Rule } from './rule.ts';

/** A rule that restricts is read widely, and one that permits narrowly. */
export type Reading = 'wide' | 'narrow';

interface Compiled {
  readonly roots: readonly string[];
  /** Absent when the pattern is a plain path, which covers all that is below it. */
  readonly pattern?: Ignore;
  /** Whether it also matches the name of a file outside its roots. */
  readonly anywhere?: boolean;
}

const compiled = { wide: new WeakMap<Rule, Compiled>(), narrow: new WeakMap<Rule, Compiled>() };

export function matchesPath(rule: Rule, path: string, anchors: Anchors, reading: Reading): boolean {
  const known = compiled[reading].get(rule) ?? compile(rule, anchors, reading);
  compiled[reading].set(rule, known);
  const fold = (text: string): string => (reading === 'wide' ? text.toLowerCase() : text);
  if (known.anywhere && known.pattern?.ignores(basename(path) || '/')) return true;
  return [...new Set([path, counterpartOf(path, anchors)])].some((name) =>
    known.roots.some((root) => {
      if (!isInside(fold(root), fold(name))) return false;
      const rest = slashed(relative(fold(root), fold(name)));
      return !known.pattern || (rest !== '' && known.pattern.ignores(rest));
    }),
  );
}

/** For a path in a worktree, the same one in the main checkout. */
export function counterpartOf(path: string, { mirror }: Anchors): string {
  return mirror && isInside(mirror.worktree, path) ? join(mirror.checkout, relative(mirror.worktree, path)) : path;
}

/** The pattern that matches this path alone. */
export function patternFor(path: string, anchors: Anchors): string {
  const { root } = anchors.workspace;
  const name = counterpartOf(path, anchors);
  const pattern = isInside(root, name) ? `./${relative(root, name)}` : `//${name.replace(/^\//, '')}`;
  return slashed(pattern).replace(/[*?[\]\\]/g, '\\$&');
}

function compile(rule: Rule, anchors: Anchors, reading: Reading): Compiled {
  const spec = rule.spec ?? '**';
  const matcher = (pattern: string): Ignore =>
    ignore({ ignorecase: reading === 'wide', allowRelativePaths: true }).add(pattern);
  if (/^(\*\*\/.*|[^/~]+\/?)$/s.test(spec) && !/^\.\.?\/?$/.test(spec)) {
    // A bare name is at any depth, and a restriction on it also holds outside the workspace.
    const { root, folders } = anchors.workspace;
    const pattern = matcher(spec.replace(/^[!#]/, '\\$&'));
    return reading === 'wide' ? { roots: folders, pattern, anywhere: /[^*/]/.test(spec) } : { roots: [root], pattern };
  }
  const [start, rest] = startOf(spec, rule, anchors);
  const names = rest.split('/');
  const firstPattern = names.findIndex((name) => /[*?[\\]/.test(name));
  const plain = firstPattern < 0 ? names : names.slice(0, firstPattern);
  const root = join(start, ...plain);
  // Inside the project, a link must not stretch a permission to its target.
  const followsLinks = reading === 'wide' || !isInside(anchors.workspace.root, root);
  return {
    roots: [...new Set([root, followsLinks ? resolveLinks(root) : root])],
    pattern: firstPattern < 0 ? undefined : matcher(`/${names.slice(firstPattern).join('/')}`),
  };
}

function startOf(spec: string, rule: Rule, { workspace }: Anchors): [folder: string, rest: string] {
  if (spec.startsWith('//')) {
    const [, drive, rest = ''] = (process.platform === 'win32' && /^\/\/([a-z]):?\/(.*)/i.exec(spec)) || [];
    return drive ? [`${drive}:\\`, rest] : [parse(workspace.root).root, spec.slice(2)];
  }
  if (/^~(\/|$)/.test(spec)) return [workspace.home, spec.slice(2)];
  // People paste whole paths with one slash, and no project holds its own whole path again.
  const isPasted = [rule.base, workspace.home].some((folder) => /\/.+\//.test(folder) && spec.startsWith(`${folder}/`));
  if (spec.startsWith('/')) return [isPasted ? '/' : rule.base, spec.slice(1)];
  return isAbsolute(spec) ? [resolve(parse(spec).root), spec.slice(parse(spec).root.length)] : [workspace.root, spec];
}
