import * as vscode from 'vscode';
import type { Services } from '../services.ts';
import { type RunArgument, runIdOf } from './argument.ts';
import type { RunList } from './list.ts';

export function register(services: Services): void {
  for (const name of ['stopRun', 'resumeRun', 'extendBudget', 'renameRun', 'deleteRun'] as const) {
    services.command(`deputy.${name}`, async (run: RunArgument) =>
      (await import('./actions.ts'))[name](await services.engine(), runIdOf(run)),
    );
  }

  const changed = new vscode.EventEmitter<undefined>();
  let loading: Promise<RunList> | undefined;
  const list = (): Promise<RunList> => {
    loading ??= import('./list.ts').then(({ openRunList }) => openRunList(services, view, changed));
    return loading;
  };
  const view: vscode.TreeView<string> = vscode.window.createTreeView<string>('deputy.runs', {
    showCollapseAll: true,
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: async (id) => (await list()).childrenOf(id),
      getParent: async (id) => (await list()).parentOf(id),
      getTreeItem: async (id) => (await list()).itemOf(id),
    },
  });
  services.context.subscriptions.push(view, changed);
  services.command('deputy.refreshRuns', async () => (await loading)?.reload());
  services.command('deputy.showMoreRuns', async () => (await list()).showMore());

  services.onEngine((engine) => {
    // Subscribed at once, so that no run starts unseen while the item's code loads.
    const item = import('./status-bar.ts').then(({ statusBarItem }) => statusBarItem(services, engine));
    engine.subscribe((update) => {
      if (update.type === 'event' || update.type === 'deleted') void item.then((show) => show(update));
      if (update.type !== 'prompts') return;
      // A badge of 0 is hidden, whereas removing the badge leaves the old number on show.
      const value = update.prompts.length;
      view.badge = { value, tooltip: vscode.l10n.t('{0} waiting for your answer', value) };
    });
  });
}
