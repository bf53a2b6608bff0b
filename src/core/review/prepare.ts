import type { StartCommand } from '../../protocol/commands.ts';
import { findAgent } from '../config/agents/discover.ts';
import type { Config } from '../config/config.ts';
import type { Host } from '../context/host.ts';
import { visibility } from '../permissions/visibility.ts';
import { UserError } from '../system/errors.ts';
import { shownPath } from '../system/paths.ts';
import type { Workspace } from '../system/workspace.ts';
import type { Changes } from './changes.ts';
import type { Excerpt } from './excerpt.ts';
import { gatherFiles, gatherSelection, resolved } from './files.ts';
import type { Span } from './lines.ts';
import { LONGEST_ROW, sizeOf, splitIntoParts } from './parts.ts';
import { launchesOf, listed, type Plan } from './plan.ts';
import { type Gathered, type Skipped, type Sources, skippedText } from './source.ts';

export const DEFAULT_REVIEWER = 'code-reviewer';

/** What to review. Paths are absolute. */
export type Target =
  | { readonly kind: 'selection'; readonly path: string; readonly text: string; readonly spans: readonly Span[] }
  | { readonly kind: 'files'; readonly paths: readonly string[] }
  | ({ readonly kind: 'changes' } & Changes);

export interface Review {
  /** Starts it. One reviewer with one part is an ordinary run, so a plain review is one request. */
  readonly command: StartCommand & { readonly title: string };
  readonly excerpts: readonly Excerpt[];
  readonly skipped: readonly Skipped[];
}

/** In characters. */
const MAX_CODE = 8 * 1024 * 1024;
const LONG_LINE = `has a line of over ${LONGEST_ROW} characters, as generated files do. Format it, or review its source.`;

export async function prepareReview(
  config: Config,
  host: Host,
  request: { readonly target: Target; readonly agents: readonly string[]; readonly model?: string },
): Promise<Review> {
  const { workspace } = config;
  const { target, model } = request;
  const reviewers = request.agents.map((name) => findAgent(config, name));
  const tests = reviewers.map((agent) => visibility(config, agent));
  const sources: Sources = { workspace, host, visible: (path) => tests.every((test) => test(path)) };
  const { excerpts, skipped } = sift(await gather(sources, target));
  const subject = subjectOf(workspace, target);
  if (excerpts.length === 0) throw nothingToReview(target, subject, skipped);

  const agents = [...new Set(reviewers.map(({ name }) => name))];
  const plan: Plan = { kind: target.kind, agents, parts: splitIntoParts(excerpts) };
  const title = `Review ${subject}`;
  const [only, ...more] = launchesOf(plan);
  const command: Review['command'] =
    only && more.length === 0
      ? { type: 'launch', ...only, title, model }
      : { type: 'orchestrate', kind: 'review', name: 'review', title, plan, model };
  return { command, excerpts, skipped };
}

async function gather(sources: Sources, target: Target): Promise<Gathered> {
  if (target.kind === 'selection') return gatherSelection(sources, target.path, target.text, target.spans);
  if (target.kind === 'files') return gatherFiles(sources, target.paths);
  return (await import('./changes.ts')).gatherChanges(sources, target);
}

function sift(gathered: Gathered): Pick<Review, 'excerpts' | 'skipped'> {
  const excerpts: Excerpt[] = [];
  const skipped: Skipped[] = [];
  let size = 0;
  for (const item of gathered) {
    if ('reason' in item) skipped.push(item);
    else if (item.rows.some((row) => row.length > LONGEST_ROW)) skipped.push({ file: item.file, reason: LONG_LINE });
    else if (item.rows.length > 0 || item.status) {
      excerpts.push(item);
      size += sizeOf(item.rows);
      if (size > MAX_CODE) throw new UserError('A review takes at most 8 MB of code. Name the parts that matter.');
    }
  }
  return { excerpts, skipped };
}

function subjectOf(workspace: Workspace, target: Target): string {
  const shown = (path: string): string => shownPath(workspace.root, resolved(path));
  if (target.kind === 'files') return listed(target.paths.map(shown));
  if (target.kind === 'selection') {
    return `${shown(target.path)}:${listed(target.spans.map(({ start, end }) => `${start}-${end}`))}`;
  }
  return typeof target.of === 'string' ? `${target.of} changes` : `changes since ${target.of.base}`;
}

function nothingToReview(target: Target, subject: string, skipped: readonly Skipped[]): UserError {
  if (skipped.length > 0) {
    const more = skipped.length > 5 ? [`${skipped.length - 5} more files were left out.`] : [];
    return new UserError(['Nothing was reviewed.', ...skipped.slice(0, 5).map(skippedText), ...more].join('\n'));
  }
  return new UserError(
    target.kind === 'changes'
      ? `There are no ${subject} to review. Choose files or folders, or other changes.`
      : `There is nothing to review in ${subject}: it is empty, or ignored. Choose a file with code in it.`,
  );
}
