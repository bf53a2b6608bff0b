import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Host } from '../context/host.ts';
import { UserError } from '../system/errors.ts';
import { gitFailure, runGit, tryGit } from '../system/git.ts';
import type { Workspace } from '../system/workspace.ts';
import { decode, MAX_FILE_BYTES, type Text, TOO_LARGE } from './source.ts';

/** What a review asks of git. */
export interface Repository {
  readonly top: string;
  git(this: void, args: readonly string[]): Promise<string>;
  /** Before the first commit, the empty tree. */
  head(): Promise<string>;
  /** The commit at which the present branch left `base`. */
  forkPoint(base: string): Promise<string>;
  /** The other branches, the likeliest bases first. */
  branches(): Promise<string[]>;
  /** Reads many blobs with two processes, and gives a function that looks one up. */
  blobs(ids: readonly string[]): Promise<(id: string) => Text>;
}

const MAX_BLOB_BYTES = 128 * 1024 * 1024;

export async function openRepository(
  { env, trustedFolders }: Workspace,
  host: Host,
  folder: string,
): Promise<Repository> {
  const { path: program } = await host.git();
  const found = await tryGit(program, nearestPresent(folder), ['rev-parse', '--show-toplevel'], { env });
  if (found.exitCode !== 0) {
    throw new UserError(`Git sees no changes in ${folder} (${found.stderr.trim()}). Name files or folders to review.`);
  }
  const top = resolve(found.stdout.toString().replace(/\n$/, ''));
  const git = (args: readonly string[], input?: string): Promise<string> =>
    runGit(program, top, args, { env, trustedFolders, input });
  const commitFrom = async (...args: string[]): Promise<string> =>
    (await tryGit(program, top, args, { env, trustedFolders })).stdout.toString().trim();
  const commit = (ref: string): Promise<string> =>
    commitFrom('rev-parse', '--quiet', '--verify', '--end-of-options', `${ref}^{commit}`);

  return {
    top,
    git,
    head: async () => (await commit('HEAD')) || (await git(['hash-object', '-t', 'tree', '--stdin'])).trim(),

    async forkPoint(base) {
      const tip = await commit(base);
      if (!tip) throw new UserError(`There is no branch or commit "${base}". Check the name, or fetch it first.`);
      const fork = await commitFrom('merge-base', tip, 'HEAD');
      if (fork) return fork;
      throw new UserError(
        `This branch shares no history with "${base}". In a shallow clone, run git fetch --unshallow.`,
      );
    },

    async branches() {
      const format = '--format=%(HEAD)%(if)%(symref)%(then)%(else)%(refname:short)%(end)';
      const lines = await git(['for-each-ref', '--sort=-committerdate', format, 'refs/heads', 'refs/remotes']);
      const isTrunk = (name: string): number => Number(/(^|\/)(main|master|trunk|develop)$/.test(name));
      return (lines.match(/(?<=^ ).+/gm) ?? []).sort((a, b) => isTrunk(b) - isTrunk(a));
    },

    async blobs(ids) {
      const sizes = ids.length > 0 ? await git(['cat-file', '--batch-check'], `${[...new Set(ids)].join('\n')}\n`) : '';
      const missing = /^(\w+) missing$/m.exec(sizes);
      if (missing) throw new UserError(`The repository lacks the object ${missing[1]}. Fetch it, or run git fsck.`);
      const wanted = Array.from(sizes.matchAll(/^(\w+) blob (\d+)$/gm), ([header, id = '', size]) => ({
        header,
        id,
        size: Number(size),
      })).filter(({ size }) => size <= MAX_FILE_BYTES);
      if (wanted.reduce((sum, { size }) => sum + size, 0) > MAX_BLOB_BYTES) {
        throw new UserError('The changed files hold more than 128 MB. Name the folders or files that matter.');
      }
      const args = ['cat-file', '--batch'];
      const read = await tryGit(program, top, args, {
        env,
        trustedFolders,
        input: wanted.map(({ id }) => `${id}\n`).join(''),
      });
      if (read.exitCode !== 0) throw gitFailure(args, read);
      const texts = new Map<string, Text>();
      let offset = 0;
      for (const { header, id, size } of wanted) {
        const start = offset + header.length + 1;
        texts.set(id, decode(read.stdout.subarray(start, start + size)));
        offset = start + size + 1;
      }
      return (id) => texts.get(id) ?? TOO_LARGE;
    },
  };
}

/** A deleted file's folder may have gone with it. */
function nearestPresent(folder: string): string {
  return existsSync(folder) ? folder : nearestPresent(dirname(folder));
}
