// An agent's work as one commit on a branch of its own, without the snapshot of the user's uncommitted files.
import { UserError } from '../system/errors.ts';
import { tryGit, unbound } from '../system/git.ts';
import { type Checkout, DEPUTY_EMAIL, repositoryOf, type Site } from './checkout.ts';
import { ownerOf, withIdleWorktree } from './find.ts';
import { mergeTrees } from './merge.ts';
import type { WorktreeRecord } from './records.ts';
import { commitWork } from './release.ts';
import { commitTree, differences, isSubmodule, overlay } from './trees.ts';

export interface NewBranch {
  readonly name: string;
  readonly message: string;
}

/** A free name and a message, both from the run's title. */
export async function suggestBranch(site: Site, record: WorktreeRecord): Promise<NewBranch> {
  const message = ownerOf(site.workspace, record).title ?? `Work of run ${record.ownerId}`;
  const words = message.toLowerCase().match(/[\p{L}\p{N}]{1,20}/gu) ?? [record.ownerId];
  const stem = words.slice(0, 6).join('-');
  const repository = repositoryOf(site, record);
  for (let count = 1; ; count++) {
    const name = count === 1 ? stem : `${stem}-${count}`;
    if (!(await repository.resolve(`refs/heads/${name}`))) return { name, message };
  }
}

/** Gives the files in the commit. The user's files, index and HEAD stay as they are. */
export function commitToBranch(site: Site, ownerId: string, { name, message }: NewBranch): Promise<string[]> {
  return withIdleWorktree(site, ownerId, async (record) => {
    const repository = repositoryOf(site, record);
    await assertFree(repository, name);
    if (!message.trim()) throw new UserError('A commit needs a message. Say what the work does.');
    const { tip } = await commitWork(site, record);
    const changes = (await differences(repository, record.base, tip)).filter((change) => !isSubmodule(change));
    const agents = await overlay(
      repository,
      `${record.base}^{tree}`,
      changes.map(({ after }) => after),
    );
    let clashes: string[] = [];
    // The second is for a user who has since committed what the work builds on.
    for (const parent of [await startOf(repository, record), 'HEAD']) {
      const { tree, conflicts } = await mergeTrees(repository, {
        base: record.base,
        yours: `${parent}^{tree}`,
        agents,
      });
      clashes = conflicts.map(({ path }) => path);
      if (clashes.length > 0) continue;
      const files = (await differences(repository, parent, tree)).map(({ after }) => after.path);
      if (files.length === 0)
        throw new UserError('This work changes no committed file, so there is nothing to commit.');
      await repository.run(['branch', '--no-track', name, await commitAsUser(site, repository, tree, parent, message)]);
      return files;
    }
    throw new UserError(
      `The work builds on your uncommitted changes in ${clashes.join(', ')}. Commit those first, or apply the work.`,
    );
  });
}

async function assertFree(repository: Checkout, name: string): Promise<void> {
  const { exitCode } = await repository.attempt(['check-ref-format', `refs/heads/${name}`]);
  if (exitCode !== 0 || /^(-|deputy(\/|$)|HEAD$)/.test(name)) {
    throw new UserError(`"${name}" cannot name this branch. Use a name such as fix-cart, and none under deputy/.`);
  }
  if (await repository.resolve(`refs/heads/${name}`)) {
    throw new UserError(`The branch ${name} exists. Choose another name.`);
  }
}

/** The user's commit below the snapshots that the work started from. A child's snapshot lies on its parent's. */
async function startOf(repository: Checkout, { base }: WorktreeRecord): Promise<string> {
  const users = ['--not', 'HEAD', '--exclude=deputy/*', '--branches'];
  const ours = await repository.run(['rev-list', '--first-parent', `--author=<${DEPUTY_EMAIL}>`, base, ...users]);
  return ours ? `${ours.split('\n').at(-1)}^` : base;
}

/** The author is Deputy only if the user has not told git their name. */
async function commitAsUser(
  { workspace, git }: Site,
  repository: Checkout,
  tree: string,
  parent: string,
  message: string,
): Promise<string> {
  const input = `${message.trim()}\n`;
  const args = ['commit-tree', '-p', parent, tree];
  const { exitCode, stdout } = await tryGit(git.path, repository.dir, args, { env: unbound(workspace.env), input });
  return exitCode === 0 ? stdout.toString().trim() : commitTree(repository, tree, [parent], input);
}
