// Git trees, made in an index of their own so that the user's index, stash and HEAD are never touched.
import { copyFileSync, mkdtempSync, realpathSync, rmSync, statSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { gitFailure } from '../system/git.ts';
import { asFields, type Checkout } from './checkout.ts';

/** A path in a tree. The mode `ABSENT` stands for its removal. */
export interface Entry {
  readonly path: string;
  readonly mode: string;
  readonly oid: string;
}

export interface Difference {
  readonly before: Entry;
  readonly after: Entry;
}

export const ABSENT = '000000';
export const SUBMODULE = '160000';
const MAX_EXCLUSIONS = 1000;

export async function withScratch<Result>(
  checkout: Checkout,
  work: (indexed: Checkout, folder: string) => Promise<Result>,
): Promise<Result> {
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), 'deputy-')));
  try {
    return await work(checkout.withIndex(join(folder, 'index')), folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

interface Selection {
  /** Paths to leave out. */
  readonly drop?: readonly string[];
  /** Paths to read, even if they are ignored or withheld. */
  readonly add?: readonly string[];
  /** Picks files whose uncommitted content must not be stored. They stay as HEAD has them, or absent. */
  readonly withhold?: (path: string) => boolean;
}

/** The files as they are now, untracked ones included. */
export function presentTree(checkout: Checkout, { drop = [], add = [], withhold }: Selection = {}): Promise<string> {
  return withScratch(checkout, async (indexed, folder) => {
    // Copying the real index avoids reading unchanged files. Its time is kept, since git uses it to decide what
    // to recheck.
    const index = resolve(checkout.dir, await checkout.run(['rev-parse', '--git-path', 'index']));
    const stats = statSync(index, { throwIfNoEntry: false });
    if (stats) {
      copyFileSync(index, join(folder, 'index'));
      utimesSync(join(folder, 'index'), stats.atime, Math.floor(stats.mtimeMs / 1000));
    }
    const listed = await indexed.list(['ls-files', '-z', '-v']);
    const assumed = listed.filter((line) => line.startsWith('h ')).map((line) => line.slice(2));
    await update(indexed, '--no-assume-unchanged', assumed);

    const withheld = withhold ? (await uncommitted(indexed)).filter(({ path }) => withhold(path)) : [];
    // Git compares each file with each exclusion. Files beyond the limit are stored, but no tree refers to them.
    const paths = [':/', ...withheld.slice(0, MAX_EXCLUSIONS).map(({ path }) => `:(exclude,literal)${path}`)];
    // Status 1 means that something was passed over, such as an inner repository with no commit.
    const args = ['add', '--all', '--sparse', '--ignore-errors', '--pathspec-from-file=-', '--pathspec-file-nul'];
    const added = await indexed.attempt(args, asFields(paths));
    if (added.exitCode !== 0 && added.exitCode !== 1) throw gitFailure(args, added);

    await setEntries(indexed, withheld);
    await update(indexed, '--force-remove', drop);
    const skipped = new Set(listed.filter((line) => /^s /i.test(line)).map((line) => line.slice(2)));
    await update(
      indexed,
      '--force-remove',
      add.filter((path) => skipped.has(path)),
    );
    await update(indexed, '--add', add);
    return indexed.run(['write-tree']);
  });
}

/** The files that may differ from HEAD, each as HEAD has it. */
async function uncommitted(indexed: Checkout): Promise<Entry[]> {
  const head = await indexed.resolve('HEAD');
  if (!head) return [];
  const [changed, untracked] = await Promise.all([
    indexed.list(['diff-index', '-z', '--ignore-submodules', head]),
    indexed.list(['ls-files', '-z', '--others', '--exclude-standard']),
  ]);
  const absent = untracked.filter((path) => !path.endsWith('/')).map((path) => ({ path, mode: ABSENT, oid: head }));
  return [...absent, ...parseDifferences(changed).map(({ before }) => before)];
}

async function setEntries(indexed: Checkout, entries: readonly Entry[]): Promise<void> {
  const lines = entries.map(({ mode, oid, path }) => `${mode} ${oid}\t${path}`);
  if (lines.length > 0) await indexed.run(['update-index', '-z', '--index-info'], asFields(lines));
}

async function update(indexed: Checkout, how: string, paths: readonly string[]): Promise<void> {
  if (paths.length > 0) await indexed.run(['update-index', '--replace', how, '-z', '--stdin'], asFields(paths));
}

/** A tree with some entries replaced, later ones winning. */
export async function overlay(checkout: Checkout, tree: string, entries: readonly Entry[]): Promise<string> {
  if (entries.length === 0) return tree;
  return withScratch(checkout, async (indexed) => {
    await indexed.run(['read-tree', tree]);
    await setEntries(indexed, entries);
    return indexed.run(['write-tree']);
  });
}

export function commitTree(
  checkout: Checkout,
  tree: string,
  parents: readonly string[],
  message: string,
): Promise<string> {
  return checkout.run(['commit-tree', '--no-gpg-sign', ...parents.flatMap((parent) => ['-p', parent]), tree], message);
}

/** How two trees differ, file by file. */
export async function differences(
  checkout: Checkout,
  from: string,
  to: string,
  renames: '--find-renames' | '--no-renames' = '--no-renames',
): Promise<Difference[]> {
  return parseDifferences(
    await checkout.list(['diff-tree', '-r', '-z', '--ignore-submodules=none', renames, from, to]),
  );
}

function parseDifferences(fields: readonly string[]): Difference[] {
  const found: Difference[] = [];
  for (let at = 0; at < fields.length; ) {
    const next = (): string => fields[at++] ?? '';
    const [oldMode = '', mode = '', oldOid = '', oid = '', status = ''] = next().slice(1).split(' ');
    const path = next();
    found.push({
      before: { path, mode: oldMode, oid: oldOid },
      after: { path: status.startsWith('R') ? next() : path, mode, oid },
    });
  }
  return found;
}

export function isSubmodule({ before, after }: Difference): boolean {
  return before.mode === SUBMODULE || after.mode === SUBMODULE;
}

/** A path in a tree, and each folder above it. */
export function withFolders(path: string): string[] {
  return ['.', ...path.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/'))];
}
