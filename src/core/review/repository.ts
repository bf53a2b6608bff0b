import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Host } from '../context/host.ts';
import { UserError } from '../system/errors.ts';
import { fieldsOf, gitAt, gitFailure, tryGit } from '../system/git.ts';
import { shownPath } from '../system/paths.ts';
import type { Workspace } from '../system/workspace.ts';
import { decode, MAX_FILE_BYTES, type Text, TOO_LARGE } from './source.ts';

/** Without an end, it reaches to the working tree. */
export interface Range {
  readonly start: string;
  readonly end?: string;
}

/** What a review asks of git. */
export interface Repository {
  readonly top: string;
  git(this: void, args: readonly string[], input?: string): Promise<string>;
  /** Throws when there is none of that name. */
  commit(ref: string): Promise<string>;
  /** Before the first commit, the empty tree. */
  head(): Promise<string>;
  /** The commit at which the present branch left `base`. */
  forkPoint(base: string): Promise<string>;
  /** What one commit, or `A..B`, changes. */
  range(commits: string): Promise<Range>;
  /** The messages of a range's latest commits. */
  messages(range: Range): Promise<string[]>;
  /** The latest commits of the present branch. */
  history(): Promise<{ id: string; subject: string }[]>;
  /** A blob as its path's filter gives it, or undefined if that fails. */
  filtered(path: string, blob: string): Promise<Buffer | undefined>;
  /** The other branches, the likeliest bases first. */
  branches(): Promise<string[]>;
  /** Reads many blobs with two processes, and gives a function that looks one up. */
  blobs(ids: readonly string[]): Promise<(id: string) => Text>;
}

const MAX_BLOB_BYTES = 128 * 1024 * 1024;
const MAX_COMMITS = 30;
const UNSHALLOW = 'In a shallow clone, run git fetch --unshallow.';

export function isTrunk(branch: string): boolean {
  return /(^|\/)(main|master|trunk|develop)$/.test(branch);
}

export async function openRepository(workspace: Workspace, host: Host, folder: string): Promise<Repository> {
  const { path: program } = await host.git();
  const found = await tryGit(program, nearestPresent(folder), ['rev-parse', '--show-toplevel'], workspace);
  if (found.exitCode !== 0) {
    throw new UserError(`Git sees no changes in ${folder} (${found.stderr.trim()}). Name files or folders to review.`);
  }
  const top = resolve(found.stdout.toString().replace(/\n$/, ''));
  const run = gitAt(program, top, workspace);
  const bytesFrom = async (args: readonly string[], input?: string): Promise<Buffer> => {
    const result = await run(args, input);
    if (result.exitCode !== 0) throw gitFailure(args, result);
    return result.stdout;
  };
  const git = async (args: readonly string[], input?: string): Promise<string> =>
    (await bytesFrom(args, input)).toString();
  const commitFrom = async (...args: string[]): Promise<string> => (await run(args)).stdout.toString().trim();
  const find = (ref: string): Promise<string> =>
    commitFrom('rev-parse', '--quiet', '--verify', '--end-of-options', `${ref}^{commit}`);
  const commit = async (ref: string): Promise<string> => {
    const id = await find(ref);
    if (id) return id;
    throw new UserError(`There is no branch or commit "${ref}". Check the name, or fetch it first.`);
  };
  const emptyTree = async (): Promise<string> => (await git(['hash-object', '-t', 'tree', '--stdin'])).trim();
  const forkPoint = async (base: string, tip = 'HEAD'): Promise<string> => {
    const fork = await commitFrom('merge-base', await commit(base), tip);
    if (fork) return fork;
    throw new UserError(`This branch shares no history with "${base}". ${UNSHALLOW}`);
  };
  const log = async (format: string, range: string): Promise<string[]> =>
    fieldsOf(
      await git(['log', '-z', `--max-count=${MAX_COMMITS}`, '--no-show-signature', `--format=${format}`, range, '--']),
    );

  return {
    top,
    git,
    commit,
    forkPoint,
    head: async () => (await find('HEAD')) || emptyTree(),
    messages: ({ start, end = 'HEAD' }) => log('%B', `${start}..${end}`),

    async range(commits) {
      const [from = '', to] = commits.split(/\.{2,3}/);
      const end = await commit((to ?? from) || 'HEAD');
      if (to !== undefined) return { start: await forkPoint(from || 'HEAD', end), end };
      // A shallow clone hides its oldest commit's parent, and the whole project would seem new.
      const parent = /^tree \w+\nparent (\w+)/.exec(await git(['cat-file', 'commit', end]))?.[1];
      if (parent && !(await find(parent))) throw new UserError(`The parent of "${commits}" is missing. ${UNSHALLOW}`);
      return { start: parent ?? (await emptyTree()), end };
    },

    async history() {
      const rows = (await find('HEAD')) ? await log('%h %s', 'HEAD') : [];
      return rows.map((row) => ({ id: row.slice(0, row.indexOf(' ')), subject: row.slice(row.indexOf(' ') + 1) }));
    },

    async filtered(path, blob) {
      const args = ['cat-file', '--filters', `--path=${shownPath(top, path)}`, blob];
      const { exitCode, stdout } = await run(args);
      return exitCode === 0 ? stdout : undefined;
    },

    async branches() {
      const format = '--format=%(HEAD)%(if)%(symref)%(then)%(else)%(refname:short)%(end)';
      const lines = await git(['for-each-ref', '--sort=-committerdate', format, 'refs/heads', 'refs/remotes']);
      return (lines.match(/(?<=^ ).+/gm) ?? []).sort((a, b) => Number(isTrunk(b)) - Number(isTrunk(a)));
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
      const bytes = await bytesFrom(['cat-file', '--batch'], wanted.map(({ id }) => `${id}\n`).join(''));
      const texts = new Map<string, Text>();
      let offset = 0;
      for (const { header, id, size } of wanted) {
        const start = offset + header.length + 1;
        texts.set(id, decode(bytes.subarray(start, start + size)));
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
