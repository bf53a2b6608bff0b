import { join } from 'node:path';
import type * as vscode from 'vscode';
import type { Entry } from '../../core/worktrees/index.ts';
import { ABSENT } from '../../core/worktrees/index.ts';
import { contentUri } from './uris.ts';

/** One side of a change, shown as a file below a folder. A side on which the file is absent has none. */
export function entryUri(folder: string, { path, mode, oid }: Entry): vscode.Uri | undefined {
  return mode === ABSENT ? undefined : contentUri(join(folder, path), oid);
}
