import { existsSync, realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { projectFolders } from '../core/config/index.ts';
import { isInside } from '../core/system/paths.ts';
import type { Environment, Workspace } from '../core/system/workspace.ts';
import { locateWorkspace } from '../core/system/workspace.ts';

export interface Placed {
  /** As discovery spells it: a link to the project's folder is resolved. */
  readonly file: string;
  readonly workspace: Workspace;
  /** Whether it lies in a project other than the editor's, whose agents the editor cannot run. */
  readonly foreign: boolean;
}

/** Finds the project whose skills, scripts and other agents a file should be checked against. */
export function placeFile(file: string, editorFolders: readonly string[], env: Environment): Placed {
  const [root, ...others] = editorFolders.filter((folder) => existsSync(folder));
  const open = root
    ? locateWorkspace([root, ...others], env)
    : locateWorkspace([process.cwd()], env, { projectConfig: false });
  const project = /^(.+)[\\/]\.(?:claude|deputy)[\\/]/.exec(file)?.[1];
  const shared = [open.claudeHome, open.managedDir, join(open.deputyHome, 'workflows')].some((folder) =>
    isInside(folder, file),
  );
  if (project === undefined || shared || !existsSync(project)) return { file, workspace: open, foreign: false };

  const real = realpathSync.native(project);
  const foreign = !projectFolders(open).includes(real);
  return {
    file: join(real, relative(project, file)),
    workspace: foreign ? locateWorkspace([real], env) : open,
    foreign,
  };
}
