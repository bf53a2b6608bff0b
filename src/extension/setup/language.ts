// Answers a run's questions about code through whatever language extensions the user has.
import * as vscode from 'vscode';
import type { CodeFact, CodeQuestion, LanguageServices } from '../../core/engine.ts';
import { pathOf, uriOf } from './documents.ts';

/** A service that finds nothing says nothing, so every wait for it has a limit. */
const AFTER_CHANGE_MS = 1500;
const AFTER_OPENING_MS = 5000;
/** Services report syntax and types one after the other. */
const QUIET_MS = 400;

type AnySymbol = vscode.SymbolInformation & Partial<vscode.DocumentSymbol>;

export const editorLanguage: LanguageServices = {
  ask: async (question) => (await ask(question)).filter((fact) => fact !== undefined),
  errors: (path) => diagnosticsOf(uriOf(path), vscode.DiagnosticSeverity.Error),
  async checked(path) {
    const uri = uriOf(path);
    const isProse = /\.(md|txt)$/i.test(path);
    // Most services check only the files that have a tab.
    if (!isProse && tabsOf(uri).length > 0) await nextDiagnostics(uri, AFTER_CHANGE_MS);
  },
};

async function ask({ operation, path, line, character, query }: CodeQuestion): Promise<(CodeFact | undefined)[]> {
  const { uri } = await vscode.workspace.openTextDocument(uriOf(path));
  const position = new vscode.Position(line - 1, character - 1);
  const locations = async (command: string): Promise<(CodeFact | undefined)[]> =>
    (await provided<vscode.Location | vscode.LocationLink>(command, uri, position)).map((place) =>
      'uri' in place
        ? factAt(place.uri, place.range)
        : factAt(place.targetUri, place.targetSelectionRange ?? place.targetRange),
    );
  switch (operation) {
    case 'goToDefinition':
      return locations('executeDefinitionProvider');
    case 'goToImplementation':
      return locations('executeImplementationProvider');
    case 'findReferences':
      return locations('executeReferenceProvider');
    case 'hover':
      return (await provided<vscode.Hover>('executeHoverProvider', uri, position)).map(({ contents }) => {
        const text = contents.map((part) => (typeof part === 'string' ? part : part.value)).join('\n');
        return factAt(uri, new vscode.Range(position, position), text.trim());
      });
    case 'documentSymbol':
      return (await provided<AnySymbol>('executeDocumentSymbolProvider', uri)).flatMap((symbol) =>
        outline(uri, symbol),
      );
    case 'workspaceSymbol':
      return (await provided<AnySymbol>('executeWorkspaceSymbolProvider', query)).flatMap((symbol) =>
        outline(symbol.location.uri, symbol),
      );
    case 'incomingCalls':
    case 'outgoingCalls': {
      const [item] = await provided<vscode.CallHierarchyItem>('prepareCallHierarchy', uri, position);
      const command = operation === 'incomingCalls' ? 'provideIncomingCalls' : 'provideOutgoingCalls';
      const calls = item
        ? await provided<vscode.CallHierarchyIncomingCall | vscode.CallHierarchyOutgoingCall>(command, item)
        : [];
      return calls
        .map((call) => ('from' in call ? call.from : call.to))
        .map((other) => factAt(other.uri, other.selectionRange, other.name));
    }
    case 'diagnostics':
      return checkInTab(uri);
  }
}

async function provided<Item>(command: string, ...args: unknown[]): Promise<Item[]> {
  return (await vscode.commands.executeCommand<Item[] | undefined>(`vscode.${command}`, ...args)) ?? [];
}

function outline(uri: vscode.Uri, symbol: Partial<AnySymbol>, holder = ''): (CodeFact | undefined)[] {
  const { kind = vscode.SymbolKind.Variable, name, children = [], location, selectionRange = location?.range } = symbol;
  const own = selectionRange && factAt(uri, selectionRange, `${vscode.SymbolKind[kind]} ${holder}${name}`);
  return [own, ...children.flatMap((child) => outline(uri, child, `${holder}${name}.`))];
}

/** A file that has no tab gets one in the background while it is checked. */
async function checkInTab(uri: vscode.Uri): Promise<CodeFact[]> {
  if (tabsOf(uri).length > 0) return diagnosticsOf(uri, vscode.DiagnosticSeverity.Warning);
  const checked = nextDiagnostics(uri, AFTER_OPENING_MS);
  await vscode.commands.executeCommand('vscode.open', uri, { background: true, preserveFocus: true, preview: false });
  await checked;
  const found = diagnosticsOf(uri, vscode.DiagnosticSeverity.Warning);
  await vscode.window.tabGroups.close(
    tabsOf(uri).filter(({ isDirty }) => !isDirty),
    true,
  );
  return found;
}

function diagnosticsOf(uri: vscode.Uri, mildest: vscode.DiagnosticSeverity): CodeFact[] {
  return vscode.languages
    .getDiagnostics(uri)
    .filter(({ severity }) => severity <= mildest)
    .flatMap(
      ({ range, severity, message }) => factAt(uri, range, `${vscode.DiagnosticSeverity[severity]}: ${message}`) ?? [],
    );
}

function nextDiagnostics(uri: vscode.Uri, limitMs: number): Promise<void> {
  return new Promise((resolve) => {
    let quiet: NodeJS.Timeout | undefined;
    const finish = (): void => {
      for (const timer of [limit, quiet]) clearTimeout(timer);
      listener.dispose();
      resolve();
    };
    const limit = setTimeout(finish, limitMs);
    const listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      if (!uris.some((each) => each.toString() === uri.toString())) return;
      clearTimeout(quiet);
      quiet = setTimeout(finish, QUIET_MS);
    });
  });
}

function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
}

/** Undefined for what is in no file, such as a class inside an archive. */
function factAt(uri: vscode.Uri, { start }: vscode.Range, text?: string): CodeFact | undefined {
  return uri.scheme === 'file'
    ? { path: pathOf(uri), line: start.line + 1, character: start.character + 1, text }
    : undefined;
}
