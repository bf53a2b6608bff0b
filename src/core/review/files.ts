import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, UserError } from '../system/errors.ts';
import { shownPath } from '../system/paths.ts';
import { listFiles } from '../system/ripgrep.ts';
import type { Span } from '../tools/findings/lines.ts';
import { type Excerpt, selectedLines, wholeFile } from './excerpt.ts';
import {
  type Gathered,
  GENERATED,
  HIDDEN,
  isGenerated,
  MAX_FILES,
  presentText,
  type Skipped,
  type Sources,
} from './source.ts';

export function gatherSelection(sources: Sources, path: string, text: string, spans: readonly Span[]): Gathered {
  const real = resolved(path);
  const file = shownPath(sources.workspace.root, real);
  return [sources.visible(path) && sources.visible(real) ? selectedLines(file, text, spans) : { file, ...HIDDEN }];
}

/** Files, and folders without what their ignore files leave out. */
export async function gatherFiles(sources: Sources, paths: readonly string[]): Promise<Gathered> {
  const named = new Map(paths.map((path) => [resolved(path), path]));
  const listings: string[][] = [];
  for (const path of named.keys()) listings.push(statSync(path).isDirectory() ? await filesIn(sources, path) : [path]);
  const found = new Set(listings.flat());
  if (found.size > MAX_FILES) throw tooManyFiles();

  const read = (path: string): Excerpt | Skipped => {
    const file = shownPath(sources.workspace.root, path);
    const asNamed = named.get(path);
    if (!sources.visible(path) || (asNamed && !sources.visible(asNamed))) return { file, ...HIDDEN };
    const text = !asNamed && isGenerated(file) ? GENERATED : presentText(sources.host.documents, path);
    return typeof text === 'string' ? wholeFile(file, text) : { file, ...text };
  };
  return (function* () {
    for (const path of found) yield read(path);
  })();
}

export function resolved(path: string): string {
  const real = ifPresent(() => realpathSync.native(path));
  if (real === undefined) throw new UserError(`${path} does not exist. Check the path.`);
  return real;
}

export function tooManyFiles(): UserError {
  return new UserError(`A review takes at most ${MAX_FILES} files. Name the folders or files that matter.`);
}

async function filesIn(sources: Sources, folder: string): Promise<string[]> {
  const { files, stopped } = await listFiles(sources, folder, ['node_modules']);
  if (stopped) throw tooManyFiles();
  return files.sort().map((file) => join(folder, file));
}
