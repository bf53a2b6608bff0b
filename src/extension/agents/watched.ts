import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { placesOf, readConfig } from '../../core/config/index.ts';
import { isInside } from '../../core/system/paths.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { uriOf } from '../setup/documents.ts';

/** Only agents, commands and skills are watched in depth: the rest of a `.claude` folder can be large and busy. */
export function watchedPatterns(workspace: Workspace): vscode.RelativePattern[] {
  const { claudeHome, home, managedDir } = workspace;
  const { sources, projectFolders: projects } = readConfig(workspace);
  const holders = [claudeHome, ...projects.map((folder) => join(folder, '.claude'))];
  return [
    // An installed plugin changes only through the list of those installed.
    ...sources
      .filter(({ folder }) => !isInside(join(claudeHome, 'plugins'), folder))
      .flatMap((source) => (['agents', 'commands', 'skills'] as const).flatMap((part) => placesOf(source, part)))
      .map((place) => nearest(place, '**')),
    ...projects.map((folder) => nearest(join(folder, '.claude-plugin'), 'plugin.json')),
    ...holders.map((folder) =>
      nearest(folder, '{agents,commands,skills,.claude.json,settings.json,settings.local.json}'),
    ),
    ...[home, ...projects].map((folder) => nearest(folder, '{.claude,.claude.json,.mcp.json}')),
    nearest(join(claudeHome, 'plugins'), 'installed_plugins.json'),
    ...(existsSync(managedDir) ? [nearest(managedDir, '*.json')] : []),
  ];
}

/** For a folder that is not there yet, this watches for the first missing part of its path. */
export function nearest(folder: string, pattern: string): vscode.RelativePattern {
  if (existsSync(folder) || dirname(folder) === folder) return new vscode.RelativePattern(uriOf(folder), pattern);
  return nearest(dirname(folder), basename(folder));
}
