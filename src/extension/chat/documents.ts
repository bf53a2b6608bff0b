// What a page opens in an editor: a file that it names, an exact request, an exported transcript.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../core/system/errors.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import type { CallOf } from '../../protocol/views.ts';
import type { Services } from '../services.ts';
import { uriOf } from '../setup/documents.ts';

const REQUEST_SCHEME = 'deputy-request';

export async function openFile(
  workspace: Workspace,
  { path, line }: CallOf<'openFile'>,
  worktree?: string,
): Promise<void> {
  const places = [...(worktree ? [worktree] : []), ...workspace.folders].map((folder) => resolve(folder, path));
  const found = places.find((place) => existsSync(place));
  // Models often give a file's name without its folder.
  if (!found) return vscode.commands.executeCommand('workbench.action.quickOpen', line ? `${path}:${line}` : path);
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand('vscode.open', uriOf(found), { selection });
}

export function registerRequestDocuments(services: Services): void {
  services.context.subscriptions.push(
    vscode.workspace.registerTextDocumentContentProvider(REQUEST_SCHEME, {
      async provideTextDocumentContent(uri) {
        const [runId, index] = uri.query.split(' ');
        if (!runId) throw new UserError(vscode.l10n.t('This address names no request.'));
        return JSON.stringify(await (await services.engine()).request(runId, Number(index)), null, 2);
      },
    }),
  );
}

export async function openRequest(runId: string, index: number): Promise<void> {
  await vscode.window.showTextDocument(
    vscode.Uri.from({ scheme: REQUEST_SCHEME, path: '/request.json', query: `${runId} ${index}` }),
  );
}

export async function openMarkdown(content: string): Promise<void> {
  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'markdown', content }));
}
