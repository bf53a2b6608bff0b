import { UserError } from '../system/errors.ts';
import { fieldsOf, gitFailure } from '../system/git.ts';
import type { Checkout } from './checkout.ts';
import { commitTree, differences, type Entry } from './trees.ts';

/** A file that the user and the agent changed in ways that do not combine, with each side's blob if it has one. */
export interface Conflict {
  readonly path: string;
  readonly base?: string;
  readonly yours?: string;
  readonly agents?: string;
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
    const [, oid, stage, name = ''] = /^\d+ (\w+) (\d)\t(.*)$/s.exec(line) ?? [];
    const path = plainName(name);
    conflicts.set(path, {
      ...conflicts.get(path),
      path,
      marked: merged.get(path),
      [SIDES[Number(stage) - 1] ?? 'base']: oid,
    });
  }
  if (result.exitCode === 1 && conflicts.size === 0) throw gitFailure(args, result);
  return { tree, conflicts: [...conflicts.values()] };
}

/** Git adds its side's commit to the name of a file that meets a folder or a link. */
export function plainName(path: string): string {
  return path.replace(/~[0-9a-f]{40,64}$/, '');
}
