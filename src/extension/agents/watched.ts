import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { uriOf } from '../setup/documents.ts';

/** Only agents and skills are watched in depth: the rest of a `.claude` folder can be large and busy. */
export function watchedPatterns(workspace: Workspace): vscode.RelativePattern[] {
  const { claudeHome, home, managedDir } = workspace;
  const { sources, projectFolders: projects } = readConfig(workspace);
  const holders = [claudeHome, ...projects.map((folder) => join(folder, '.claude'))];
  return [
    ...sources.map(({ folder }) => nearest(join(folder, 'agents'), '**')),
    ...holders.map((folder) => nearest(join(folder, 'skills'), '**')),
    ...holders.map((folder) => nearest(folder, '{agents,skills,.claude.json,settings.json,settings.local.json}')),
    ...[home, ...projects].map((folder) => nearest(folder, '{.claude,.claude.json,.mcp.json}')),
    nearest(join(claudeHome, 'plugins'), 'installed_plugins.json'),
    ...(existsSync(managedDir) ? [nearest(managedDir, '*.json')] : []),
  ];
}

/** For a folder that is not there yet, this watches for the first missing part of its path. */
function nearest(folder: string, pattern: string): vscode.RelativePattern {
  if (existsSync(folder) || dirname(folder) === folder) return new vscode.RelativePattern(uriOf(folder), pattern);
  return nearest(dirname(folder), basename(folder));
}
