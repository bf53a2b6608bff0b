import { cpSync, existsSync, lstatSync, mkdirSync, realpathSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { Settings } from '../config/settings/settings.ts';
import { restricts } from '../permissions/files.ts';
import { isSecret } from '../permissions/paths.ts';
import { ifPresent, UserError } from '../system/errors.ts';
import { programsAt } from '../system/git.ts';
import { isInside } from '../system/paths.ts';
import { type Workspace, worktreesDir } from '../system/workspace.ts';
import { type Checkout, checkoutAt, repositoryOf, type Site } from './checkout.ts';
import { fillSubmodules, provision, provisionedPaths } from './provision.ts';
import { deleteRecord, readRecord, saveRecord, type WorktreeRecord } from './records.ts';
import { bringBack, clearRemains, hasFolder, recoveryRef } from './remove.ts';
import { commitTree, presentTree } from './trees.ts';

const MAX_UNTRACKED_FILES = 100_000;
const MAX_UNTRACKED_BYTES = 2 ** 30;

const SNAPSHOT_MESSAGE = `Snapshot of uncommitted files

Deputy made this commit for an agent to start from. Do not merge or push it: apply the agent's work instead.
`;

/** Makes a worktree from the present state of the checkout that holds the folder `from`. */
export async function createWorktree(
  site: Site,
  settings: Settings,
  ownerId: string,
  from: string,
): Promise<WorktreeRecord> {
  const { workspace } = site;
  const repository = await checkoutHolding(site, workspace.root);
  const source = from === workspace.root ? repository : await checkoutHolding(site, from);
  const folder = worktreesDir(workspace);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const path = join(realpathSync.native(folder), ownerId);
  const branch = `deputy/${ownerId}`;

  if (workspace.root !== repository.dir && (await ignores(repository, workspace.root))) {
    throw new UserError(`The repository at ${repository.dir} ignores this folder. Run \`git init\` here and commit.`);
  }
  if (isInside(repository.dir, path) && !(await ignores(repository, path))) {
    throw new UserError(`${workspace.deputyHome} is inside the repository. Ignore it in git, or move DEPUTY_HOME.`);
  }
  if (existsSync(path) || (await repository.resolve(`refs/heads/${branch}`))) {
    throw new UserError(`The branch ${branch} or the folder ${path} is in the way. Rename it, and try again.`);
  }

  const untrusted = await lacksTrust(site, repository);
  const { base, withheld } = await startingPoint(site, settings, source, repository.dir);
  const blank = {
    links: [],
    copies: {},
    discarded: false,
    applies: [],
    withheld,
    untrusted,
    incomplete: true,
    createdAt: Date.now(),
  };
  const record = saveRecord(workspace, { ...blank, ownerId, repository: repository.dir, path, branch, base });
  try {
    return saveRecord(workspace, { ...(await build(site, settings, record, base, source)), incomplete: undefined });
  } catch (error) {
    await clearRemains(site, record);
    deleteRecord(workspace, ownerId);
    throw error;
  }
}

/** Makes a worktree again, with its work, after it was discarded or its folder was deleted. */
export async function restoreWorktree(site: Site, settings: Settings, record: WorktreeRecord): Promise<WorktreeRecord> {
  if (hasFolder(record)) {
    const present = record.discarded ? revive(site, record) : record;
    return { ...present, ...(await provision(repositoryOf(site, record), site.workspace.root, settings, present)) };
  }
  if (existsSync(record.path)) {
    throw new UserError(`${record.path} is no longer a git worktree. Move it away, and try again.`);
  }
  const repository = repositoryOf(site, record);
  const tip = await storedTip(repository, record);
  await repository.run(['update-ref', recoveryRef(record), tip]);
  await clearRemains(site, record);
  const begun = saveRecord(site.workspace, { ...record, incomplete: true });
  return revive(site, await build(site, settings, begun, tip, repository));
}

function revive({ workspace }: Site, record: WorktreeRecord): WorktreeRecord {
  const revived = saveRecord(workspace, { ...record, discarded: false, incomplete: undefined });
  bringBack(revived);
  return revived;
}

/** The last commit of a worktree's work. */
export async function storedTip(repository: Checkout, record: WorktreeRecord): Promise<string> {
  const onBranch = await repository.resolve(`refs/heads/${record.branch}`);
  return onBranch ?? (await repository.resolve(recoveryRef(record))) ?? record.base;
}

async function build(
  site: Site,
  settings: Settings,
  record: WorktreeRecord,
  commit: string,
  source: Checkout,
): Promise<WorktreeRecord> {
  const { workspace } = site;
  await addWorktree(site, record, commit);
  if (!existsSync(join(record.path, '.git'))) throw new UserError(`Git did not make the worktree at ${record.path}.`);
  const [provisions] = await Promise.all([
    provision(source, workspace.root, settings, { repository: record.repository, path: record.path }),
    fillSubmodules(source, source.at(record.path)),
  ]);
  return saveRecord(workspace, { ...record, ...provisions });
}

async function addWorktree(site: Site, record: WorktreeRecord, commit: string): Promise<void> {
  const { path, branch } = record;
  const repository = repositoryOf(site, record);
  const keys = resolve(repository.dir, await repository.run(['rev-parse', '--git-path', 'git-crypt']));
  const isEncrypted = existsSync(keys);
  if (!isEncrypted && !record.untrusted && (await site.git.addWorktree?.(repository.dir, { path, branch, commit })))
    return;
  await repository.run(['worktree', 'add', '--quiet', '--no-checkout', '-b', branch, path, commit]);
  const worktree = repository.at(path);
  // git-crypt looks for its keys in each worktree's own git folder.
  if (isEncrypted)
    cpSync(keys, resolve(path, await worktree.run(['rev-parse', '--git-path', 'git-crypt'])), { recursive: true });
  await worktree.run(['reset', '--quiet', '--hard', '--no-recurse-submodules']);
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

async function checkoutHolding(site: Site, folder: string): Promise<Checkout> {
  const { exitCode, stdout, stderr } = await checkoutAt(site, folder).attempt(['rev-parse', '--show-toplevel']);
  if (exitCode === 0) return checkoutAt(site, realpathSync.native(stdout.toString().replace(/\n$/, '')));
  throw new UserError(
    `A worktree needs a git repository, and git finds none at ${folder} (${stderr.trim()}). ` +
      'Run `git init` and commit, or run the agent without isolation.',
  );
}

async function ignores(repository: Checkout, path: string): Promise<boolean> {
  return (await repository.attempt(['check-ignore', '--quiet', path])).exitCode === 0;
}

async function startingPoint(
  { workspace }: Site,
  settings: Settings,
  source: Checkout,
  top: string,
): Promise<Pick<WorktreeRecord, 'base' | 'withheld'>> {
  const isUsers = source.dir === top;
  const head = await source.resolve('HEAD');
  if (!head)
    throw new UserError('A worktree needs a commit to start from, and this repository has none. Commit first.');
  const { baseRef } = settings.worktree;
  if (baseRef && isUsers) return { base: baseRef === 'head' ? head : await namedBase(source, baseRef, head) };

  await refuseHugeSnapshot(source);
  const outer = isUsers ? undefined : readRecord(workspace, basename(source.dir));
  const drop = outer && provisionedPaths(outer);
  const withheld: string[] = [];
  const withhold = (path: string): boolean => {
    const isWithheld = isPrivate(workspace, settings, top, path) || Object.hasOwn(outer?.copies ?? {}, path);
    if (isWithheld) withheld.push(path);
    return isWithheld;
  };
  const [tree, committed] = await Promise.all([
    presentTree(source, { drop, withhold }),
    source.run(['rev-parse', 'HEAD^{tree}']),
  ]);
  return { base: tree === committed ? head : await commitTree(source, tree, [head], SNAPSHOT_MESSAGE), withheld };
}

/** Whether a file usually holds secrets, or a rule keeps agents from reading it. */
function isPrivate(workspace: Workspace, { deny }: Settings, top: string, path: string): boolean {
  const use = { given: join(top, path), real: join(top, path), kind: 'read', tool: 'Read' } as const;
  return isSecret(`/${path}`) || deny.some((rule) => rule.spec !== undefined && restricts(rule, use, { workspace }));
}

/** `fresh` is Claude Code's name for the remote's default branch. */
async function namedBase(source: Checkout, baseRef: string, head: string): Promise<string> {
  const commit = baseRef === 'fresh' ? ((await source.resolve('origin/HEAD')) ?? head) : await source.resolve(baseRef);
  if (commit) return commit;
  throw new UserError(`worktree.baseRef is "${baseRef}", which names no commit. Use "head", "fresh" or a branch.`);
}

async function refuseHugeSnapshot(source: Checkout): Promise<void> {
  const paths = await source.list(['ls-files', '-z', '--others', '--exclude-standard']);
  const sizeOf = (path: string): number => ifPresent(() => lstatSync(join(source.dir, path)).size) ?? 0;
  if (paths.length > MAX_UNTRACKED_FILES || paths.reduce((sum, path) => sum + sizeOf(path), 0) > MAX_UNTRACKED_BYTES) {
    throw new UserError(
      'The untracked files are too many to copy into a worktree (the limits are 100,000 files and 1 GB). ' +
        'Add them to .gitignore, or set worktree.baseRef to "head".',
    );
  }
}
