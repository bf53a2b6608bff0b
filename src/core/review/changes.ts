// Git says which files changed and what they were. The comparison is made here, so that it covers unsaved edits.
import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ifPresent, UserError } from '../system/errors.ts';
import { fieldsOf } from '../system/git.ts';
import { isInside, shownPath } from '../system/paths.ts';
import { linesOf } from '../tools/findings/lines.ts';
import { compare } from './compare.ts';
import { changedLines, type Excerpt } from './excerpt.ts';
import { tooManyFiles } from './files.ts';
import { readVersions } from './filters.ts';
import { openRepository, type Range, type Repository } from './repository.ts';
import {
  type Gathered,
  GENERATED,
  HIDDEN,
  isGenerated,
  MAX_FILES,
  presentText,
  type Skipped,
  type Sources,
  type Text,
} from './source.ts';

export interface Changes {
  /** Any folder in the repository. */
  readonly folder: string;
  /** A branch's changes are all since it left `base`, committed or not. `commits` is one commit, or `A..B`. */
  readonly of: 'uncommitted' | 'staged' | { readonly base: string } | { readonly commits: string };
  /** Files and folders to keep to. Empty means all. */
  readonly paths: readonly string[];
  /** Files with unsaved edits, which git cannot see. */
  readonly unsaved: readonly string[];
}

interface Change {
  readonly path: string;
  readonly renamedFrom?: string;
  /** The blob of the old version, absent for a new file. */
  readonly before?: string;
  /** The blob of the new version, absent when the working tree has it. */
  readonly after?: string;
  readonly deleted?: boolean;
  readonly unreadable?: string;
}

const NO_TEXT_CHANGE = 'changed only in its mode, encoding or line endings.';
const LINK = 'is a link. Review the file that it points to.';
const REPOSITORY = 'is a repository of its own. Review its changes from inside it.';
const UNREADABLE_MODES: Readonly<Record<string, string>> = { '120000': LINK, '160000': REPOSITORY };

export async function gatherChanges(
  sources: Sources,
  wanted: Changes,
): Promise<{ files: Gathered; commits: string[] }> {
  const repository = await openRepository(sources.workspace, sources.host, real(wanted.folder));
  const roots = new Set(wanted.paths.map(real));
  const isWanted = (path: string): boolean => roots.has(path) || (dirname(path) !== path && isWanted(dirname(path)));
  const range = await rangeOf(repository, wanted.of);
  const changes = (await listChanges(repository, range, wanted)).filter(
    ({ path }) => roots.size === 0 || isWanted(path),
  );
  if (changes.length > MAX_FILES) throw tooManyFiles();
  for (const root of roots) {
    if (!existsSync(root) && !changes.some(({ path }) => isInside(root, path))) {
      throw new UserError(`${root} does not exist. Check the path.`);
    }
  }
  const isVisible = ({ path, renamedFrom }: Change): boolean =>
    sources.visible(path) && (!renamedFrom || sources.visible(renamedFrom));
  const visible = new Set(changes.filter(isVisible));
  const [versionOf, commits] = await Promise.all([
    readVersions(
      repository,
      [...visible].flatMap(({ path, before, after }) =>
        [before, after].flatMap((blob) => (blob ? { path, blob } : [])),
      ),
    ),
    typeof wanted.of === 'string' ? [] : repository.messages(range),
  ]);

  const read = (change: Change): Excerpt | Skipped => {
    const { path, renamedFrom, before, after, deleted, unreadable } = change;
    const file = shownPath(sources.workspace.root, path);
    if (!visible.has(change)) return { file, ...HIDDEN };
    if (unreadable) return { file, reason: unreadable };
    if (isGenerated(file) && !roots.has(path)) return { file, ...GENERATED };
    const text: Text = deleted
      ? ''
      : after
        ? versionOf({ path, blob: after })
        : presentText(sources.host.documents, path);
    const old = before ? versionOf({ path, blob: before }) : '';
    if (typeof text !== 'string') return { file, reason: text.reason };
    if (typeof old !== 'string' && 'filter' in old && !deleted) return { file, reason: old.reason };
    if (deleted && typeof old !== 'string') return { file, status: 'deleted', text, rows: [], spans: [] };
    const excerpt = changedLines(file, text, compare(typeof old === 'string' ? linesOf(old) : [], linesOf(text)));
    const renamed = renamedFrom && `renamed from ${shownPath(sources.workspace.root, renamedFrom)}`;
    const status = deleted ? 'deleted' : before ? renamed : 'new';
    return status || excerpt.rows.length > 0 ? { ...excerpt, status } : { file, reason: NO_TEXT_CHANGE };
  };
  const files = (function* () {
    for (const change of changes) yield read(change);
  })();
  return { files, commits };
}

async function rangeOf(repository: Repository, of: Changes['of']): Promise<Range> {
  if (typeof of === 'string') return { start: await repository.head() };
  return 'base' in of ? { start: await repository.forkPoint(of.base) } : repository.range(of.commits);
}

async function listChanges(
  { top, git }: Repository,
  { start, end }: Range,
  { of, unsaved }: Changes,
): Promise<Change[]> {
  const diff = ['diff', '--raw', '-z', '--no-abbrev', '--find-renames', '--ignore-submodules=dirty'];
  if (end) return parseRawDiff(top, await git([...diff, start, end, '--']), true);
  if (of === 'staged') return parseRawDiff(top, await git([...diff, '--cached', start, '--']), true);

  const edited = unsaved.filter((path) => isInside(top, path));
  const [raw, untracked, indexed] = await Promise.all([
    git([...diff, start, '--']),
    git(['ls-files', '-z', '--others', '--exclude-standard']),
    edited.length > 0 ? git(['--literal-pathspecs', 'ls-files', '-z', '--stage', '--', ...edited]) : '',
  ]);
  const changes = new Map<string, Change>();
  // Where git sees no change, the index holds the old version. Where it does, its entry replaces this one.
  for (const entry of fieldsOf(indexed)) {
    const path = join(top, entry.slice(entry.indexOf('\t') + 1));
    changes.set(path, { path, before: entry.split(' ')[1] });
  }
  for (const change of parseRawDiff(top, raw, false)) changes.set(change.path, change);
  for (const file of fieldsOf(untracked)) {
    const path = join(top, file.replace(/\/$/, ''));
    const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    const unreadable = file.endsWith('/') ? REPOSITORY : isLink ? LINK : undefined;
    changes.set(path, { path, before: changes.get(path)?.before, unreadable });
  }
  return [...changes.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Each change is `:mode mode blob blob status` and its path, or two paths for a rename. */
function parseRawDiff(top: string, output: string, isStored: boolean): Change[] {
  const fields = fieldsOf(output).values();
  const nextPath = (): string => join(top, fields.next().value ?? '');
  return Array.from(fields, (header) => {
    const [oldMode = '', mode = '', before, after, status = ''] = header.slice(1).split(' ');
    const renamedFrom = status.startsWith('R') ? nextPath() : undefined;
    const deleted = status === 'D';
    return {
      path: nextPath(),
      renamedFrom,
      before: oldMode.startsWith('100') ? before : undefined,
      after: isStored && mode.startsWith('100') ? after : undefined,
      deleted,
      unreadable:
        status === 'U' ? 'has a merge conflict. Resolve it first.' : UNREADABLE_MODES[deleted ? oldMode : mode],
    };
  });
}

/** Resolves links, also on the way to a file or folder that has been deleted. */
function real(path: string): string {
  return ifPresent(() => realpathSync.native(path)) ?? join(real(dirname(path)), basename(path));
}
