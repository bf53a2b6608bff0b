// The quick checks before a worktree is made. They change nothing, and need no turn at the worktree lock.
import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../config/settings/settings.ts';
import { allEnded } from '../system/async.ts';
import { ifPresent, UserError } from '../system/errors.ts';
import { programsAt } from '../system/git.ts';
import { isInside, resolveLinks } from '../system/paths.ts';
import { worktreesDir } from '../system/workspace.ts';
import { type Checkout, checkoutAt, type Site } from './checkout.ts';
import { linkedDirectories } from './provision.ts';

const MAX_UNTRACKED_FILES = 100_000;
const MAX_UNTRACKED_BYTES = 2 ** 30;

export interface Plan {
  readonly ownerId: string;
  readonly path: string;
  readonly branch: string;
  /** The user's checkout, and the one that the worktree starts from, which may be a parent's worktree. */
  readonly repository: Checkout;
  readonly source: Checkout;
  /** The commit that the settings name. Without one, the worktree starts from the source's files. */
  readonly base?: string;
  readonly untrusted: boolean;
}

/** Throws a UserError when no worktree can be made from the checkout that holds the folder `from`. */
export async function planWorktree(site: Site, settings: Settings, ownerId: string, from: string): Promise<Plan> {
  const { workspace } = site;
  const repository = await checkoutHolding(site, workspace.root);
  const source = from === workspace.root ? repository : await checkoutHolding(site, from);
  const path = join(resolveLinks(worktreesDir(workspace)), ownerId);
  const branch = `deputy/${ownerId}`;

  if (workspace.root !== repository.dir && (await ignores(repository, workspace.root))) {
    throw new UserError(`The repository at ${repository.dir} ignores this folder. Run \`git init\` here and commit.`);
  }
  if (isInside(repository.dir, path) && !(await ignores(repository, path))) {
    throw new UserError(`${workspace.deputyHome} is inside the repository. Ignore it in git, or move DEPUTY_HOME.`);
  }
  const { baseRef, symlinkDirectories } = settings.worktree;
  linkedDirectories(repository.dir, workspace.root, symlinkDirectories);
  const named = source.dir === repository.dir ? baseRef : undefined;
  const checks = [
    baseOf(source, named),
    lacksTrust(site, repository),
    assertFree(repository, path, branch),
    named ? Promise.resolve() : refuseHugeSnapshot(source),
  ] as const;
  await allEnded<unknown>(checks);
  return { ownerId, path, branch, repository, source, base: await checks[0], untrusted: await checks[1] };
}

async function checkoutHolding(site: Site, folder: string): Promise<Checkout> {
  const checkout = checkoutAt(site, folder);
  const { exitCode, stdout, stderr } = await checkout.attempt(['rev-parse', '--show-toplevel']);
  if (exitCode !== 0) {
    throw new UserError(
      `A worktree needs a git repository, and git finds none at ${folder} (${stderr.trim()}). ` +
        'Run `git init` and commit, or run the agent without isolation.',
    );
  }
  const top = realpathSync.native(stdout.toString().replace(/\n$/, ''));
  return top === folder ? checkout : checkout.at(top);
}

async function ignores(repository: Checkout, path: string): Promise<boolean> {
  return (await repository.attempt(['check-ignore', '--quiet', path])).exitCode === 0;
}

export async function headOf(source: Checkout): Promise<string> {
  const head = await source.resolve('HEAD');
  if (head) return head;
  throw new UserError('A worktree needs a commit to start from, and this repository has none. Commit first.');
}

/** `fresh` is Claude Code's name for the remote's default branch. */
async function baseOf(source: Checkout, baseRef: string | undefined): Promise<string | undefined> {
  const head = await headOf(source);
  if (!baseRef) return undefined;
  if (baseRef === 'head') return head;
  const commit = baseRef === 'fresh' ? ((await source.resolve('origin/HEAD')) ?? head) : await source.resolve(baseRef);
  if (commit) return commit;
  throw new UserError(`worktree.baseRef is "${baseRef}", which names no commit. Use "head", "fresh" or a branch.`);
}

/** Throws if the files would be unusable without a filter that is not trusted. */
async function lacksTrust({ workspace, git }: Site, repository: Checkout): Promise<boolean> {
  if (workspace.trustedFolders?.length) return false;
  const needed = (await programsAt(git.path, repository.dir, workspace)).find(({ isRequired }) => isRequired);
  if (!needed) return true;
  throw new UserError(
    `A worktree of this repository needs the program in its git setting ${needed.key}. Add --trust to run it.`,
  );
}

async function assertFree(repository: Checkout, path: string, branch: string): Promise<void> {
  if (existsSync(path) || (await repository.resolve(`refs/heads/${branch}`))) {
    throw new UserError(`The branch ${branch} or the folder ${path} is in the way. Rename it, and try again.`);
  }
}

export async function refuseHugeSnapshot(source: Checkout): Promise<void> {
  const paths = await source.list(['ls-files', '-z', '--others', '--exclude-standard']);
  const sizeOf = (path: string): number => ifPresent(() => lstatSync(join(source.dir, path)).size) ?? 0;
  if (paths.length > MAX_UNTRACKED_FILES || paths.reduce((sum, path) => sum + sizeOf(path), 0) > MAX_UNTRACKED_BYTES) {
    throw new UserError(
      'The untracked files are too many to copy into a worktree (the limits are 100,000 files and 1 GB). ' +
        'Add them to .gitignore, or set worktree.baseRef to "head".',
    );
  }
}
