import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { Host } from '../../core/host.ts';
import type { Endpoint } from '../../core/model/endpoint.ts';
import type { Provider } from '../../core/model/provider.ts';
import type { Workspace } from '../../core/workspace.ts';
import { editorDocuments } from './documents.ts';
import { GuidedError, setUpModelStep } from './next-step.ts';
import { editorRipgrep } from './ripgrep.ts';
import { currentEndpoint } from './server.ts';
import { setting } from './settings.ts';
import { requireTrust } from './trust.ts';

export function editorHost(workspace: Workspace, { secrets }: vscode.ExtensionContext): Host {
  let last: { endpoint: Endpoint; provider: Provider } | undefined;
  const configured = async (): Promise<Provider | undefined> => {
    if (setting('model.provider') === 'vscode') {
      return (await import('./editor-models.ts')).editorProvider(setting('model.aliases'));
    }
    const endpoint = await currentEndpoint(secrets);
    if (!endpoint) return undefined;
    const { anthropicProvider } = await import('../../core/model/anthropic.ts');
    // A provider remembers what it has learnt of its server, so it is kept until the set-up changes.
    if (!isDeepStrictEqual(last?.endpoint, endpoint))
      last = { endpoint, provider: anthropicProvider(endpoint, workspace) };
    return last?.provider;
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
