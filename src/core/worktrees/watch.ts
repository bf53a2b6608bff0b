// What a command changes in the user's files, so that Review and Revert cover it. The files that it names are read
// before and after it. For any other program, git says which files to compare.
import { existsSync, lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { FileChange, FilesChanged } from '../../protocol/events.ts';
import type { RunContext } from '../context/run-context.ts';
import { saveBlob } from '../journal/blobs.ts';
import { attempt } from '../system/errors.ts';
import { isInAny, isInside } from '../system/paths.ts';
import { listFiles } from '../system/ripgrep.ts';
import { type Checkout, checkoutAt } from './checkout.ts';
import { checkedOut } from './contents.ts';
import { type FileState, isSame, missingFolders } from './swap.ts';

const MAX_FILES = 20_000;
const MAX_FILE_BYTES = 10 * 2 ** 20;
const MAX_BYTES = 64 * 2 ** 20;
const PATIENCE_MS = 10_000;

/** A file at one moment. It has no `content` beyond the limits. */
interface Sample {
  readonly stamp: string;
  readonly changedAt: number;
  readonly mode: number | 'link';
  readonly content?: Buffer;
}

/** The files that differ from a commit, or all files where there is none. */
interface Listing {
  readonly paths: readonly string[];
  readonly commit?: { readonly repository: Checkout; readonly id: string };
}

/** `named` are the paths that a call is known to write. Gives the function to call when the call has ended. */
export async function watchFiles(
  context: RunContext,
  named: readonly string[],
  mayChangeMore: boolean,
): Promise<() => Promise<FilesChanged>> {
  const startedAt = Date.now();
  const names = new Set(named);
  const list = async (since?: Listing): Promise<Listing | undefined> =>
    mayChangeMore ? listChanged(context, since).catch(() => undefined) : { paths: [] };
  const first = await list();
  const sample = sampler();
  const before = new Map([...new Set([...named, ...(first?.paths ?? [])])].map((path) => [path, sample(path)]));
  const absent = [...missingFolders(context.cwd, named), ...named.filter((path) => !existsSync(path))];

  return async () => {
    const last = first && (await list(first));
    const fresh = [...new Set(last?.paths)].filter((path) => !before.has(path));
    const committed = await committedStates(first, fresh, context.blobDir).catch(() => undefined);
    const store = (file: Sample | undefined): FileState | undefined =>
      file ? file.content && { hash: saveBlob(context.blobDir, file.content), mode: file.mode } : null;
    const resample = sampler();
    const [files, missed]: [FileChange[], string[]] = [[], last && committed ? [] : [context.cwd]];
    for (const path of [...before.keys(), ...(committed ? fresh : [])]) {
      const now = resample(path, before.get(path));
      if (before.has(path) && now?.stamp === before.get(path)?.stamp) continue;
      // A file that git no longer ignores is not new. The margin is for file systems with coarse clocks.
      if (!before.has(path) && now && now.changedAt < startedAt - 2000) continue;
      const stored = committed?.get(path) ?? null;
      const [old, after] = [before.has(path) ? store(before.get(path)) : withModeOf(now, stored), store(now)];
      if (old === undefined || after === undefined) missed.push(path);
      else if (!isSame(old, after)) {
        const isNamed = names.has(path) || ((!old || !after) && isInAny(named, path));
        files.push({ path, before: old, after, ...(!isNamed && { unnamed: true }) });
      }
    }
    const folders = absent.filter((path) => attempt(() => lstatSync(path).isDirectory()));
    return { files, folders: [...new Set(folders)], missed };
  };
}

/** Git does not know who may read a file. */
function withModeOf(now: Sample | undefined, stored: FileState): FileState {
  return stored && stored.mode !== 'link' && typeof now?.mode === 'number' ? { ...stored, mode: now.mode } : stored;
}

/** Reads files until their sizes reach the limit. One that is as `earlier` saw it is not read again. */
function sampler(): (path: string, earlier?: Sample) => Sample | undefined {
  let room = MAX_BYTES;
  return (path, earlier) => {
    const stats = attempt(() => lstatSync(path));
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return undefined;
    const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    if (earlier?.stamp === stamp) return earlier;
    const fits = stats.size <= Math.min(room, MAX_FILE_BYTES);
    if (fits) room -= stats.size;
    const content = fits
      ? attempt(() => (stats.isFile() ? readFileSync(path) : readlinkSync(path, 'buffer')))
      : undefined;
    return { stamp, changedAt: stats.ctimeMs, mode: stats.isFile() ? stats.mode & 0o7777 : 'link', content };
  };
}

/** Gives undefined beyond the limits. It also works after a Stop, so it does not take the run's signal. */
async function listChanged({ workspace, host, cwd }: RunContext, since?: Listing): Promise<Listing | undefined> {
  const here = checkoutAt({ workspace, git: await host.git() }, cwd);
  const found = await here.attempt(['rev-parse', '--show-toplevel', 'HEAD']).catch(() => undefined);
  const [top = cwd, id = ''] = found?.stdout.toString().split('\n') ?? [];
  const listing = (folder: string, names: readonly string[], commit?: Listing['commit']): Listing | undefined => {
    const paths = names.map((name) => join(folder, name)).filter((path) => !isInside(workspace.deputyHome, path));
    return paths.length > MAX_FILES ? undefined : { paths, commit };
  };
  if (since ? !since.commit : found?.exitCode !== 0) {
    const searcher = { workspace, host, signal: AbortSignal.timeout(PATIENCE_MS) };
    const { files, stopped } = await listFiles(searcher, cwd, ['node_modules']);
    return stopped ? undefined : listing(cwd, files);
  }
  const status = await here.list(['status', '--porcelain', '-z', '-uall', '--no-renames', '--ignore-submodules']);
  const earlier = since?.commit?.id ?? id;
  const switched = earlier === id ? [] : await here.list(['diff-tree', '-r', '-z', '--name-only', earlier, id]);
  return listing(top, [...status.map((line) => line.slice(3)), ...switched], { repository: here.at(top), id });
}

/** Files that had no uncommitted changes when a listing was made, as they were then. */
async function committedStates(
  listing: Listing | undefined,
  paths: readonly string[],
  blobs: string,
): Promise<Map<string, FileState>> {
  if (!listing?.commit || paths.length === 0) return new Map();
  const { repository, id } = listing.commit;
  const wanted = new Set(paths);
  const files = (await repository.list(['ls-tree', '-r', '-z', '--long', id]))
    .map((line) => ({ size: Number(line.split(/\s+/)[3]), path: line.slice(line.indexOf('\t') + 1) }))
    .filter(({ size, path }) => size >= 0 && wanted.has(join(repository.dir, path)));
  if (files.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES) throw new RangeError('The files are too large.');
  const states = await checkedOut(repository, id, files, blobs);
  return new Map([...states].map(([path, state]) => [join(repository.dir, path), state]));
}
