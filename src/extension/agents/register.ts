import * as vscode from 'vscode';
import { KINDS } from '../../language-server/kinds.ts';
import type { Services } from '../services.ts';
import { Changes } from './changes.ts';
import { PAGE_SCHEME } from './page-uri.ts';
import type { Target } from './target.ts';
import type { Row } from './tree.ts';

type Action = (services: Services, target?: Target) => unknown;

const ACTIONS: Record<string, () => Promise<Action>> = {
  'deputy.newAgent': async () => (await import('./new-agent.ts')).newAgent,
  'deputy.runAgent': async () => (await import('./run.ts')).runAgent,
  'deputy.chatAsAgent': async () => (await import('./run.ts')).chatAsAgent,
  'deputy.openAgent': async () => (await import('./pages.ts')).openAgent,
  'deputy.explainAgent': async () => (await import('./pages.ts')).showExplanation,
};

const FILE_ACTIONS = [
  'duplicateAgent',
  'copyAgentToProject',
  'copyAgentToUser',
  'convertAgent',
  'deleteAgent',
] as const;

export function register(services: Services): void {
  const changes = new Changes(services);
  const pagesChanged = new vscode.EventEmitter<vscode.Uri>();
  let builtInsWanted = false;

  for (const [id, load] of Object.entries(ACTIONS)) {
    services.command(id, async (target?: Target) => (await load())(services, target));
  }
  for (const name of FILE_ACTIONS) {
    services.command(`deputy.${name}`, async (target?: Target) => (await import('./files.ts'))[name](services, target));
  }
  services.command('deputy.refreshAgents', changes.announce);
  services.command('deputy.showBuiltInAgents', () => {
    builtInsWanted = true;
    changes.announce();
  });

  const rows: vscode.TreeDataProvider<Row> = {
    onDidChangeTreeData: changes.event,
    getTreeItem: (row) => row,
    async getChildren(row) {
      if (row) return row.children;
      await changes.watch();
      return (await import('./tree.ts')).agentRows(await services.workspace(), builtInsWanted);
    },
    resolveTreeItem: async (_item, row) => (await import('./tree.ts')).withTooltip(await services.workspace(), row),
  };
  const pages: vscode.TextDocumentContentProvider = {
    onDidChange: pagesChanged.event,
    async provideTextDocumentContent(uri) {
      await changes.watch();
      return (await import('./pages.ts')).pageText(await services.workspace(), uri);
    },
  };
  services.context.subscriptions.push(
    changes,
    pagesChanged,
    vscode.window.createTreeView('deputy.agents', { treeDataProvider: rows, showCollapseAll: true }),
    vscode.workspace.registerTextDocumentContentProvider(PAGE_SCHEME, pages),
    changes.event(() => {
      for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === PAGE_SCHEME) pagesChanged.fire(uri);
    }),
  );
  startServerWhenNeeded(services, changes);
}

function startServerWhenNeeded(services: Services, changes: Changes): void {
  const selector = KINDS.map(({ pattern }) => ({ scheme: 'file', pattern }));
  const consider = (): void => {
    if (!vscode.workspace.textDocuments.some((document) => vscode.languages.match(selector, document))) return;
    waiting.dispose();
    import('./client.ts')
      .then(({ startClient }) => startClient(services, selector, changes))
      .catch((error) => services.showError(error));
  };
  const waiting = vscode.workspace.onDidOpenTextDocument(consider, undefined, services.context.subscriptions);
  consider();
}
