import { join, sep } from 'node:path';
import picomatch from 'picomatch';
import { UserError } from '../errors.ts';
import { visibility } from '../permissions/visibility.ts';
import type { Conduct } from '../runs/conduct.ts';
import type { RunScope } from '../scope.ts';
import { ripgrep } from '../tools/ripgrep.ts';
import { MOST_ITEMS, type Step } from './format.ts';
import { fill, lookUp, soleReference, type Values } from './template.ts';

/** What a step runs for. One with no `forEach` runs once, for no item. */
export async function itemsOf(conduct: Conduct, { id, forEach }: Step, values: Values): Promise<readonly unknown[]> {
  if (forEach === undefined) return [undefined];
  if (Array.isArray(forEach)) return forEach;
  const bounded = (items: readonly unknown[]): readonly unknown[] => {
    if (items.length <= MOST_ITEMS) return items;
    throw new UserError(`\`forEach\` gives ${items.length} items, and a step can have ${MOST_ITEMS}. Narrow it.`);
  };
  if (typeof forEach !== 'string') {
    const pattern = fill(forEach.glob, values);
    return conduct.once(`items:${id}:${pattern}`, async () => bounded(await matching(conduct.run, pattern)));
  }
  const value = lookUp(values, soleReference(forEach) ?? '');
  if (Array.isArray(value)) return bounded(value);
  if (typeof value !== 'string') throw new UserError(`${forEach} is not a list.`);
  return bounded(
    value
      .split(value.trim().includes('\n') ? '\n' : ',')
      .map((item) => item.trim())
      .filter(Boolean),
  );
}

/** The project's files and folders that a glob matches, without what git ignores and without secrets. */
async function matching(run: RunScope, pattern: string): Promise<string[]> {
  const { output, stopped } = await ripgrep(run, ['--files'], run.cwd);
  if (stopped) throw new UserError('The project has too many files to list. Give `forEach` a list.');
  const isVisible = visibility(run.workspace);
  const matches = picomatch(pattern.replace(/^\.\/|\/$/g, ''));
  const onlyFolders = pattern.endsWith('/');
  const start = join(run.cwd, sep).length;
  const paths = new Set<string>();
  for (const file of output.split('\0').slice(0, -1)) {
    const parts = file.slice(start).split(sep);
    for (let length = parts.length - (onlyFolders ? 1 : 0); length > 0; length--)
      paths.add(parts.slice(0, length).join('/'));
  }
  const found = [...paths].filter((path) => matches(path) && isVisible(join(run.cwd, path))).sort();
  if (found.length === 0) throw new UserError(`Nothing in the project matches ${pattern}.`);
  return found;
}
