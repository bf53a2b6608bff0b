import * as vscode from 'vscode';
import { blobDir, readBlob } from '../../core/journal/index.ts';
import { checkoutAt } from '../../core/worktrees/index.ts';
import type { Services } from '../services.ts';
import { siteOf } from './target.ts';

/** The bytes that a `contentUri` stands for. */
export async function readContent(services: Services, uri: vscode.Uri): Promise<Uint8Array> {
  const match = /^([0-9a-f]*):([\w-]*)$/.exec(uri.query);
  if (!match) throw vscode.FileSystemError.FileNotFound(uri);
  const [, blob, runId] = match;
  if (!blob) return new Uint8Array();
  const workspace = await services.workspace();
  if (runId) return readBlob(blobDir(workspace, runId), blob);
  return checkoutAt(await siteOf(services), workspace.root).bytes(['cat-file', 'blob', blob]);
}
