// The sandbox takes paths and not patterns, so before each command the rules are turned into the files that they cover.
import { type Dirent, existsSync, lstatSync, readlinkSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join, sep } from 'node:path';
import { namesTool, type Rule } from '../../config/rules.ts';
import { attempt, codeOf, UserError } from '../../system/errors.ts';
import { inWorktree, isInAny, isInside, resolveLinks } from '../../system/paths.ts';
import { type FileUse, isLockedSecret, limitOn, pathScopeOn, restricts } from '../files.ts';
import { counterpartOf, folderOf, mayRestrict } from '../path-pattern.ts';
import { isProtectedName, isSecret } from '../paths.ts';
import type { SandboxedPolicy } from './decide.ts';

export interface Survey {
  readonly writable: string[];
  readonly readOnly: string[];
  readonly hidden: string[];
  /** Each path that no program may make or replace, with the target if it is a link. */
  readonly locked: Map<string, string>;
}

interface Level {
  /** `open` may be written, `scoped` only where the agent's `tools` say so, and `closed` not at all. */
  readonly writing: 'open' | 'scoped' | 'closed';
  readonly isVendored: boolean;
  /** How many more levels are looked at. */
  readonly depth: number;
}

const MAX_ENTRIES = 500_000;
/** Third-party code. Its test keys do not count as secrets. */
const VENDORED = /^(node_modules|site-packages)$/;

/** Surveys the folders that a command may write, the further ones that it is shown, and those that rules name. */
export async function survey(
  policy: SandboxedPolicy,
  own: readonly string[],
  shown: readonly string[],
): Promise<Survey> {
  const { mirror, workspace } = policy;
  const rules = [...policy.deny, ...policy.ask, ...policy.sandbox.deny].filter(isAboutPaths);
  const mayBeRestricted = mayRestrict(rules, policy);
  const entersVendored = rules.some((rule) => /node_modules|site-packages/.test(rule.spec ?? ''));
  const found: Survey = { writable: [], readOnly: [], hidden: [], locked: new Map() };
  // A worktree lies inside Deputy's home, and that alone does not protect its files.
  const holdsOwn = (path: string): boolean => own.some((folder) => isInside(path, folder));
  const scripts = new Set(policy.scripts?.());
  let entries = 0;

  const visit = async (path: string, entry: Pick<Dirent, 'isDirectory'>, above: Level): Promise<void> => {
    const name = basename(path);
    const isRuled = (!above.isVendored || entersVendored) && mayBeRestricted(path);
    const isRestricted = (kind: FileUse['kind']): boolean =>
      isRuled && rules.some((rule) => restricts(rule, useOf(path, kind), policy));
    // Git would run what the configuration of any inner repository names.
    const isProtected = above.isVendored ? name.toLowerCase() === '.git' : isProtectedName(name) && !holdsOwn(path);
    const isLocked = isProtected || scripts.has(path) || isRestricted('write');
    if (isLocked) found.locked.set(path, attempt(() => readlinkSync(path)) ?? '');
    if (isRestricted('read') || (!above.isVendored && isUsersSecret(path, policy))) return void found.hidden.push(path);
    if (isLocked) found.readOnly.push(path);

    const opens = !isLocked && above.writing === 'scoped' && isInScope(path, entry.isDirectory(), policy);
    if (opens) found.writable.push(path);
    const writing = isLocked ? 'closed' : opens ? 'open' : above.writing;
    const isVendored = above.isVendored || VENDORED.test(name);
    const isWorthIt = !isVendored || entersVendored || (mirror !== undefined && writing === 'open');
    if (!entry.isDirectory() || name === '.git' || above.depth === 0 || !isWorthIt) return;

    const items = await readdir(path, { withFileTypes: true }).catch((error: unknown) => {
      // A program could give itself the right to read it.
      if (codeOf(error) !== 'ENOENT') found.hidden.push(path);
      return [];
    });
    entries += items.length;
    if (entries > MAX_ENTRIES) throw new UserError('The sandbox would have to check more than 500,000 files.');
    const place: Level = { writing, isVendored, depth: above.depth - 1 };
    await Promise.all(items.map((item) => visit(path + sep + item.name, item, place)));
  };

  const start = async (path: string, writing: Level['writing'], depth: number): Promise<void> => {
    const stats = attempt(() => lstatSync(path));
    if (stats) await visit(path, stats, { writing, isVendored: false, depth });
  };
  const isSurveyed = (path: string): boolean => isInAny([...own, ...shown, ...(mirror ? [mirror.checkout] : [])], path);
  const named = new Set(
    [workspace.home, ...rules.map((rule) => folderOf(rule, policy))].map((path) => resolveLinks(path)),
  );
  await Promise.all([
    ...own.map((path) => start(path, limitOn(useOf(path, 'write'), policy) ? 'closed' : 'scoped', Infinity)),
    ...shown.filter((path) => !isInAny(own, path)).map((path) => start(path, 'closed', Infinity)),
    // The home folder is too large to go through before each command.
    ...[...named]
      .filter((path) => !isSurveyed(path))
      .map((path) => start(path, 'closed', isInside(path, resolveLinks(workspace.home)) ? 1 : Infinity)),
  ]);
  return found;
}

function isAboutPaths(rule: Rule): boolean {
  return rule.spec !== undefined && ['Read', 'Edit', 'Write', 'MultiEdit'].some((tool) => namesTool(rule, tool));
}

function useOf(path: string, kind: FileUse['kind']): FileUse {
  return { given: path, real: path, kind, tool: kind === 'read' ? 'Read' : 'Write' };
}

/** A key that a test made in the worktree is not the user's, and the test's next run must be able to replace it. */
function isUsersSecret(path: string, policy: SandboxedPolicy): boolean {
  return isSecret(path) && isLockedSecret(useOf(path, 'read'), policy) && existsSync(counterpartOf(path, policy));
}

/** A folder is in scope when anything at all may be written below it. */
function isInScope(path: string, isFolder: boolean, policy: SandboxedPolicy): boolean {
  return !pathScopeOn(useOf(isFolder ? join(path, '\u0001', '\u0001') : path, 'write'), policy);
}

/** What the settings open for writing beside the run's own folders. */
export function furtherWritable(policy: SandboxedPolicy): string[] {
  const { allow, sandbox } = policy;
  const wholeFolders = allow.filter((rule) => namesTool(rule, 'Edit') && /^[/~][^*?[{]*\/\*\*$/.test(rule.spec ?? ''));
  const byRules = sandbox.enabled ? [...policy.folders, ...wholeFolders.map((rule) => folderOf(rule, policy))] : [];
  return [...sandbox.allowWrite, ...byRules]
    .map((path) => inWorktree(resolveLinks(path), policy.mirror))
    .filter((path) => isInScope(path, true, policy) && !limitOn(useOf(path, 'write'), policy));
}
