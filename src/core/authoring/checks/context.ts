import { existsSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { agentOrigin } from '../../config/agents/load.ts';
import type { Origin } from '../../config/agents/read/entries.ts';
import type { Config } from '../../config/config.ts';
import { readConfig, withSource } from '../../config/config.ts';
import { pluginAt } from '../../config/plugins.ts';
import { placesOf, pluginSource, type Source, subfoldersOf } from '../../config/sources.ts';

export interface CheckContext {
  readonly origin: Origin;
  readonly config: Config;
}

/** Where a file stands: in which source and subfolders, and in which configuration. */
export interface Placement {
  readonly config: Config;
  readonly source: Source;
  readonly subfolders: readonly string[];
}

type Part = Parameters<typeof placesOf>[1];

/** The folder named `agents` that a file is in or below. */
export function agentsFolderOf(file: string): string | undefined {
  return partFolderOf(file, 'agents');
}

function partFolderOf(file: string, part: Part): string | undefined {
  const mark = [`${sep}.claude${sep}${part}${sep}`, `${sep}${part}${sep}`].find((each) => file.includes(each));
  return mark && file.slice(0, file.lastIndexOf(mark) + mark.length - 1);
}

/** Tells for any agent file what it is checked against. */
export function checkContexts(own: Config): (file: string) => CheckContext {
  const placementOf = placements(own, 'agents');
  return (file) => {
    const { config, source, subfolders } = placementOf(file);
    return { origin: agentOrigin(source, file, subfolders), config };
  };
}

/** Places any file of one kind, also one of another project or of a plugin that is being written. */
export function placements(own: Config, part: Part): (file: string) => Placement {
  const foreign = new Map<string, Config>();
  const loose: Placement = { config: own, source: { kind: 'project', folder: '', settings: [] }, subfolders: [] };
  return (file) => {
    const known = placementIn(own, part, file);
    const folder = partFolderOf(file, part);
    if (known || folder === undefined) return known ?? loose;
    const config = foreign.get(folder) ?? configAround(own, dirname(folder));
    foreign.set(folder, config);
    return placementIn(config, part, file) ?? { ...loose, config };
  };
}

/** Undefined when the configuration does not load the file. */
export function placementIn(config: Config, part: Part, file: string): Placement | undefined {
  for (const source of config.sources) {
    const place = placesOf(source, part).find((each) => file === each || file.startsWith(each + sep));
    if (place) return { config, source, subfolders: subfoldersOf(place, file) };
  }
  return undefined;
}

/** Whether a folder is one that holds agents, commands and skills: a `.claude` folder, or a plugin. */
export function isPartHolder(folder: string): boolean {
  return basename(folder) === '.claude' || existsSync(join(folder, '.claude-plugin'));
}

/** The configuration for the parts in a folder that the workspace does not load. */
function configAround(own: Config, holder: string): Config {
  if (basename(holder) === '.claude') {
    const root = dirname(holder);
    return readConfig({ ...own.workspace, root, folders: [root] });
  }
  const source: Source = isPartHolder(holder)
    ? pluginSource(pluginAt(own.workspace, holder))
    : { kind: 'project', folder: holder, settings: [] };
  return withSource({ ...own, sources: own.sources.filter(({ kind }) => kind !== 'project') }, source);
}
