// Git stores a file that has a filter, such as git-crypt's, in another form than the user sees.
import { fieldsOf } from '../system/git.ts';
import { linesOf } from '../tools/findings/lines.ts';
import type { Repository } from './repository.ts';
import { decode, type Text } from './source.ts';

const LFS_POINTER = 'version https://git-lfs.github.com/spec/';

export interface Version {
  readonly path: string;
  readonly blob: string;
}

/** Gives a function that looks up a version as a checkout would write it, or says why that cannot be known. */
export async function readVersions(
  repository: Repository,
  versions: readonly Version[],
): Promise<(version: Version) => Text | Filtered> {
  const [stored, filters] = await Promise.all([
    repository.blobs(versions.map(({ blob }) => blob)),
    filtersOf(repository, versions),
  ]);
  const unfiltered = new Map<string, Text | Filtered>();
  for (const { path, blob } of versions) {
    const filter = filters.get(path);
    const raw = stored(blob);
    const isPointer = typeof raw === 'string' && raw.startsWith(LFS_POINTER);
    if (!filter || raw === '' || (filter === 'lfs' && !isPointer)) continue;
    // Git LFS would download the file.
    const bytes = isPointer ? undefined : await repository.filtered(path, blob);
    const text = bytes && decode(bytes);
    // In a project that is not trusted git runs no filter, and gives the stored form back.
    const hasRun =
      typeof text === 'string' && (typeof raw !== 'string' || linesOf(raw).join('\n') !== linesOf(text).join('\n'));
    const reason = `is stored through the git filter "${filter}", which hides its change. Review the file itself.`;
    unfiltered.set(`${blob} ${path}`, hasRun ? text : { reason, filter });
  }
  return ({ path, blob }) => unfiltered.get(`${blob} ${path}`) ?? stored(blob);
}

export interface Filtered {
  readonly reason: string;
  readonly filter: string;
}

/** An attribute alone does nothing, so a change cannot hide a file by naming a filter that is not set up. */
async function filtersOf({ git }: Repository, versions: readonly Version[]): Promise<Map<string, string>> {
  if (versions.length === 0) return new Map();
  const input = versions.map(({ path }) => `${path}\0`).join('');
  const fields = fieldsOf(await git(['check-attr', '-z', '--stdin', 'filter'], input));
  const named = fields.flatMap((path, index): [string, string][] => {
    const filter = index % 3 === 0 ? fields[index + 2] : undefined;
    return filter && filter !== 'unspecified' ? [[path, filter]] : [];
  });
  if (named.length === 0) return new Map();
  const keys = fieldsOf(await git(['config', '--list', '--name-only', '-z']));
  const drivers = new Set(keys.map((key) => /^filter\.(.+)\.(clean|smudge|process)$/.exec(key)?.[1]));
  return new Map(named.filter(([, filter]) => drivers.has(filter)));
}
