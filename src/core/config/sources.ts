// Where configuration comes from: the administrator, the project, the user and plugins.

import { existsSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import type { Found } from '../system/files.ts';
import { filesBelow, isMarkdown } from '../system/files.ts';
import type { JsonFile } from '../system/json.ts';
import { readJsonFile } from '../system/json.ts';
import type { Workspace } from '../system/workspace.ts';
import { findPlugins, type PartFile, type Plugin, partFiles, partPaths } from './plugins.ts';

export interface SettingsFile extends JsonFile {
  readonly scope: 'managed' | 'local' | 'project' | 'user' | 'plugin';
  /** The folder that its `/path` rules start from. */
  readonly base: string;
  /** The plugin whose hooks it holds. */
  readonly plugin?: Plugin;
}

/** Each open folder and those above it, up to the root of its repository, nearest first. */
export function projectFolders(workspace: Workspace): string[] {
  const { configFolders, projectConfig } = workspace.overrides;
  if (configFolders || !projectConfig) return [...(configFolders ?? [])];
  const folders = workspace.folders.flatMap((start) => {
    const way = [start];
    for (let folder = start; !existsSync(join(folder, '.git')); way.push(folder)) {
      if (dirname(folder) === folder) return [start];
      folder = dirname(folder);
    }
    return way;
  });
  return [...new Set(folders)].filter((folder) => join(folder, '.claude') !== workspace.claudeHome);
}

/** A folder that can hold agents, commands and skills, with the settings files that belong to it. */
export interface Source {
  readonly kind: 'managed' | 'project' | 'user' | 'plugin';
  readonly plugin?: Plugin;
  readonly folder: string;
  /** Those that exist, the strongest first. */
  readonly settings: readonly SettingsFile[];
}

/** Every source, the strongest first, and a sentence for each plugin that should be among them and is not. */
export function findSources(
  workspace: Workspace,
  projects: readonly string[],
): { sources: Source[]; missingPlugins: readonly string[] } {
  const { root, managedDir, claudeHome } = workspace;
  const read = (scope: SettingsFile['scope'], base: string, path: string): SettingsFile[] => {
    const file = readJsonFile(path);
    return file ? [{ ...file, scope, base }] : [];
  };
  const inProject = (project: string): Source => {
    const folder = join(project, '.claude');
    // The rules in a copy of the configuration are about the project's own files.
    const copy = workspace.overrides.configFolders?.[0];
    const base = copy ? join(root, relative(copy, project)) : project;
    const local = read('local', base, join(folder, 'settings.local.json'));
    return { kind: 'project', folder, settings: [...local, ...read('project', base, join(folder, 'settings.json'))] };
  };
  const sources: Source[] = [
    {
      kind: 'managed',
      folder: join(managedDir, '.claude'),
      settings: read('managed', root, join(managedDir, 'managed-settings.json')),
    },
    ...projects.map(inProject),
    { kind: 'user', folder: claudeHome, settings: read('user', root, join(claudeHome, 'settings.json')) },
  ];
  const settings = sources.flatMap((source) => source.settings);
  const { plugins, missing } = findPlugins(workspace, projects, settings);
  return { sources: [...sources, ...plugins.map(pluginSource)], missingPlugins: missing };
}

const hookSettings = new WeakMap<PartFile['value'], JsonFile['data']>();

/** A plugin's hooks are read as settings that hold nothing else, so that one which cannot be read stops every run. */
export function pluginSource(plugin: Plugin): Source {
  const settings = partFiles(plugin, 'hooks').map(({ file, value }): SettingsFile => {
    const { description: _description, ...events } = value;
    const data = hookSettings.get(value) ?? { hooks: value.hooks ?? events };
    hookSettings.set(value, data);
    return { ...file, data, scope: 'plugin', base: plugin.root, plugin };
  });
  return { kind: 'plugin', plugin, folder: plugin.root, settings };
}

/** Where a source keeps one kind of part: folders, and for a plugin also single files. */
export function placesOf({ folder, plugin }: Source, part: 'agents' | 'commands' | 'skills'): string[] {
  return plugin ? partPaths(plugin, part) : [join(folder, part)];
}

/** A source's agent or command files, each with the subfolders that it is in. */
export function markdownFiles(source: Source, part: 'agents' | 'commands'): (Found & { subfolders: string[] })[] {
  const files = placesOf(source, part).flatMap((place) =>
    isMarkdown(place)
      ? { path: place, subfolders: [] }
      : filesBelow(place, isMarkdown).map((found) => ({ ...found, subfolders: subfoldersOf(place, found.path) })),
  );
  return [...new Map(files.map((file) => [file.path, file])).values()];
}

export function subfoldersOf(place: string, file: string): string[] {
  return relative(place, file).split(sep).slice(0, -1);
}
