import * as vscode from 'vscode';
import {
  CompletionRequest,
  DidChangeWatchedFilesNotification,
  LanguageClient,
  type Middleware,
} from 'vscode-languageclient/node';
import type { Services } from '../services.ts';
import type { Changes } from './changes.ts';

type Selector = { readonly scheme: string; readonly pattern: string }[];

export async function startClient(services: Services, selector: Selector, changes: Changes): Promise<void> {
  const { env } = await services.workspace();
  // The client adds this process's variables, so those that the workspace withholds, such as the key, are unset by name.
  const withheld = Object.fromEntries(
    Object.keys(process.env)
      .filter((name) => !(name in env))
      .map((name) => [name, undefined]),
  );
  const client = new LanguageClient(
    'deputy',
    'Deputy',
    { module: services.context.asAbsolutePath('dist/language-server.js'), options: { env: withheld } },
    {
      documentSelector: selector,
      outputChannel: services.log,
      initializationOptions: { commands: true },
      middleware: { provideCompletionItem: withoutRepeatedKeys() },
    },
  );
  await Promise.all([client.start(), changes.watch()]);
  const logError = (error: Error): void => services.log.error(error);
  const sendServer = async (): Promise<void> => {
    const { chosenDefault, defaultServer } = await import('../setup/providers.ts');
    const site = { workspace: await services.workspace(), secrets: services.context.secrets };
    const { api, url, region, aliases } = await defaultServer(site, chosenDefault());
    await client.sendNotification('deputy/defaultServer', { api, url, region, aliases });
  };
  sendServer().catch(logError);
  services.context.subscriptions.push(
    client,
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('deputy.model')) sendServer().catch(logError);
    }),
    // The server's own watchers reach neither the user's folder nor the plugins.
    changes.event(() =>
      client.sendNotification(DidChangeWatchedFilesNotification.type, { changes: [] }).catch(logError),
    ),
    vscode.workspace.onDidChangeTextDocument((event) => {
      if (vscode.languages.match(selector, event.document)) suggestAsYouType(client, event).catch(logError);
    }),
  );
}

/** In its own Agent language, VS Code suggests some of the keys too. Its list cannot be changed, so Deputy's gives way. */
function withoutRepeatedKeys(): Middleware['provideCompletionItem'] {
  /** Where the other providers are being asked, which asks this one again. */
  const asking = new Set<string>();
  const labelOf = ({ label }: vscode.CompletionItem): string => (typeof label === 'string' ? label : label.label);
  return async (document, position, context, token, next) => {
    const place = `${document.fileName} ${document.offsetAt(position)}`;
    if (asking.has(place)) return [];
    const own = await next(document, position, context, token);
    if (!isAgentKey(document, position) || !Array.isArray(own) || own.length === 0) return own;
    asking.add(place);
    try {
      const command = 'vscode.executeCompletionItemProvider';
      const { items } = await vscode.commands.executeCommand<vscode.CompletionList>(command, document.uri, position);
      const keys = items.filter(({ kind }) => kind === vscode.CompletionItemKind.Property).map(labelOf);
      return own.filter((item) => !keys.includes(labelOf(item)));
    } finally {
      asking.delete(place);
    }
  };
}

function isAgentKey(document: vscode.TextDocument, { line, character }: vscode.Position): boolean {
  return document.languageId === 'chatagent' && /^\w*$/.test(document.lineAt(line).text.slice(0, character));
}

/** VS Code suggests no values by itself, and nothing at all in a file in a subfolder, which it takes for plain Markdown. */
async function suggestAsYouType(client: LanguageClient, event: vscode.TextDocumentChangeEvent): Promise<void> {
  const { document, contentChanges, reason } = event;
  const [change] = contentChanges;
  if (!['markdown', 'chatagent'].includes(document.languageId) || reason || !change) return;
  if (!/^\p{L}$/u.test(change.text) || isAgentKey(document, change.range.start)) return;
  const { line, character } = change.range.start;
  if (/[\p{L}\d_-]/u.test(document.lineAt(line).text.charAt(character - 1))) return;

  const position = { line, character: character + 1 };
  const items = await client.sendRequest(CompletionRequest.type, {
    textDocument: { uri: String(document.uri) },
    position,
  });
  const editor = vscode.window.activeTextEditor;
  const stillThere = editor?.document === document && editor.selection.active.line === line;
  if (stillThere && Array.isArray(items) && items.length > 0) {
    await vscode.commands.executeCommand('editor.action.triggerSuggest', { auto: true });
  }
}
