// The patterns of Read and Edit rules: gitignore's, with `//`, `~/`, `/` and `./` to say where they start.
import { isAbsolute, join, parse, relative, resolve, sep } from 'node:path';
import type { Rule } from '../config/rules.ts';
import { isInside, repositoryTop, resolveLinks, slashed } from '../system/paths.ts';
import { compileGlob, escapeGlob } from '../system/patterns.ts';
import { type Workspace, worktreesDir } from '../system/workspace.ts';
import type { Anchors } from './policy.ts';

/** Deny and ask rules match broadly, and allow rules narrowly. */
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
  return passes(test, path, anchors);
}

/** A quick test for going through many files. It fails only for a path that none of the rules can restrict. */
export function mayRestrict(rules: readonly Rule[], anchors: Anchors): Test {
  if (rules.some(({ spec }) => spec === undefined)) return () => true;
  const globs = rules.flatMap((rule) => Object.values(globsOf(rule, anchors, 'wide')).flat());
  const test = compileGlob(globs, { below: true, ignoreCase: true });
  return (path) => passes(test, `${path}/\u0001`, anchors);
}

function passes(test: Test, path: string, anchors: Anchors): boolean {
  if (test(slashed(path))) return true;
  const counterpart = counterpartOf(path, anchors);
  return counterpart !== path && test(slashed(counterpart));
}

const layouts = new WeakMap<Workspace, { readonly worktrees: string; readonly checkout: string }>();

/** For a path in the run's worktree or in another of the project's, the same one in the main checkout. */
export function counterpartOf(path: string, { mirror, workspace }: Anchors): string {
  if (mirror && isInside(mirror.worktree, path)) return join(mirror.checkout, relative(mirror.worktree, path));
  const layout = layouts.get(workspace) ?? {
    worktrees: resolveLinks(worktreesDir(workspace)) + sep,
    checkout: repositoryTop(workspace.root) ?? workspace.root,
  };
  layouts.set(workspace, layout);
  if (!path.startsWith(layout.worktrees)) return path;
  return join(layout.checkout, ...path.slice(layout.worktrees.length).split(sep).slice(1));
}

/** The pattern that matches this path alone. */
export function patternFor(path: string, anchors: Anchors): string {
  const { root } = anchors.workspace;
  const name = counterpartOf(path, anchors);
  const pattern = isInside(root, name) ? `./${relative(root, name)}` : `//${name.replace(/^\//, '')}`;
  return escapeGlob(slashed(pattern));
}

function compile(rule: Rule, anchors: Anchors, reading: Breadth): Test {
  const { trees, files } = globsOf(rule, anchors, reading);
  const ignoreCase = reading === 'wide' || process.platform === 'win32';
  const [isInTree, isFile] = [compileGlob(trees, { ignoreCase, below: true }), compileGlob(files, { ignoreCase })];
  return (path) => isInTree(path) || (files.length > 0 && isFile(path));
}

/** A rule as globs of absolute paths. Those in `trees` also cover what is below a match. */
function globsOf(rule: Rule, anchors: Anchors, reading: Breadth): Record<'trees' | 'files', string[]> {
  const spec = rule.spec ?? '**';
  const { root, folders } = anchors.workspace;
  if (/^(\*\*\/.*|[^/~][^/]*\/?)$/s.test(spec) && !/^\.\.?\/?$/.test(spec)) {
    const name = spec.replace(/^\*\*\//, '');
    // A restriction on a bare name also holds for such files outside the workspace.
    const holdsOutside = reading === 'wide' && /[^*/]/.test(name) && !name.includes('/');
    const trees = globsBelow(reading === 'wide' ? folders : [root], `**/${name}`);
    return { trees, files: holdsOutside ? [`**/${name}`] : [] };
  }
  const [folder, pattern] = split(rule, anchors);
  // An allow rule for a link in the project does not extend to the link's target.
  const real = reading === 'wide' || !isInside(root, folder) ? resolveLinks(folder) : folder;
  return { trees: globsBelow([...new Set([folder, real])], pattern), files: [] };
}

/** The path that a rule's pattern begins with, before any wildcard. */
export function folderOf(rule: Rule, anchors: Anchors): string {
  return split(rule, anchors)[0];
}

function split(rule: Rule, anchors: Anchors): [folder: string, pattern: string] {
  const [start, rest] = startOf(rule.spec ?? '**', rule, anchors);
  const names = rest.split('/');
  const plain = [...names, '*'].findIndex((name) => /[*?[{\\]/.test(name));
  return [join(start, ...names.slice(0, plain)), names.slice(plain).join('/')];
}

/** An empty pattern stands for the folders themselves. */
function globsBelow(folders: readonly string[], pattern: string): string[] {
  const end = pattern && `/${pattern.replace(/\/+/g, '/').replace(/\/$/, '/*')}`;
  return folders.map((folder) => escapeGlob(slashed(folder).replace(/\/$/, '')) + end);
}

function startOf(spec: string, rule: Rule, { workspace }: Anchors): [folder: string, rest: string] {
  if (spec.startsWith('//')) {
    const [, drive, rest = ''] = (process.platform === 'win32' && /^\/\/([a-z]):?\/(.*)/i.exec(spec)) || [];
    return drive ? [`${drive}:\\`, rest] : [parse(workspace.root).root, spec.slice(2)];
  }
  if (/^~(\/|$)/.test(spec)) return [workspace.home, spec.slice(2)];
  // People paste absolute paths with one slash. A pattern that begins with the project's own path is taken as absolute.
  const isPasted = [rule.base, workspace.home].some((folder) => /\/.+\//.test(folder) && spec.startsWith(`${folder}/`));
  if (spec.startsWith('/')) return [isPasted ? '/' : rule.base, spec.slice(1)];
  return isAbsolute(spec) ? [resolve(parse(spec).root), spec.slice(parse(spec).root.length)] : [workspace.root, spec];
}
