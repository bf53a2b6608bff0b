// From what the user pointed at to the code that is reviewed, and the words for it.
import { UserError } from '../system/errors.ts';
import { shownPath } from '../system/paths.ts';
import { clip } from '../system/text.ts';
import type { Workspace } from '../system/workspace.ts';
import type { Span } from '../tools/findings/lines.ts';
import type { Changes } from './changes.ts';
import type { Excerpt } from './excerpt.ts';
import { gatherFiles, gatherSelection, resolved } from './files.ts';
import { sizeOf, within } from './parts.ts';
import { listed } from './plan.ts';
import { type Gathered, type Skipped, type Sources, skippedText } from './source.ts';

/** What to review. Paths are absolute. */
export type Target =
  | { readonly kind: 'selection'; readonly path: string; readonly text: string; readonly spans: readonly Span[] }
  | { readonly kind: 'files'; readonly paths: readonly string[] }
  | ({ readonly kind: 'changes' } & Changes);

export interface Material {
  readonly excerpts: readonly Excerpt[];
  readonly skipped: readonly Skipped[];
  /** The messages of the commits under review, the newest first. */
  readonly commits: readonly string[];
}

const MAX_CODE_BYTES = 8 * 1024 * 1024;
const LONGEST_ROW = 20_000;
const LONG_LINE = `has a line of over ${LONGEST_ROW} characters, as generated files do. Format it, or review its source.`;
const COMMIT_SHARE = 0.1;
const MAX_COMMIT_BYTES = 6000;

export async function gather(sources: Sources, target: Target): Promise<Material> {
  if (target.kind === 'selection') return sift(gatherSelection(sources, target.path, target.text, target.spans), []);
  if (target.kind === 'files') return sift(await gatherFiles(sources, target.paths), []);
  const { files, commits } = await (await import('./changes.ts')).gatherChanges(sources, target);
  return sift(files, commits);
}

function sift(gathered: Gathered, commits: readonly string[]): Material {
  const excerpts: Excerpt[] = [];
  const skipped: Skipped[] = [];
  let size = 0;
  for (const item of gathered) {
    if ('reason' in item) skipped.push(item);
    else if (item.rows.some((row) => row.length > LONGEST_ROW)) skipped.push({ file: item.file, reason: LONG_LINE });
    else if (item.rows.length > 0 || item.status) {
      excerpts.push(item);
      size += sizeOf(item.rows);
      if (size > MAX_CODE_BYTES)
        throw new UserError('A review takes at most 8 MB of code. Name the parts that matter.');
    }
  }
  return { excerpts, skipped, commits };
}

/** What the reviewer is told of the change's purpose. Where room is short, each commit gives only its start. */
export function intentOf(focus: string | undefined, commits: readonly string[], room: number): string | undefined {
  const bytes = Math.min(room * COMMIT_SHARE, MAX_COMMIT_BYTES);
  const each = Math.max(72, bytes / commits.length - 20);
  const messages = within(
    commits.map((message) => `* ${clip(message.trim(), each).replace(/[\r\n]+/g, '\n  ')}`),
    bytes,
  );
  const lines = [
    ...(messages.length > 0 ? ['What the commits say that they do:', ...messages] : []),
    ...(focus?.trim() ? [`The user asks you to focus on this: ${focus.trim()}`] : []),
  ];
  return lines.join('\n') || undefined;
}

/** Names what is read, so that "no findings" never seems to cover more. */
export function subjectOf(workspace: Workspace, target: Target, excerpts: readonly Excerpt[]): string {
  const shown = (path: string): string => shownPath(workspace.root, resolved(path));
  if (target.kind === 'files') return listed(target.paths.map(shown));
  if (target.kind === 'selection') {
    return `${shown(target.path)}:${listed(target.spans.map(({ start, end }) => `${start}-${end}`))}`;
  }
  const { of } = target;
  const short = (ref: string): string => ref.replace(/\b([\da-f]{7})[\da-f]{33,}/g, '$1');
  const changes =
    typeof of === 'string'
      ? `${of} changes`
      : 'base' in of
        ? `changes since ${short(of.base)}`
        : `changes of ${short(of.commits)}`;
  return excerpts.length > 0 ? `${changes} in ${listed(excerpts.map(({ file }) => file))}` : changes;
}

export class NothingToReview extends UserError {}

export function nothingToReview(workspace: Workspace, target: Target, skipped: readonly Skipped[]): UserError {
  if (skipped.length > 0) {
    const more = skipped.length > 5 ? [`${skipped.length - 5} more files were left out.`] : [];
    return new NothingToReview(['Nothing was reviewed.', ...skipped.slice(0, 5).map(skippedText), ...more].join('\n'));
  }
  const subject = subjectOf(workspace, target, []);
  return new NothingToReview(
    target.kind === 'changes'
      ? `There are no ${subject} to review. Choose files or folders, or other changes.`
      : `There is nothing to review in ${subject}: it is empty, or ignored. Choose a file with code in it.`,
  );
}
