// What a recursive command would come across below a folder.
import { existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { matchesWildcards } from '../../config/rules.ts';
import { attempt } from '../../system/errors.ts';
import { readRegularFile } from '../../system/files.ts';
import { isInside, resolveLinks, slashed } from '../../system/paths.ts';
import { compileGitignore } from '../../system/patterns.ts';
import type { ResolvedPath } from '../paths.ts';
import type { Reach } from './options.ts';

/** Third-party code. Its test keys do not count as secrets, but rules still apply to the folder itself. */
const VENDORED = /^(node_modules|\.git|site-packages)$/;

/** Gives each file within reach, and each vendored folder unless `thorough`. */
export function* descend(
  start: ResolvedPath,
  reach: Reach,
  repository: string,
  thorough: boolean,
): Generator<ResolvedPath> {
  const isIgnored = reach.skipsIgnored ? ignoredIn(repository, start.real) : undefined;
  const named = (patterns: readonly string[] | undefined, name: string): boolean =>
    patterns?.some((pattern) => matchesWildcards(pattern, name)) ?? false;
  const seen = new Set([start.real]);
  const folders = [start];
  for (const folder of folders) {
    for (const entry of attempt(() => readdirSync(folder.real, { withFileTypes: true })) ?? []) {
      const { name } = entry;
      const isLink = entry.isSymbolicLink();
      if ((reach.skipsHidden && name.startsWith('.')) || (isLink && !reach.links)) continue;
      const path = join(folder.real, name);
      if (isIgnored?.(path, entry.isDirectory())) continue;
      const place = { given: join(folder.given, name), real: isLink ? resolveLinks(path) : path };
      if (!entry.isDirectory() && !(isLink && existsSync(`${path}/.`))) {
        if (!named(reach.skipFiles, name) && (!reach.only?.length || named(reach.only, name))) yield place;
      } else if (!named(reach.skipFolders, name) && (!isLink || reach.links === 'all') && !seen.has(place.real)) {
        const staysOut = VENDORED.test(name) && !thorough;
        seen.add(place.real);
        if (staysOut || isLink) yield place;
        if (!staysOut) folders.push(place);
      }
    }
  }
}

/** Only the top `.gitignore` counts, and not for a search that starts in an ignored folder. */
function ignoredIn(repository: string, start: string): ((path: string, isFolder: boolean) => boolean) | undefined {
  const ignores = attempt(() =>
    compileGitignore(`${readRegularFile(join(repository, '.gitignore')).toString()}\n.git`),
  );
  if (!ignores || !existsSync(join(repository, '.git'))) return undefined;
  const isIgnored = (path: string, isFolder: boolean): boolean =>
    path !== repository && isInside(repository, path) && ignores(slashed(relative(repository, path)), isFolder);
  return isIgnored(start, true) ? undefined : isIgnored;
}
