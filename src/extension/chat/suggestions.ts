// What `@` and `/` complete to.
import { execFile } from 'node:child_process';
import { posix } from 'node:path';
import { activeAgents } from '../../core/definitions/discover.ts';
import { visibility } from '../../core/permissions/visibility.ts';
import type { Workspace } from '../../core/workspace.ts';
import { headline } from '../../protocol/format.ts';
import type { CallOf, Suggestion } from '../../protocol/views.ts';
import { editorRipgrep } from '../setup/ripgrep.ts';
import { slashCommands } from './slash-commands.ts';

const MAX_SUGGESTIONS = 50;
const LISTING_KEPT_MS = 10_000;

export async function suggest(workspace: Workspace, { source, query }: CallOf<'suggest'>): Promise<Suggestion[]> {
  if (source === 'commands') {
    return best(slashCommands(workspace), query, ({ name }) => name).map(({ name, description }) => ({
      kind: 'command',
      label: `/${name}`,
      detail: headline(description, 200),
      insert: `/${name}`,
    }));
  }
  if (source === 'agents') {
    return best(activeAgents(workspace), query, ({ name }) => name).map(({ name, description }) => ({
      kind: 'agent',
      label: name,
      detail: headline(description, 200),
      insert: /\s/.test(name) ? `@"${name} (agent)"` : `@${name}`,
    }));
  }
  const isVisible = visibility(workspace);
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
function projectFiles({ root: cwd, env }: Workspace): Promise<string[]> {
  if (!listing || Date.now() - listing.at > LISTING_KEPT_MS) {
    const args = ['--no-config', '--files', '--hidden', '--glob=!.git', '--path-separator=/', '--null'];
    // ripgrep also fails for an empty or partly unreadable folder, and what it listed is still good.
    const output = new Promise<string>((resolve) => {
      execFile(editorRipgrep(), args, { cwd, env, maxBuffer: 32 * 2 ** 20, timeout: 5000 }, (_, text) => resolve(text));
    });
    const files = output.then((text) =>
      text
        .split('\0')
        .slice(0, -1)
        .sort((a, b) => a.length - b.length),
    );
    listing = { at: Date.now(), files };
  }
  return listing.files;
}
