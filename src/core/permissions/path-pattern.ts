// The patterns of Read and Edit rules: gitignore's, with `//`, `~/`, `/` and `./` to say where they start.
import { isAbsolute, join, parse, relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import type { Rule } from '../config/rules.ts';
import { isInside, resolveLinks, slashed } from '../system/paths.ts';
import type { Anchors } from './policy.ts';

/** A rule that restricts is read widely, and one that permits narrowly. */
export type Breadth = 'wide' | 'narrow';

type Test = (path: string) => boolean;

const compiled = { wide: new WeakMap<Rule, Test>(), narrow: new WeakMap<Rule, Test>() };

/** A pattern covers what it matches and all that is below that. `path` is absolute and normalised. */
export function matchesPath(rule: Rule, path: string, anchors: Anchors, reading: Breadth): boolean {
  let test = compiled[reading].get(rule);
  if (!test) {
    test = compile(rule, anchors, reading);
    compiled[reading].set(rule, test);
  }
  return test(slashed(path)) || (anchors.mirror !== undefined && test(slashed(counterpartOf(path, anchors))));
}

/** For a path in a worktree, the same one in the main checkout. */
function counterpartOf(path: string, { mirror }: Anchors): string {
  return mirror && isInside(mirror.worktree, path) ? join(mirror.checkout, relative(mirror.worktree, path)) : path;
}

/** The pattern that matches this path alone. */
export function patternFor(path: string, anchors: Anchors): string {
  const { root } = anchors.workspace;
  const name = counterpartOf(path, anchors);
  const pattern = isInside(root, name) ? `./${relative(root, name)}` : `//${name.replace(/^\//, '')}`;
  return slashed(pattern).replace(/[*?[\]{}\\]/g, '\\$&');
}

function compile(rule: Rule, anchors: Anchors, reading: Breadth): Test {
  const spec = rule.spec ?? '**';
  const { root, folders } = anchors.workspace;
  if (/^(\*\*\/.*|[^/~][^/]*\/?)$/s.test(spec) && !/^\.\.?\/?$/.test(spec)) {
    const name = spec.replace(/^\*\*\//, '');
    const inside = below(reading === 'wide' ? folders : [root], `**/${name}`, reading);
    if (reading === 'narrow' || !/[^*/]/.test(name) || name.includes('/')) return inside;
    // A restriction on a bare name also holds for such files outside the workspace.
    const named = expressionOf(name, reading);
    return (path) => inside(path) || named.test(path.slice(path.lastIndexOf('/') + 1));
  }
  const [start, rest] = startOf(spec, rule, anchors);
  const names = rest.split('/');
  const plain = names.slice(
    0,
    [...names, '*'].findIndex((name) => /[*?[{\\]/.test(name)),
  );
  const folder = join(start, ...plain);
  // Inside the project, a link must not stretch a permission to its target.
  const real = reading === 'wide' || !isInside(root, folder) ? resolveLinks(folder) : folder;
  return below([...new Set([folder, real])], names.slice(plain.length).join('/'), reading);
}

/** Tests whether a path lies in one of the folders and, unless the pattern is empty, matches from there. */
function below(folders: readonly string[], pattern: string, reading: Breadth): Test {
  const fold = (text: string): string =>
    reading === 'wide' || process.platform === 'win32' ? text.toLowerCase() : text;
  const prefixes = folders.map((folder) => fold(slashed(folder)).replace(/\/?$/, '/'));
  const expression = pattern === '' ? undefined : expressionOf(pattern, reading);
  return (path) => {
    const name = fold(path);
    if (!expression) return prefixes.some((prefix) => name.startsWith(prefix) || `${name}/` === prefix);
    return prefixes.some((prefix) => name.startsWith(prefix) && expression.test(name.slice(prefix.length)));
  };
}

function expressionOf(pattern: string, reading: Breadth): RegExp {
  const glob = pattern
    .replace(/(^|\/)(\*\*)?$/, '$1*')
    .replace(/\\.|([()|+"@$^])/gs, (all, mark?: string) => (mark ? `\\${mark}` : all));
  const { source } = picomatch.makeRe(glob, {
    dot: true,
    nonegate: true,
    noextglob: true,
    fastpaths: false,
    posix: true,
  });
  const isFolded = reading === 'wide' || process.platform === 'win32';
  // The flag `s` keeps a line break in a name from slipping past `**`.
  return new RegExp(source.replace(/\$$/, '(?:/|$$)'), isFolded ? 'is' : 's');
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
