import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { locateWorkspace, type Workspace } from '../../core/system/workspace.ts';

/** The window's workspace. The same object follows folders as they are added and removed. */
export function windowWorkspace(context: vscode.ExtensionContext): Workspace {
  const workspace = locate(context);
  // The root stays as it is: VS Code restarts its extensions when the first folder changes.
  const follow = ({ folders }: Workspace): unknown =>
    Object.assign(workspace, { folders, trustedFolders: vscode.workspace.isTrusted ? folders : [] });
  follow(workspace);
  context.subscriptions.push(
    vscode.workspace.onDidChangeWorkspaceFolders(() => follow(locate(context))),
    vscode.workspace.onDidGrantWorkspaceTrust(() => follow(workspace)),
  );
  return workspace;
}

function locate(context: vscode.ExtensionContext): Workspace {
  const [root, ...others] = (vscode.workspace.workspaceFolders ?? [])
    .filter(({ uri }) => uri.scheme === 'file' && existsSync(uri.fsPath))
    .map(({ uri }) => uri.fsPath);
  if (root !== undefined) return locateWorkspace([root, ...others], process.env);

  // With no folder open, agents get an empty one, cut off from any settings or repository in the home folder above it.
  const empty = join(context.globalStorageUri.fsPath, 'no-folder');
  mkdirSync(empty, { recursive: true });
  const env = { ...process.env, GIT_CEILING_DIRECTORIES: dirname(empty) };
  return locateWorkspace([empty], env, { projectConfig: false });
}
