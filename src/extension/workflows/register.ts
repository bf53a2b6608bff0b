import * as vscode from 'vscode';
import type { Services } from '../services.ts';
import { READY_SCHEME, type Target } from './target.ts';
import { registerView } from './view.ts';

export function register(services: Services): void {
  registerView(services);
  services.command('deputy.runWorkflow', async (target?: Target, argumentText?: string) =>
    (await import('./run.ts')).runWorkflow(services, target, argumentText),
  );
  for (const name of ['openWorkflow', 'copyWorkflowToProject', 'newWorkflow'] as const) {
    services.command(`deputy.${name}`, async (target?: Target) =>
      (await import('./files.ts'))[name](await services.workspace(), target),
    );
  }
  services.command('deputy.retryWorkflowItem', async (runId: string) =>
    (await import('../../core/workflows/index.ts')).retryItem(await services.engine(), runId),
  );
  services.command('deputy.reviseWorkflow', async (runId: string) =>
    (await import('./run.ts')).reviseWorkflow(services, runId),
  );
  services.command('deputy.compareCandidates', async (runId: string) =>
    (await import('./compare.ts')).compareCandidates(services, runId),
  );
  services.command('deputy.showStats', async () => (await import('./stats.ts')).showStats(services));

  services.context.subscriptions.push(
    vscode.workspace.registerTextDocumentContentProvider(READY_SCHEME, {
      provideTextDocumentContent: async (uri) =>
        (await import('./files.ts')).readyText(await services.workspace(), uri),
    }),
    vscode.window.registerWebviewPanelSerializer('deputy.stats', {
      deserializeWebviewPanel: async (panel) => (await import('./stats.ts')).adoptStats(services, panel),
    }),
  );
}
