// What is known of a path without any rule: where it really leads, and whether it is secret or protected.

import { relative, resolve, sep } from 'node:path';
import { isInside, resolveLinks, slashed } from '../system/paths.ts';
import type { Policy } from './policy.ts';

/** A path as it was given, and where its links lead. */
export interface ResolvedPath {
  readonly given: string;
  readonly real: string;
}

export function resolvePath(path: string, real = resolveLinks(path)): ResolvedPath {
  return { given: resolve(path), real };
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

export function isProtectedName(name: string): boolean {
  return PROTECTED_NAME.test(name);
}

/** Whether a change here could run code later or loosen the limits. */
export function isProtected(path: string, policy: Policy): boolean {
  const home = policy.mirror?.worktree ?? policy.cwd;
  // A worktree lies inside Deputy's home, and that alone does not protect its files.
  const isWorkFile = isInside(home, path);
  // Edits in a worktree need no approval, so an agent could otherwise rewrite its own guard.
  if (isWorkFile && policy.mirror && policy.scripts?.().includes(path)) return true;
  const holdsWork = (folder: string): boolean => isWorkFile && folder !== home && isInside(folder, home);
  const { claudeHome, deputyHome, managedDir } = policy.workspace;
  const configuration = [claudeHome, deputyHome, managedDir].map((folder) => resolveLinks(folder));
  if (configuration.some((folder) => isInside(folder, path) && !holdsWork(folder))) return true;
  return (isWorkFile ? relative(home, path) : path).split(sep).some(isProtectedName);
}
