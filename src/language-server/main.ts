// The language server: a process of its own that speaks over standard input and output.

import picomatch from 'picomatch';
import {
  CodeActionKind,
  CodeLensRefreshRequest,
  createConnection,
  DidChangeWatchedFilesNotification,
  type InitializeParams,
  type ServerCapabilities,
  TextDocumentSyncKind,
  TextDocuments,
  WatchKind,
} from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { URI } from 'vscode-uri';
import { readConfig } from '../core/config/index.ts';
import { endpointFromEnvironment, type Server } from '../core/model/index.ts';
import { attempt, messageOf } from '../core/system/errors.ts';
import { type Abilities, type Kind, rangeOf, type Source } from './kind.ts';
import { KINDS } from './kinds.ts';
import { allFixes, diagnostics, FIX_ALL, quickFixes } from './problems.ts';
import { type Placed, placeFile } from './projects.ts';

const TYPING_PAUSE_MS = 150;

const CAPABILITIES: ServerCapabilities = {
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
  completionProvider: { triggerCharacters: [' ', '(', '[', '|'] },
  hoverProvider: true,
  definitionProvider: true,
  codeLensProvider: {},
  codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix, FIX_ALL] },
  workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
};

const connection = createConnection(process.stdin, process.stdout);
const documents = new TextDocuments(TextDocument);
const pendingChecks = new Map<string, NodeJS.Timeout>();
let editor: InitializeParams['capabilities'] = {};
let abilities: Abilities = { snippets: false, commands: false };
let folderUris: string[] = [];
let server: Server = attempt(() => endpointFromEnvironment(process.env)) ?? {};

connection.onInitialize(({ capabilities, initializationOptions, workspaceFolders, rootUri }) => {
  editor = capabilities;
  abilities = {
    snippets: capabilities.textDocument?.completion?.completionItem?.snippetSupport === true,
    commands: initializationOptions?.commands === true,
  };
  folderUris = workspaceFolders?.map(({ uri }) => uri) ?? (rootUri ? [rootUri] : []);
  return { capabilities: CAPABILITIES, serverInfo: { name: 'deputy' } };
});

connection.onInitialized(() => {
  if (editor.workspace?.workspaceFolders) {
    connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
      folderUris = [
        ...folderUris.filter((uri) => !removed.some((gone) => gone.uri === uri)),
        ...added.map(({ uri }) => uri),
      ];
      checkAll();
    });
  }
  if (editor.workspace?.didChangeWatchedFiles?.dynamicRegistration) {
    // A hook's script can be anywhere, but all that matters is whether it exists.
    const scripts = { globPattern: '**/*', kind: WatchKind.Create | WatchKind.Delete };
    const watchers = [{ globPattern: '**/.claude/**' }, { globPattern: '**/.mcp.json' }, scripts];
    connection.client.register(DidChangeWatchedFilesNotification.type, { watchers }).catch(logError);
  }
});

documents.onDidChangeContent(({ document }) => checkSoon(document.uri));
documents.onDidClose(({ document }) => checkSoon(document.uri));
documents.onDidSave(checkAll);
connection.onDidChangeWatchedFiles(checkAll);
// VS Code's settings can name another default provider than the environment does.
connection.onNotification('deputy/defaultServer', (given: Server) => {
  server = given;
});

connection.onCompletion(({ textDocument, position }) =>
  serve(textDocument.uri, (kind, source) => kind.complete?.(source, source.document.offsetAt(position), abilities)),
);
connection.onHover(({ textDocument, position }) =>
  serve(textDocument.uri, (kind, source) => kind.hover?.(source, source.document.offsetAt(position))),
);
connection.onDefinition(({ textDocument, position }) =>
  serve(textDocument.uri, (kind, source) => kind.define?.(source, source.document.offsetAt(position))),
);
connection.onCodeAction(({ textDocument, range, context }) =>
  serve(textDocument.uri, (kind, source) =>
    context.only?.some((wanted) => FIX_ALL.startsWith(wanted))
      ? allFixes(kind, source)
      : quickFixes(kind, source, range),
  ),
);
connection.onCodeLens(({ textDocument }) =>
  serve(textDocument.uri, (kind, source) =>
    (abilities.commands && !source.foreign ? kind.lenses?.(source) : [])?.map(({ offset, command }) => ({
      range: rangeOf(source.document, { start: offset, end: offset }),
      command,
    })),
  ),
);

documents.listen(connection);
connection.listen();

/** Gives null for a document that is closed or of no known kind. */
async function serve<Result>(
  uri: string,
  answer: (kind: Kind, source: Source & Placed) => Result | undefined,
): Promise<Result | null> {
  const { scheme, path, fsPath } = URI.parse(uri);
  const matching = KINDS.filter(({ pattern }) => picomatch.isMatch(path, pattern, { dot: true }));
  const kinds = await Promise.all(matching.map((each) => each.load()));
  const document = documents.get(uri);
  if (scheme !== 'file' || kinds.length === 0 || !document) return null;
  const folders = folderUris.map((folder) => URI.parse(folder).fsPath);
  const placed = placeFile(fsPath, folders, process.env);
  const kind = kinds.find((each) => each.owns?.(readConfig(placed.workspace), placed.file) !== false);
  return (kind && answer(kind, { document, server, ...placed })) ?? null;
}

function checkSoon(uri: string): void {
  clearTimeout(pendingChecks.get(uri));
  pendingChecks.set(
    uri,
    setTimeout(() => void publish(uri).catch(logError), TYPING_PAUSE_MS),
  );
}

async function publish(uri: string): Promise<void> {
  pendingChecks.delete(uri);
  const found = await serve(uri, diagnostics);
  await connection.sendDiagnostics({ uri, version: documents.get(uri)?.version, diagnostics: found ?? [] });
}

/** A change on disk can fix or cause a problem in any open document. */
function checkAll(): void {
  for (const uri of documents.keys()) checkSoon(uri);
  if (editor.workspace?.codeLens?.refreshSupport) connection.sendRequest(CodeLensRefreshRequest.type).catch(logError);
}

function logError(error: unknown): void {
  connection.console.error(messageOf(error));
}
