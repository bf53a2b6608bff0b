import { existsSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import type { Workspace } from '../../workspace.ts';
import { builtInDefinitions } from '../built-in/index.ts';
import { agentPlaces, loadAgentFile } from '../load.ts';
import { filesBelow, isMarkdown } from '../places.ts';
import type { Origin } from '../read/entries.ts';
import { type Surroundings, surroundingsOf } from './surroundings.ts';

export interface Whereabouts {
  readonly origin: Origin;
  readonly around: Surroundings;
}

/** The folder named `agents` that a file is in or below. */
export function agentsFolderOf(file: string): string | undefined {
  const mark = [`${sep}.claude${sep}agents${sep}`, `${sep}agents${sep}`].find((each) => file.includes(each));
  return mark && file.slice(0, file.lastIndexOf(mark) + mark.length - 1);
}

/** Tells for any agent file, also one of another project or of a plugin being written, what it is checked against. */
export function locator(workspace: Workspace): (file: string) => Whereabouts {
  const places = agentPlaces(workspace);
  const own = surroundingsOf(workspace);
  const foreign = new Map<string, Whereabouts>();
  const elsewhere = (folder: string | undefined): Whereabouts => {
    if (folder === undefined) return { origin: { source: 'project' }, around: own };
    const holder = dirname(folder);
    if (basename(holder) === '.claude') {
      const root = dirname(holder);
      return { origin: { source: 'project' }, around: surroundingsOf({ ...workspace, root, folders: [root] }) };
    }
    const isPlugin = existsSync(join(holder, '.claude-plugin'));
    const origin: Origin = isPlugin ? { source: 'plugin', plugin: basename(holder) } : { source: 'project' };
    const siblings = (): ReturnType<typeof builtInDefinitions> => [
      ...filesBelow(folder, isMarkdown).map(({ path }) => loadAgentFile(path, origin)),
      ...builtInDefinitions(),
    ];
    return { origin, around: surroundingsOf(workspace, siblings, holder) };
  };
  return (file) => {
    const place = places.find(({ folder }) => file.startsWith(folder + sep));
    if (place) return { origin: { source: place.source, plugin: place.plugin, file }, around: own };
    const folder = agentsFolderOf(file);
    const found = foreign.get(folder ?? '') ?? elsewhere(folder);
    foreign.set(folder ?? '', found);
    return { origin: { ...found.origin, file }, around: found.around };
  };
}
