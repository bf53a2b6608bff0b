import * as vscode from 'vscode';
import { blobDir, readBlob } from '../../core/journal/index.ts';
import { shownPath } from '../../core/system/paths.ts';
import { checkoutAt, contentOf } from '../../core/worktrees/index.ts';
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
  const here = checkoutAt(await siteOf(services), workspace.root);
  const top = await here.run(['rev-parse', '--show-toplevel']);
  return contentOf(here.at(top), shownPath(top, uri.fsPath), blob);
}
