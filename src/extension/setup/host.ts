import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { EarlierProvider, Host } from '../../core/engine.ts';
import type { Endpoint, Provider } from '../../core/model/index.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import type { ProviderRecord } from '../../protocol/events.ts';
import { editorDocuments } from './documents.ts';
import { GuidedError, setUpModelStep } from './next-step.ts';
import { editorRipgrep } from './ripgrep.ts';
import { currentServer, endpointOf } from './server.ts';
import { setting } from './settings.ts';
import { requireTrust } from './trust.ts';

export function editorHost(workspace: Workspace, { secrets }: vscode.ExtensionContext): Host {
  // A provider remembers what it has learnt of its server, so it is kept until its key or aliases change.
  const known = new Map<string, { endpoint: Endpoint; provider: Provider }>();
  const connect = async (wanted: ProviderRecord): Promise<Provider | undefined> => {
    if (wanted.id === 'vscode') return (await import('./editor-models.ts')).editorProvider(wanted.aliases);
    const endpoint = await endpointOf(wanted, secrets);
    if (!endpoint) return undefined;
    const { anthropicProvider } = await import('../../core/model/anthropic.ts');
    if (!isDeepStrictEqual(known.get(wanted.id)?.endpoint, endpoint)) {
      known.set(wanted.id, { endpoint, provider: anthropicProvider(endpoint, workspace) });
    }
    return known.get(wanted.id)?.provider;
  };
  return {
    interactive: true,
    documents: editorDocuments,
    ripgrep: editorRipgrep,
    git: async () => (await import('../worktrees/git.ts')).editorGit(),
    async provider(earlier) {
      requireTrust();
      const wanted = async (): Promise<ProviderRecord> => (earlier ? goOnWith(earlier) : chosenProvider());
      let provider = await connect(await wanted());
      if (!provider && (await (await import('./set-up-model.ts')).setUpModel(secrets))) {
        provider = await connect(await wanted());
      }
      if (provider) return provider;
      const message = vscode.l10n.t('Deputy needs a model to run agents. Give it an API key or a server.');
      throw new GuidedError(message, setUpModelStep());
    },
  };
}

/** What the settings name for new conversations. */
function chosenProvider(): ProviderRecord {
  return { id: setting('model.provider') === 'vscode' ? 'vscode' : currentServer(), aliases: setting('model.aliases') };
}

/** A conversation stays with its provider. If that has failed and another is set up, the user is asked. */
async function goOnWith(earlier: EarlierProvider): Promise<ProviderRecord> {
  const chosen = chosenProvider();
  if (chosen.id === earlier.id) return chosen;
  if (!earlier.failed) return earlier;
  const nameOf = ({ id }: ProviderRecord): string => (id === 'vscode' ? vscode.l10n.t("VS Code's models") : id);
  const move = vscode.l10n.t('Move It');
  const stay = vscode.l10n.t('Try the Old One Again');
  const answer = await vscode.window.showWarningMessage(
    vscode.l10n.t('Move this conversation to {0}?', nameOf(chosen)),
    {
      modal: true,
      detail: vscode.l10n.t(
        'It began on {0}. Moving it sends its history, with the files that it read.',
        nameOf(earlier),
      ),
    },
    move,
    stay,
  );
  if (!answer) throw new vscode.CancellationError();
  return answer === move ? chosen : earlier;
}
