import * as vscode from 'vscode';
import type { Host } from '../../core/host.ts';
import { anthropicProvider } from '../../core/model/anthropic.ts';
import type { Provider } from '../../core/model/provider.ts';
import type { Workspace } from '../../core/workspace.ts';
import { editorDocuments } from './documents.ts';
import { GuidedError, setUpModelStep } from './next-step.ts';
import { editorRipgrep } from './ripgrep.ts';
import { currentEndpoint } from './server.ts';
import { requireTrust } from './trust.ts';

export function editorHost(workspace: Workspace, secrets: vscode.SecretStorage): Host {
  const configured = async (): Promise<Provider | undefined> => {
    const endpoint = await currentEndpoint(secrets);
    return endpoint && anthropicProvider(endpoint, workspace);
  };
  return {
    interactive: true,
    documents: editorDocuments,
    ripgrep: async () => editorRipgrep(),
    git: async () => (await import('../worktrees/git.ts')).editorGit(workspace),
    async provider() {
      requireTrust();
      let provider = await configured();
      if (!provider && (await (await import('./set-up-model.ts')).setUpModel(secrets))) provider = await configured();
      if (provider) return provider;
      const message = vscode.l10n.t('Deputy needs a model to run agents. Give it an API key or a server.');
      throw new GuidedError(message, setUpModelStep());
    },
  };
}
