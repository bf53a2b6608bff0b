import { join } from 'node:path';
import { headline } from '../../protocol/format.ts';
import type { RunContext } from '../context/run-context.ts';
import { visibility } from '../permissions/visibility.ts';
import type { Orchestration } from '../runs/conversation/orchestration.ts';
import { UserError } from '../system/errors.ts';
import { compileGlob } from '../system/patterns.ts';
import { listFiles } from '../system/ripgrep.ts';
import { isRecord } from '../system/values.ts';
import { MAX_ITEMS, type Step } from './format.ts';
import { asText, fill, lookUp, soleReference, type Values } from './template.ts';

/** Shorter paths fit a row as they are. */
const LONG_PATH = 24;

/** What a step runs for. One with no `forEach` runs once, for no item. */
export async function itemsOf(
  orchestration: Orchestration,
  { id, forEach }: Step,
  values: Values,
): Promise<readonly unknown[]> {
  if (forEach === undefined) return [undefined];
  if (Array.isArray(forEach)) return forEach;
  const bounded = (items: readonly unknown[]): readonly unknown[] => {
    if (items.length <= MAX_ITEMS) return items;
    throw new UserError(`\`forEach\` gives ${items.length} items, and a step can have ${MAX_ITEMS}. Narrow it.`);
  };
  if (typeof forEach !== 'string') {
    const pattern = fill(forEach.glob, values);
    return orchestration.once(`items:${id}:${pattern}`, async () =>
      bounded(await matching(orchestration.context, pattern)),
    );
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

/** A path is kept whole, since its end is what tells it from the others. */
export function labelOf(item: unknown, index: number): string {
  const first = isRecord(item) ? Object.values(item).find((value) => typeof value === 'string') : asText(item);
  const text = first ?? `item ${index + 1}`;
  return headline(text, /^\S*$/.test(text) && text.includes('/') ? 1000 : isRecord(item) ? 40 : 80);
}

/** The folders that begin all of several long paths, with the last slash. */
export function sharedFoldersOf(labels: readonly string[]): string {
  if (labels.length < 2 || labels.every(({ length }) => length <= LONG_PATH)) return '';
  const folders = labels[0]?.match(/[^/]*\//g) ?? [];
  const starts = folders.map((_, depth) => folders.slice(0, depth + 1).join(''));
  return starts.findLast((start) => labels.every((label) => label.startsWith(start) && label !== start)) ?? '';
}

/** The project's files and folders that a glob matches, without what git ignores and without secrets. */
async function matching(context: RunContext, pattern: string): Promise<string[]> {
  const { files, stopped } = await listFiles(context, context.cwd);
  if (stopped) throw new UserError('The project has too many files to list. Give `forEach` a list.');
  const isVisible = visibility(context.config());
  const fits = compileGlob(pattern.replace(/^\.\/|\/$/g, ''));
  const hiddenNames = (path: string): number => path.match(/(^|[/{,])\.(?!\/)/g)?.length ?? 0;
  // As in a shell, a wildcard does not stand for a hidden name.
  const matches = (path: string): boolean => fits(path) && hiddenNames(path) <= hiddenNames(pattern);
  const onlyFolders = pattern.endsWith('/');
  const paths = new Set<string>();
  for (const file of files) {
    const parts = file.split('/');
    for (let length = parts.length - (onlyFolders ? 1 : 0); length > 0; length--)
      paths.add(parts.slice(0, length).join('/'));
  }
  const found = [...paths].filter((path) => matches(path) && isVisible(join(context.cwd, path))).sort();
  if (found.length === 0) throw new UserError(`Nothing in the project matches ${pattern}.`);
  return found;
}
