import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import * as lsp from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { URI } from 'vscode-uri';
import { type Project, REPOSITORY } from '../support/project.ts';

export const CURSOR = '▮';

interface Options {
  /** What Node runs. */
  readonly program?: readonly string[];
  readonly folders?: readonly string[];
  /** An editor with no snippets and none of Deputy's commands. */
  readonly plain?: boolean;
}

/** The built server in a process of its own, spoken to over stdio as an editor would. */
export async function startServer(project: Project, options: Options = {}) {
  const { program = [join(REPOSITORY, 'dist/language-server.js')], folders = [project.dir], plain } = options;
  const child = spawn(process.execPath, program, { cwd: project.scratch, env: project.env });
  const connection = lsp.createProtocolConnection(child.stdout, child.stdin);
  onTestFinished(() => {
    connection.dispose();
    child.kill();
  });
  const uriOf = (file: string) => URI.file(project.path(file)).toString();
  const published = new Map<string, lsp.PublishDiagnosticsParams>();
  const documents = new Map<string, TextDocument>();
  connection.onNotification(lsp.PublishDiagnosticsNotification.type, (news) => void published.set(news.uri, news));
  connection.onClose(() => connection.dispose());
  connection.listen();
  await connection.sendRequest(lsp.InitializeRequest.type, {
    processId: null,
    rootUri: null,
    workspaceFolders: folders.map((folder) => ({ name: folder, uri: uriOf(folder) })),
    capabilities: plain ? {} : { textDocument: { completion: { completionItem: { snippetSupport: true } } } },
    initializationOptions: plain ? undefined : { commands: true },
  });
  await connection.sendNotification(lsp.InitializedNotification.type, {});

  /** Opens a file or replaces its text, with the cursor at the mark. */
  async function show(file: string, marked = project.read(file)) {
    const uri = uriOf(file);
    const text = marked.replace(CURSOR, '');
    const version = (documents.get(uri)?.version ?? 0) + 1;
    const document = TextDocument.create(uri, 'markdown', version, text);
    documents.set(uri, document);
    const textDocument = { uri, version, languageId: 'markdown', text };
    await (version === 1
      ? connection.sendNotification(lsp.DidOpenTextDocumentNotification.type, { textDocument })
      : connection.sendNotification(lsp.DidChangeTextDocumentNotification.type, {
          textDocument: { uri, version },
          contentChanges: [{ text }],
        }));
    const at = { textDocument: { uri }, position: document.positionAt(marked.indexOf(CURSOR)) };
    const complete = async () =>
      ((await connection.sendRequest(lsp.CompletionRequest.type, at)) ?? []) as lsp.CompletionItem[];
    return {
      complete,
      labels: async () => (await complete()).map(({ label }) => label),
      accept: async (label: string) => {
        const item = (await complete()).find((each) => each.label === label);
        return TextDocument.applyEdits(document, [item?.textEdit as lsp.TextEdit]);
      },
      hover: async () => (await connection.sendRequest(lsp.HoverRequest.type, at))?.contents as lsp.MarkupContent,
      define: () => connection.sendRequest(lsp.DefinitionRequest.type, at) as Promise<lsp.Location | null>,
      lenses: async () => (await connection.sendRequest(lsp.CodeLensRequest.type, at)) ?? [],
      fixes: async (only?: string[]) => {
        const range = { start: at.position, end: at.position };
        const request = { ...at, range, context: { diagnostics: [], only } };
        const actions = (await connection.sendRequest(lsp.CodeActionRequest.type, request)) as lsp.CodeAction[];
        return actions.map((action) => ({
          ...action,
          result: TextDocument.applyEdits(document, action.edit?.changes?.[uri] ?? []),
        }));
      },
      /** The text under each error and warning, once there is news of this version. */
      flagged: () => {
        const news = published.get(uri);
        if (news?.version !== version) return undefined;
        return news.diagnostics.filter(({ severity = 1 }) => severity <= 2).map(({ range }) => document.getText(range));
      },
    };
  }

  return { child, connection, published, show, uriOf };
}
