// What `@` and `/` complete to.

import { posix } from 'node:path';
import * as vscode from 'vscode';
import { activeAgents, readConfig } from '../../core/config/index.ts';
import { visibility } from '../../core/permissions/index.ts';
import { listFiles } from '../../core/system/ripgrep.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { headline } from '../../protocol/format.ts';
import type { CallOf, Suggestion } from '../../protocol/views.ts';
import { editorRipgrep } from '../setup/ripgrep.ts';
import { slashCommands } from './slash-commands.ts';

const MAX_SUGGESTIONS = 50;
const LISTING_KEPT_MS = 10_000;

export async function suggest(workspace: Workspace, { source, query }: CallOf<'suggest'>): Promise<Suggestion[]> {
  if (source === 'commands') {
    return best(slashCommands(workspace), query.replaceAll(':', '/'), ({ name }) => name.replaceAll(':', '/')).map(
      ({ name, description, hint, reason }) => ({
        kind: 'command',
        label: `/${name}`,
        hint: hint && headline(hint, 200),
        detail: headline(reason ? vscode.l10n.t('Broken. {0}', reason) : description, 200),
        insert: `/${name}`,
      }),
    );
  }
  if (source === 'agents') {
    return best(activeAgents(readConfig(workspace)), query, ({ name }) => name).map(({ name, description }) => ({
      kind: 'agent',
      label: name,
      detail: headline(description, 200),
      insert: /\s/.test(name) ? `@"${name} (agent)"` : `@${name}`,
    }));
  }
  const isVisible = visibility(readConfig(workspace));
  return best(await projectFiles(workspace), query, (path) => path)
    .filter((path) => isVisible(path))
    .map((path) => ({
      kind: 'file',
      label: posix.basename(path),
      detail: path.slice(0, Math.max(0, path.lastIndexOf('/'))),
      insert: /\s|[.,;:!?)]$/.test(path) ? `@"${path}"` : `@${path}`,
    }));
}

/** Names that begin with the query come first, then names that hold it, then paths that hold it. */
function best<Item>(items: readonly Item[], query: string, pathOf: (item: Item) => string): Item[] {
  const wanted = query.toLowerCase();
  const ranks: [Item[], Item[], Item[]] = [[], [], []];
  for (const item of items) {
    const path = pathOf(item).toLowerCase();
    if (!path.includes(wanted)) continue;
    const place = path.slice(path.lastIndexOf('/') + 1).indexOf(wanted);
    ranks[place === 0 ? 0 : place > 0 ? 1 : 2].push(item);
  }
  return ranks.flat().slice(0, MAX_SUGGESTIONS);
}

let listing: { readonly at: number; readonly files: Promise<string[]> } | undefined;

/** The files that git does not ignore, shortest path first. */
export function projectFiles(workspace: Workspace): Promise<string[]> {
  if (!listing || Date.now() - listing.at > LISTING_KEPT_MS) {
    const listed = listFiles({ workspace, host: { ripgrep: editorRipgrep } }, workspace.root);
    const files = listed.then((found) => found.files.sort((a, b) => a.length - b.length));
    listing = { at: Date.now(), files };
  }
  return listing.files;
}
