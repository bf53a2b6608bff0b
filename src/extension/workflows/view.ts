import * as vscode from 'vscode';
import type { Services } from '../services.ts';
import type { Row } from './rows.ts';

const SETTLE_MS = 100;

export function registerView(services: Services): void {
  const { subscriptions } = services.context;
  const redraw = new vscode.EventEmitter<void>();
  let readyWanted = false;
  let shown: string | undefined;
  let watching: Promise<void> | undefined;
  let timer: NodeJS.Timeout | undefined;

  const currentRows = async (): Promise<Row[]> =>
    (await import('./rows.ts')).workflowRows(await services.workspace(), readyWanted);
  // A click that lands during a redraw loses its row, so the view is redrawn only when it would look different.
  const redrawIfChanged = async (): Promise<void> => {
    if (view.visible && JSON.stringify(await currentRows()) !== shown) redraw.fire();
  };
  const lookSoon = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => void redrawIfChanged().catch((error) => services.showError(error)), SETTLE_MS);
  };
  const watch = async (): Promise<void> => {
    for (const pattern of (await import('./rows.ts')).watchedPatterns(await services.workspace())) {
      const watcher = vscode.workspace.createFileSystemWatcher(pattern);
      for (const on of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) on(lookSoon);
      subscriptions.push(watcher);
    }
    subscriptions.push(
      view.onDidChangeVisibility(lookSoon),
      vscode.workspace.onDidChangeWorkspaceFolders(lookSoon),
      // No watcher sees through a link, or into a folder that the user has excluded from watching.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && lookSoon()),
      vscode.workspace.onDidSaveTextDocument(({ fileName }) => /\.(ya?ml|md)$/i.test(fileName) && lookSoon()),
    );
  };

  const view: vscode.TreeView<Row> = vscode.window.createTreeView<Row>('deputy.workflows', {
    treeDataProvider: {
      onDidChangeTreeData: redraw.event,
      getTreeItem: (row) => row,
      async getChildren(row) {
        if (row) return row.children;
        watching ??= watch();
        await watching;
        const rows = await currentRows();
        shown = JSON.stringify(rows);
        await vscode.commands.executeCommand('setContext', 'deputy.noWorkflows', rows.length === 0);
        return rows;
      },
    },
  });
  subscriptions.push(view, redraw);
  services.command('deputy.refreshWorkflows', () => redraw.fire());
  services.command('deputy.showBuiltInWorkflows', () => {
    readyWanted = true;
    redraw.fire();
  });
}
