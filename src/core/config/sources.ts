// Where configuration comes from: the administrator, the project, the user and plugins.

import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { JsonFile } from '../system/json.ts';
import { readJsonFile } from '../system/json.ts';
import { isInside } from '../system/paths.ts';
import { isRecord } from '../system/values.ts';
import type { Workspace } from '../system/workspace.ts';

export interface SettingsFile extends JsonFile {
  readonly scope: 'managed' | 'local' | 'project' | 'user';
  /** The folder that its `/path` rules start from. */
  readonly base: string;
}

/** Each open folder and those above it, up to the root of its repository, nearest first. */
export function projectFolders(workspace: Workspace): string[] {
  if (!workspace.overrides.projectConfig) return [];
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

/** A folder that can hold `agents` and `skills`, with the settings files that belong to it. */
export interface Source {
  readonly kind: 'managed' | 'project' | 'user' | 'plugin';
  readonly plugin?: string;
  readonly folder: string;
  /** Those that exist, the strongest first. */
  readonly settings: readonly SettingsFile[];
}

/** Every source, the strongest first. */
export function findSources(workspace: Workspace, projects: readonly string[]): Source[] {
  const { root, managedDir, claudeHome } = workspace;
  const read = (scope: SettingsFile['scope'], base: string, path: string): SettingsFile[] => {
    const file = readJsonFile(path);
    return file ? [{ ...file, scope, base }] : [];
  };
  const inProject = (base: string): Source => {
    const folder = join(base, '.claude');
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
  return [
    ...sources,
    ...enabledPlugins(
      workspace,
      sources.flatMap(({ settings }) => settings),
    ),
  ];
}

/** The installed plugins that a settings file switches on, and that apply in this project. */
function enabledPlugins(workspace: Workspace, settings: readonly SettingsFile[]): Source[] {
  const installed = readJsonFile(join(workspace.claudeHome, 'plugins', 'installed_plugins.json'))?.data.plugins;
  const switches = settings.map(({ data }) => data.enabledPlugins).filter(isRecord);
  return Object.entries(isRecord(installed) ? installed : {}).flatMap(([id, installs]) => {
    if (switches.find((each) => id in each)?.[id] !== true) return [];
    const all = [installs].flat().filter(isRecord);
    const forProject = all.find(
      ({ projectPath }) =>
        typeof projectPath === 'string' && workspace.folders.some((open) => isInside(projectPath, open)),
    );
    const folder = (forProject ?? all.find(({ projectPath }) => !projectPath))?.installPath;
    return typeof folder === 'string'
      ? { kind: 'plugin', plugin: id.replace(/@[^@]*$/, ''), folder, settings: [] }
      : [];
  });
}
