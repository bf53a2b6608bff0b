import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../system/errors.ts';
import { fieldsOf, gitFailure } from '../system/git.ts';
import { asFields, type Checkout } from './checkout.ts';
import { blobOf, contentOf } from './contents.ts';
import { commitTree, differences, type Entry, overlay, withScratch } from './trees.ts';

/** A file that the user and the agent changed in ways that do not combine, with each side's blob if it has one. */
export interface Conflict {
  readonly path: string;
  readonly base?: string;
  readonly yours?: string;
  readonly agents?: string;
  readonly mode?: string;
  /** What git made of both sides. */
  readonly marked?: Entry;
}

const SIDES = ['base', 'yours', 'agents'] as const;

/** Merges three trees without touching a file. */
export async function mergeTrees(
  repository: Checkout,
  trees: Readonly<Record<(typeof SIDES)[number], string>>,
): Promise<{ tree: string; conflicts: Conflict[] }> {
  // `merge-tree` takes commits, and finds their base itself.
  const base = await commitTree(repository, `${trees.base}^{tree}`, [], 'base');
  const tips = await Promise.all([
    commitTree(repository, trees.yours, [base], 'yours'),
    commitTree(repository, trees.agents, [base], 'agents'),
  ]);
  const args = ['merge-tree', '--write-tree', '-z', '--no-messages', ...tips];
  const result = await repository.attempt(args);
  const [tree, ...staged] = fieldsOf(result.stdout.toString());
  if (result.stderr.includes('usage:')) throw new UserError('Apply needs git 2.38 or later. Update git.');
  if (!tree || (result.exitCode !== 0 && result.exitCode !== 1)) throw gitFailure(args, result);

  const changed = staged.length > 0 ? await differences(repository, trees.yours, tree) : [];
  const merged = new Map(changed.map(({ after }) => [after.path, after]));
  const conflicts = new Map<string, Conflict>();
  for (const line of staged) {
    const [, mode, oid, stage, name = ''] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(line) ?? [];
    const path = plainName(name);
    conflicts.set(path, {
      ...conflicts.get(path),
      path,
      mode: merged.get(path)?.mode ?? conflicts.get(path)?.mode ?? mode,
      marked: merged.get(path),
      [SIDES[Number(stage) - 1] ?? 'base']: oid,
    });
  }
  if (result.exitCode === 1 && conflicts.size === 0) throw gitFailure(args, result);
  return mergeFiltered(repository, tree, [...conflicts.values()]);
}

/** Git merges blobs, which a filter such as git-crypt makes unreadable. Those are merged again as files. */
async function mergeFiltered(
  repository: Checkout,
  tree: string,
  found: Conflict[],
): Promise<{ tree: string; conflicts: Conflict[] }> {
  if (found.length === 0) return { tree, conflicts: found };
  const attributes = await repository.list(
    ['check-attr', '-z', '--stdin', 'filter'],
    asFields(found.map(({ path }) => path)),
  );
  const [conflicts, entries]: [Conflict[], Entry[]] = [[], []];
  for (const [index, conflict] of found.entries()) {
    const isFiltered = !/^(unspecified|unset)$/.test(attributes[index * 3 + 2] ?? '');
    const merged = isFiltered ? await mergeAsFiles(repository, conflict) : undefined;
    if (merged?.isClean) entries.push(merged.entry);
    else conflicts.push({ ...conflict, marked: merged?.entry ?? conflict.marked });
  }
  return { tree: await overlay(repository, tree, entries), conflicts };
}

async function mergeAsFiles(
  repository: Checkout,
  { path, base, yours, agents, mode }: Conflict,
): Promise<{ entry: Entry; isClean: boolean } | undefined> {
  if (!base || !yours || !agents || !mode?.startsWith('100')) return undefined;
  return withScratch(repository, async (_, folder) => {
    const sides = [yours, base, agents];
    for (const oid of sides) writeFileSync(join(folder, oid), await contentOf(repository, path, oid));
    const labels = sides.flatMap((oid) => ['-L', oid]);
    const { exitCode } = await repository.attempt(['merge-file', ...labels, ...sides.map((oid) => join(folder, oid))]);
    // The status counts the conflicts, and is higher for a binary file.
    if (exitCode === null || exitCode > 127) return undefined;
    return { entry: { path, mode, oid: await blobOf(repository, path, join(folder, yours)) }, isClean: exitCode === 0 };
  });
}

/** Git adds its side's commit to the name of a file that meets a folder or a link. */
export function plainName(path: string): string {
  return path.replace(/~[0-9a-f]{40,64}$/, '');
}
