// Where agents and skills are kept.
import { type Dirent, readdirSync, realpathSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { ifPresent, messageOf } from '../errors.ts';
import { isRecord, readJsonFile, type SettingsFile } from '../settings/files.ts';
import { isInside, type Workspace } from '../workspace.ts';

export interface Plugin {
  readonly name: string;
  readonly folder: string;
}

/** The installed plugins that a settings file switches on, and that apply in this project. */
export function enabledPlugins(workspace: Workspace, settings: readonly SettingsFile[]): Plugin[] {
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
    return typeof folder === 'string' ? { name: id.replace(/@[^@]*$/, ''), folder } : [];
  });
}

export interface Found {
  readonly path: string;
  /** Why a folder could not be searched. */
  readonly fault?: string;
}

export function isMarkdown(path: string): boolean {
  return /\.md$/i.test(path);
}

const MAX_DEPTH = 16;

/** The wanted files in and below a folder, in the order of their names. Links are followed, each folder once. */
export function filesBelow(top: string, isWanted: (path: string) => boolean): Found[] {
  const seen = new Set<string>();
  const visit = (folder: string, depth: number): Found[] => {
    try {
      const items = ifPresent(() => readdirSync(folder, { withFileTypes: true }));
      if (!items || seen.size === seen.add(realpathSync.native(folder)).size) return [];
      if (depth > MAX_DEPTH) return [{ path: folder, fault: `It is more than ${MAX_DEPTH} folders deep.` }];
      return items
        .sort((a, b) => (a.name < b.name ? -1 : 1))
        .flatMap((item) => {
          const path = folder + sep + item.name;
          if (item.name === '.git' || item.name === 'node_modules') return [];
          if (isFolder(item, path)) return visit(path, depth + 1);
          return isWanted(path) ? { path } : [];
        });
    } catch (error) {
      return [{ path: folder, fault: `The folder cannot be read: ${messageOf(error)}` }];
    }
  };
  return visit(top, 0);
}

function isFolder(item: Dirent, path: string): boolean {
  try {
    return (item.isSymbolicLink() ? statSync(path) : item).isDirectory();
  } catch {
    // A link that leads nowhere is reported when it is read.
    return false;
  }
}
