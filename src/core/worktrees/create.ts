import { cpSync, existsSync, mkdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Settings } from '../config/settings/settings.ts';
import { restricts } from '../permissions/files.ts';
import { isSecret } from '../permissions/paths.ts';
import { UserError } from '../system/errors.ts';
import type { Workspace } from '../system/workspace.ts';
import { type Checkout, repositoryOf, type Site } from './checkout.ts';
import { headOf, type Plan } from './plan.ts';
import { fillSubmodules, provision, provisionedPaths } from './provision.ts';
import { deleteRecord, readRecord, saveRecord, type WorktreeRecord } from './records.ts';
import { bringBack, clearRemains, hasFolder, recoveryRef } from './remove.ts';
import { commitTree, presentTree } from './trees.ts';

const SNAPSHOT_MESSAGE = `Snapshot of uncommitted files

Deputy made this commit for an agent to start from. Do not merge or push it: apply the agent's work instead.
`;

export async function createWorktree(site: Site, settings: Settings, plan: Plan): Promise<WorktreeRecord> {
  const { workspace } = site;
  const { ownerId, path, branch, repository, source, untrusted } = plan;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const { base, withheld } = plan.base ? { base: plan.base } : await snapshot(workspace, settings, plan);
  const blank = { links: [], copies: {}, discarded: false, applies: [], incomplete: true, createdAt: Date.now() };
  const place = { ownerId, repository: repository.dir, path, branch };
  const record = saveRecord(workspace, { ...blank, ...place, base, withheld, untrusted });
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

/** The source's files as a commit, without the private ones. */
async function snapshot(
  workspace: Workspace,
  settings: Settings,
  { source, repository: { dir: top } }: Plan,
): Promise<Pick<WorktreeRecord, 'base' | 'withheld'>> {
  const head = await headOf(source);
  const outer = source.dir === top ? undefined : readRecord(workspace, basename(source.dir));
  const drop = outer && provisionedPaths(outer);
  const withheld: string[] = [];
  const withhold = (path: string): boolean => {
    const isWithheld = isPrivate(workspace, settings, top, path) || Object.hasOwn(outer?.copies ?? {}, path);
    if (isWithheld) withheld.push(path);
    return isWithheld;
  };
  const [tree, committed] = await Promise.all([
    presentTree(source, { drop, withhold }),
    source.run(['rev-parse', `${head}^{tree}`]),
  ]);
  return { base: tree === committed ? head : await commitTree(source, tree, [head], SNAPSHOT_MESSAGE), withheld };
}

/** Whether a file usually holds secrets, or a rule keeps agents from reading it. */
export function isPrivate(workspace: Workspace, { deny }: Settings, top: string, path: string): boolean {
  const use = { given: join(top, path), real: join(top, path), kind: 'read', tool: 'Read' } as const;
  return isSecret(`/${path}`) || deny.some((rule) => rule.spec !== undefined && restricts(rule, use, { workspace }));
}
