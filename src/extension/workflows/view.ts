import * as vscode from 'vscode';
import { Changes } from '../agents/changes.ts';
import type { Services } from '../services.ts';
import type { Row } from './rows.ts';

export function registerView(services: Services): void {
  const changes = new Changes(services, () => import('./rows.ts'));
  const redraw = new vscode.EventEmitter<void>();
  let readyWanted = false;
  let shown: string | undefined;

  const currentRows = async (): Promise<Row[]> =>
    (await import('./rows.ts')).workflowRows(await services.workspace(), readyWanted);
  // A click that lands during a redraw loses its row, so the view is redrawn only when it would look different.
  const redrawIfChanged = async (): Promise<void> => {
    if (view.visible && JSON.stringify(await currentRows()) !== shown) redraw.fire();
  };

  const view: vscode.TreeView<Row> = vscode.window.createTreeView<Row>('deputy.workflows', {
    treeDataProvider: {
      onDidChangeTreeData: redraw.event,
      getTreeItem: (row) => row,
      async getChildren(row) {
        if (row) return row.children;
        await changes.watch();
        const rows = await currentRows();
        shown = JSON.stringify(rows);
        await vscode.commands.executeCommand('setContext', 'deputy.noWorkflows', rows.length === 0);
        return rows;
      },
    },
  });
  services.context.subscriptions.push(
    view,
    redraw,
    changes,
    view.onDidChangeVisibility(changes.announce),
    changes.event(() => redrawIfChanged().catch((error) => services.showError(error))),
  );
  services.command('deputy.refreshWorkflows', () => redraw.fire());
  services.command('deputy.showBuiltInWorkflows', () => {
    readyWanted = true;
    redraw.fire();
  });
}
