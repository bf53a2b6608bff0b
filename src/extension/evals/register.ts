import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Target } from '../agents/target.ts';
import type { RunArgument } from '../runs/argument.ts';
import type { Services } from '../services.ts';
import type { Explorer } from './explorer.ts';
import { ATTEMPT_CONTEXT, DESCRIPTION_SCHEME, REPORT_SCHEME } from './names.ts';

export function register(services: Services): void {
  let loading: Promise<Explorer> | undefined;
  const explorer = (): Promise<Explorer> => {
    loading ??= import('./explorer.ts').then(
      async ({ Explorer }) => new Explorer(services, await services.workspace()),
    );
    return loading;
  };
  const refresh = (): void => void explorer().then((each) => each.refreshSoon(), services.showError);

  services.command('deputy.testAgent', async (target?: Target) => (await explorer()).runAgent(target, 'run'));
  services.command('deputy.compareAgent', async (target?: Target) => (await explorer()).runAgent(target, 'compare'));
  services.command('deputy.saveAsTest', async (run: RunArgument) =>
    (await import('./save.ts')).saveAsTest(services, await explorer(), run),
  );
  services.command('deputy.tryRouting', async () =>
    (await import('./routing.ts')).tryRouting(services, await explorer()),
  );
  services.command('deputy.improveDescription', async (target?: Target) =>
    (await import('./routing.ts')).improveDescription(services, await explorer(), target),
  );
  services.command('deputy.applyDescription', async (uri: vscode.Uri) =>
    (await import('./routing.ts')).applyDescription(services, uri),
  );
  services.command('deputy.openAttempt', ({ message }: { message: vscode.TestMessage }) =>
    vscode.commands.executeCommand('deputy.openTranscript', message.contextValue?.slice(ATTEMPT_CONTEXT.length)),
  );
  services.context.subscriptions.push(
    vscode.workspace.registerTextDocumentContentProvider(REPORT_SCHEME, {
      provideTextDocumentContent: async (uri) => (await import('./report-page.ts')).reportPageText(services, uri),
    }),
    vscode.workspace.registerTextDocumentContentProvider(DESCRIPTION_SCHEME, {
      provideTextDocumentContent: async (uri) => (await import('./routing.ts')).proposedText(services, uri),
    }),
  );

  // Nothing more loads in a project that has no `evals` folder.
  const root = vscode.workspace.workspaceFolders?.[0]?.uri;
  if (!root) return;
  const watcher = vscode.workspace.createFileSystemWatcher(
    new vscode.RelativePattern(root, '{evals,evals/**,**/agents/**/*.md}'),
  );
  const consider = (): unknown => (loading || existsSync(join(root.fsPath, 'evals'))) && refresh();
  for (const on of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) on(consider);
  services.context.subscriptions.push(watcher);
  // Activation does not wait for the readers to load.
  setImmediate(consider);
}
