import * as vscode from 'vscode';
import { KINDS } from '../../language-server/kinds.ts';
import type { Services } from '../services.ts';
import { Changes } from './changes.ts';
import { PAGE_SCHEME } from './page-uri.ts';
import type { Target } from './target.ts';
import { registerView } from './view.ts';

type Action = (services: Services, target?: Target) => unknown;

const ACTIONS: Record<string, () => Promise<Action>> = {
  'deputy.newAgent': async () => (await import('./new-agent.ts')).newAgent,
  'deputy.runAgent': async () => (await import('./run.ts')).runAgent,
  'deputy.chatAsAgent': async () => (await import('./run.ts')).chatAsAgent,
  'deputy.openInClaudeCode': async () => (await import('./claude-code.ts')).openInClaudeCode,
  'deputy.runCommand': async () => (await import('./run.ts')).runCommand,
  'deputy.openAgent': async () => (await import('./pages.ts')).openAgent,
  'deputy.explainAgent': async () => (await import('./pages.ts')).showExplanation,
  'deputy.duplicateAgent': async () => (await import('./files.ts')).duplicateAgent,
  'deputy.copyAgentToProject': async () => (await import('./files.ts')).copyAgentToProject,
  'deputy.copyAgentToUser': async () => (await import('./files.ts')).copyAgentToUser,
  'deputy.convertAgent': async () => (await import('./files.ts')).convertAgent,
  'deputy.deleteAgent': async () => (await import('./files.ts')).deleteAgent,
};

export function register(services: Services): void {
  const changes = new Changes(services, () => import('./watched.ts'));
  services.context.subscriptions.push(changes);
  for (const [id, load] of Object.entries(ACTIONS)) {
    services.command(id, async (target?: Target) => (await load())(services, target));
  }
  registerView(services, changes);
  registerPages(services, changes);
  startServerWhenNeeded(services, changes);
}

function registerPages(services: Services, changes: Changes): void {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  services.context.subscriptions.push(
    changed,
    vscode.workspace.registerTextDocumentContentProvider(PAGE_SCHEME, {
      onDidChange: changed.event,
      async provideTextDocumentContent(uri) {
        await changes.watch();
        return (await import('./pages.ts')).pageText(services, uri);
      },
    }),
    changes.event(() => {
      for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === PAGE_SCHEME) changed.fire(uri);
    }),
  );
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
