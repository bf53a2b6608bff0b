import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { messageOf, UserError } from '../../core/system/errors.ts';
import type { Git } from '../../core/system/git.ts';

// The parts of the built-in git extension's API that Deputy uses.
interface GitExtension {
  readonly enabled: boolean;
  getAPI(version: 1): GitApi;
}

interface GitApi {
  readonly git: { readonly path: string };
  readonly state: 'uninitialized' | 'initialized';
  readonly repositories: readonly Repository[];
}

interface Repository {
  readonly rootUri: vscode.Uri;
  createWorktree(options: { path: string; commitish: string; branch: string }): Promise<string>;
  deleteWorktree(path: string): Promise<void>;
}

const START_UP_MS = 5000;

/** Worktrees by VS Code's git extension. Git itself steps in where that is off or has not opened the repository. */
export async function editorGit(): Promise<Git> {
  const extension = await vscode.extensions.getExtension<GitExtension>('vscode.git')?.activate();
  if (!extension?.enabled) return { path: 'git' };
  const api = extension.getAPI(1);
  return {
    path: api.git.path,
    async addWorktree(root, worktree) {
      const repository = await repositoryAt(api, root);
      const { path, branch, commit: commitish } = worktree;
      await repository?.createWorktree({ path, branch, commitish }).catch(explain);
      return repository !== undefined;
    },
    async removeWorktree(root, path) {
      const repository = await repositoryAt(api, root);
      await repository?.deleteWorktree(path).catch(explain);
      return repository !== undefined;
    },
  };
}

async function repositoryAt(api: GitApi, root: string): Promise<Repository | undefined> {
  const deadline = Date.now() + START_UP_MS;
  while (api.state !== 'initialized' && Date.now() < deadline) await sleep(50);
  const { fsPath } = vscode.Uri.file(root);
  return api.repositories.find(({ rootUri }) => rootUri.fsPath === fsPath);
}

/** The extension's errors all read "Failed to execute git", and keep the reason aside. */
function explain(error: unknown): never {
  const stderr = error instanceof Object && 'stderr' in error ? String(error.stderr).trim() : '';
  throw new UserError(`git worktree failed: ${stderr || messageOf(error)}`);
}
