// Checks what a reviewer reports against the code that it was shown, and against the project's files.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Finding } from '../../../protocol/findings.ts';
import { attempt } from '../../system/errors.ts';
import { readRegularFile } from '../../system/files.ts';
import { isInAny, isInside, resolveLinks, shownPath } from '../../system/paths.ts';
import type { ToolContext } from '../tool.ts';
import { type Lines, linesOf } from './lines.ts';
import { bareCode, type Listing } from './listing.ts';
import { placeFinding } from './place.ts';
import { findQuote } from './quote.ts';

export interface Checked {
  /** The best that can be made of it. Absent when its file does not exist. */
  readonly finding?: Finding;
  /** The text that its lines count in. */
  readonly lines: Lines;
  /** What the reviewer should correct. */
  readonly fault?: string;
}

export function findingChecker(
  context: ToolContext,
  listings: ReadonlyMap<string, Listing>,
): (finding: Finding) => Checked {
  const { cwd, workspace, host } = context;
  const folders = [cwd, ...workspace.folders];
  const isVisible = context.visibility();
  const texts = new Map<string, Lines | undefined>();
  /** A finding carries its code, so it must not become a way to read what the reviewer may not. */
  const present = (path: string): Lines | undefined => {
    const read = (): Lines | undefined => {
      if (!isInAny(folders, resolveLinks(path)) || !isVisible(path)) return undefined;
      return linesOf(host.documents.unsaved(path) ?? new TextDecoder().decode(readRegularFile(path)));
    };
    if (!texts.has(path)) texts.set(path, attempt(read));
    return texts.get(path);
  };
  const fileMeantBy = (name: string): string | undefined => {
    const path = resolve(cwd, name);
    const file = shownPath(isInside(cwd, path) ? cwd : workspace.root, path);
    if (listings.has(file) || (isInAny(folders, path) && existsSync(path))) return file;
    // Small models shorten `src/cart.js` to `cart.js`, or lengthen it to `b/src/cart.js`.
    const [only, ...more] = [...listings.keys()].filter((each) =>
      `/${each}`.endsWith(`/${name.replace(/^([ab.]?\/)/, '')}`),
    );
    return more.length === 0 ? only : undefined;
  };

  return (reported) => {
    const file = fileMeantBy(reported.file.replaceAll('\\', '/'));
    if (file === undefined) return { lines: [], fault: 'That file does not exist in the project.' };
    return inText({ ...reported, file }, listings.get(file), present(resolve(cwd, file)));
  };
}

function inText(finding: Finding, listing: Listing | undefined, present: Lines | undefined): Checked {
  const { line, code } = finding;
  const shown = listing?.lines ?? [];
  const wholeFile = { ...finding, line: undefined, endLine: undefined, code: undefined, suggestion: undefined };
  if (line === undefined && !code) return { finding: wholeFile, lines: present ?? shown };

  const isUnshown = line !== undefined && shown[line - 1] === undefined;
  const isOnDisk = isUnshown && present && findQuote(present, code ?? '', line)[0]?.start === line;
  const placedIn = (wanted: Finding): Checked | undefined => {
    for (const lines of isOnDisk ? [present] : [shown, present ?? []]) {
      const placed = placeFinding(wanted, lines);
      if (placed) return { finding: placed, lines };
    }
    return undefined;
  };
  const placed = placedIn(finding);
  if (placed) {
    const isAmbiguous = line === undefined && findQuote(placed.lines, code ?? '').length > 1;
    if (!isAmbiguous) return placed;
    const fault = 'That code stands in several places. Give the line too.';
    return { lines: placed.lines, finding: { ...finding, ...placed.finding, suggestion: undefined }, fault };
  }

  const unquoted = { ...finding, code: undefined, suggestion: undefined };
  if (!listing && !present) return { finding: unquoted, lines: [] };
  const byLine = placedIn(unquoted) ?? { finding: wholeFile, lines: present ?? shown };
  const isRemoved = listing && findQuote(listing.removed, bareCode(code ?? '').replace(/^-\s/gm, '')).length > 0;
  if (isRemoved || (!present && shown.length === 0)) return byLine;
  return {
    ...byLine,
    fault: code ? 'Its `code` is not in that file. Copy the lines exactly.' : 'The file has no such line.',
  };
}
