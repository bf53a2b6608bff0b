import * as vscode from 'vscode';
import type { Services } from '../services.ts';
import type { Changes } from './changes.ts';
import type { Row } from './target.ts';

export function registerView(services: Services, changes: Changes): void {
  const redraw = new vscode.EventEmitter<void>();
  let builtInsWanted = false;
  let shown: string | undefined;
  const currentRows = async (): Promise<Row[]> =>
    (await import('./rows.ts')).agentRows(await services.workspace(), builtInsWanted);

  const treeDataProvider: vscode.TreeDataProvider<Row> = {
    onDidChangeTreeData: redraw.event,
    getTreeItem: (row) => row,
    async getChildren(row) {
      if (row) return row.children;
      await changes.watch();
      const rows = await currentRows();
      shown = fingerprint(rows);
      return rows;
    },
    resolveTreeItem: async (_item, row) => (await import('./rows.ts')).withTooltip(await services.workspace(), row),
  };
  // A click that lands during a redraw loses its row, so the view is redrawn only when it would look different.
  const redrawIfChanged = async (): Promise<void> => {
    if (shown !== undefined && fingerprint(await currentRows()) !== shown) redraw.fire();
  };

  services.command('deputy.refreshAgents', (options?: { ifChanged?: boolean }) => {
    if (!options?.ifChanged) redraw.fire();
    changes.announce();
  });
  services.command('deputy.showBuiltInAgents', () => {
    builtInsWanted = true;
    redraw.fire();
  });
  services.context.subscriptions.push(
    redraw,
    vscode.window.createTreeView('deputy.agents', { treeDataProvider, showCollapseAll: true }),
    changes.event(() => redrawIfChanged().catch((error) => services.showError(error))),
  );
}

function fingerprint(rows: readonly Row[]): string {
  return JSON.stringify(rows, (key, value) => (key === 'agent' ? value?.hash : value));
}
