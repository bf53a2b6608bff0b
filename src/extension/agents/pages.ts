import * as vscode from 'vscode';
import { copyOfAgent, explainAgent, explanationMarkdown } from '../../core/authoring/index.ts';
import { readConfig } from '../../core/config/index.ts';
import { UserError } from '../../core/system/errors.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import type { Services } from '../services.ts';
import { uriOf } from '../setup/documents.ts';
import { inertMarkdown } from '../setup/inert-markdown.ts';
import { pageUri } from './page-uri.ts';
import { entryOf, type Target } from './target.ts';

export async function openAgent(services: Services, target?: Target): Promise<void> {
  const { name, file, offset = 0, inSettings } = await entryOf(await services.workspace(), target, () => true);
  const document = await vscode.workspace.openTextDocument(file ? uriOf(file) : pageUri('source', name));
  const position = document.positionAt(offset);
  await vscode.window.showTextDocument(document, { selection: inSettings && new vscode.Range(position, position) });
}

export async function showExplanation(services: Services, target?: Target): Promise<void> {
  const { name } = await entryOf(await services.workspace(), target);
  await vscode.commands.executeCommand('markdown.showPreviewToSide', pageUri('explanation', name));
}

export async function pageText(workspace: Workspace, { authority: page, query: name }: vscode.Uri): Promise<string> {
  try {
    if (page === 'source') return copyOfAgent(await entryOf(workspace, { name }));
    return explanationMarkdown(await explainAgent(readConfig(workspace), name));
  } catch (error) {
    // The page follows the file, which may be broken for a while as it is edited.
    if (error instanceof UserError) return inertMarkdown(error.message);
    throw error;
  }
}
