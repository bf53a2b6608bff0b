import * as vscode from 'vscode';
import { explainAgent, explanationMarkdown } from '../../core/authoring/explain.ts';
import { copyOfAgent } from '../../core/authoring/index.ts';
import { readConfig } from '../../core/config/index.ts';
import { UserError } from '../../core/system/errors.ts';
import type { Services } from '../services.ts';
import { uriOf } from '../setup/documents.ts';
import { inertMarkdown } from '../setup/inert-markdown.ts';
import { chosenDefault, defaultServer } from '../setup/providers.ts';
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

export async function pageText(services: Services, { authority: page, query: name }: vscode.Uri): Promise<string> {
  const workspace = await services.workspace();
  try {
    if (page === 'source') return copyOfAgent(await entryOf(workspace, { name }));
    const server = await defaultServer({ workspace, secrets: services.context.secrets }, chosenDefault());
    return explanationMarkdown(explainAgent(readConfig(workspace), name, server));
  } catch (error) {
    // The page follows the file, which may be broken for a while as it is edited.
    if (error instanceof UserError) return inertMarkdown(error.message);
    throw error;
  }
}
