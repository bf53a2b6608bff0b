// What is known of a path without any rule: where it really leads, and whether it is secret or protected.
import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { attempt } from '../errors.ts';
import { isInside } from '../workspace.ts';
import type { Policy } from './policy.ts';

/** A path as it was given, and where its links lead. */
export interface Place {
  readonly given: string;
  readonly real: string;
}

const MAX_LINKS = 40;

export function placeOf(path: string): Place {
  return { given: resolve(path), real: resolveLinks(path) };
}

/** Where a path leads, also when its end, or the target of a link, does not exist yet. */
export function resolveLinks(path: string, links = { left: MAX_LINKS }): string {
  // Looking up a network path on Windows would send the user's credentials to that host.
  if (path.startsWith('\\\\')) return path;
  const missing: string[] = [];
  for (let start = path; start !== dirname(start); start = dirname(start)) {
    const real = attempt(() => realpathSync.native(start));
    if (real === undefined) {
      missing.unshift(basename(start));
      continue;
    }
    const [next, ...rest] = missing;
    if (next === undefined) return real;
    return followMissing(real, next, rest, links);
  }
  return resolve(path);
}

function followMissing(real: string, next: string, rest: readonly string[], links: { left: number }): string {
  const path = join(real, next);
  const isLink = attempt(() => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
  if (!isLink && !rest.includes('..')) return join(path, ...rest);
  if (links.left-- === 0) return join(path, ...rest);
  // `new/../link` leads through the link as soon as something makes the folder `new`.
  if (!isLink) return resolveLinks(join(path, ...rest), links);
  const target = readlinkSync(path);
  return resolveLinks([...(isAbsolute(target) ? [] : [real]), target, ...rest].join(sep), links);
}

export function slashed(path: string): string {
  return sep === '/' ? path : path.replaceAll(sep, '/');
}

const SECRETS = [
  /\/\.env(\.[^/]*)?(?<!\.(example|sample|template|dist|defaults|schema))$/i,
  /\.(pem|key|p12|pfx|ppk|jks|keystore)$/i,
  /\/id_(rsa|dsa|ecdsa|ed25519)(_\w+)?$/i,
  /\/([._]netrc|\.pgpass|\.pypirc|\.git-credentials|\.credentials\.json|\.claude\.json)$/i,
  /\/(\.aws\/credentials|\.kube\/config|\.docker\/config\.json)$/i,
  /\/\.(ssh|gnupg)(\/|$)/i,
  /^\/proc\/.*\/environ$/,
];

/** Whether files of this name usually hold secrets. */
export function isSecret(path: string): boolean {
  const name = slashed(path);
  return SECRETS.some((pattern) => pattern.test(name));
}

// Windows ignores dots and spaces at the end of a name, and what follows a colon names a stream of the same file.
const PROTECTED_NAME =
  /^(\.(git|claude|deputy|vscode|mcp\.json|claude\.json|gitconfig|envrc|profile|bash(rc|_profile|_login|_logout|_aliases)|z(shrc|shenv|profile|login|logout))|config\.fish)[. ]*(:.*)?$/i;

/** Whether a change here could run code later or loosen the limits. */
export function isProtected(path: string, policy: Policy): boolean {
  const home = policy.mirror?.worktree ?? policy.cwd;
  // A worktree lies inside Deputy's home, and that alone does not protect its files.
  const isWorkFile = isInside(home, path);
  const holdsWork = (folder: string): boolean => isWorkFile && folder !== home && isInside(folder, home);
  const { claudeHome, deputyHome, managedDir } = policy.workspace;
  const configuration = [claudeHome, deputyHome, managedDir].map((folder) => resolveLinks(folder));
  if (configuration.some((folder) => isInside(folder, path) && !holdsWork(folder))) return true;
  return (isWorkFile ? relative(home, path) : path).split(sep).some((name) => PROTECTED_NAME.test(name));
}

export function isInAny(folders: readonly string[], path: string): boolean {
  return folders.some((folder) => isInside(folder, path));
}
