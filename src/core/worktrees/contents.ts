// Between git's blobs and files on disk. Filters and line-end settings make the two differ, and not always reversibly.
import { join } from 'node:path';
import { readBlob, saveBlob } from '../journal/blobs.ts';
import { UserError } from '../system/errors.ts';
import type { Change } from './changes.ts';
import { asFields, type Checkout } from './checkout.ts';
import { type FileState, type Swap, stateOf } from './swap.ts';
import { carryChange } from './text-merge.ts';
import { ABSENT, type Difference, type Entry, withScratch } from './trees.ts';

/** A blob as git would write it at this path. */
export function contentOf(repository: Checkout, path: string, oid: string): Promise<Buffer> {
  return repository.bytes(['cat-file', '--filters', `--path=${path}`, oid]);
}

/** Stores a file as git would store it at this path. */
export function blobOf(repository: Checkout, path: string, file: string): Promise<string> {
  return repository.run(['hash-object', '-w', `--path=${path}`, file]);
}

export interface Merge {
  /** The user's files as a tree, and that tree with the agent's work in it. */
  readonly yours: string;
  readonly merged: string;
  readonly writes: readonly Difference[];
  /** The agent's changes, which tell where a renamed file came from. */
  readonly changes: readonly Change[];
  /** The user's files as they were read before the merge. */
  readonly seen: ReadonlyMap<string, FileState>;
}

/** What a merge does to the user's files. `clashes` are files where git dropped something on the agent's lines. */
export async function swapsOf(
  repository: Checkout,
  blobs: string,
  { yours, merged, writes, changes, seen }: Merge,
): Promise<{ swaps: Swap[]; clashes: string[] }> {
  const oldEntries = new Map(writes.filter(({ before }) => isThere(before)).map(({ before }) => [before.path, before]));
  const oldPaths = new Map(changes.map(({ before, after }) => [after.path, before.path]));
  const [olds, news] = await Promise.all([
    checkedOut(repository, yours, [...oldEntries.values()], blobs),
    checkedOut(repository, merged, writes.map(({ after }) => after).filter(isThere), blobs),
  ]);
  const onDisk = (path: string): FileState =>
    oldEntries.has(path) ? (seen.get(path) ?? stateOf(join(repository.dir, path), blobs)) : null;
  const read = ({ hash }: NonNullable<FileState>): Buffer => readBlob(blobs, hash);
  const stored = ({ oid }: Entry): Promise<Buffer> => repository.bytes(['cat-file', 'blob', oid]);

  const [swaps, clashes]: [Swap[], string[]] = [[], []];
  for (const write of writes) {
    const { path } = write.after;
    const source = oldEntries.get(path) ?? oldEntries.get(oldPaths.get(path) ?? path);
    const [old, present] = source ? [olds.get(source.path), onDisk(source.path)] : [];
    let after = news.get(path) ?? null;
    if (source && after && old && present && old.hash !== present.hash && after.mode !== 'link') {
      // The second try is for filters that write the blob's id or a date into the file.
      const content =
        carryChange(read(old), read(after), read(present)) ??
        carryChange(await stored(source), await stored(write.after), read(present));
      if (content) after = { ...after, hash: saveBlob(blobs, content) };
      else clashes.push(path);
    }
    const before = onDisk(path);
    swaps.push({ path, before, after: keepingPermissions(after, before, write) });
  }
  return { swaps, clashes };
}

function isThere({ mode }: Entry): boolean {
  return mode !== ABSENT;
}

/** Entries of a tree as git would write them. */
export async function checkedOut(
  repository: Checkout,
  tree: string,
  entries: readonly Pick<Entry, 'path'>[],
  blobs: string,
): Promise<Map<string, FileState>> {
  const paths = entries.map(({ path }) => path);
  if (paths.length === 0) return new Map();
  return withScratch(repository, async (indexed, folder) => {
    const files = join(folder, 'files');
    await indexed.run(['read-tree', tree]);
    await indexed.run(['checkout-index', `--prefix=${files}/`, '-z', '--stdin'], asFields(paths));
    const states = new Map(paths.map((path) => [path, stateOf(join(files, path), blobs)]));
    const missing = paths.find((path) => !states.get(path));
    if (missing) throw new UserError(`Git could not write "${missing}" on this system. Choose the other files.`);
    return states;
  });
}

/** Git knows only whether a file is executable. Who may read it stays as the user set it. */
function keepingPermissions(next: FileState, present: FileState, { before, after }: Difference): FileState {
  if (typeof next?.mode !== 'number' || typeof present?.mode !== 'number') return next;
  if (before.mode === after.mode) return { ...next, mode: present.mode };
  const executable = next.mode & 0o100 ? (present.mode & 0o444) >> 2 : 0;
  return { ...next, mode: (present.mode & ~0o111) | executable };
}
