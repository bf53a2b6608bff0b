import * as vscode from 'vscode';
import type { EarlierProvider, Host } from '../../core/engine.ts';
import type { Provider } from '../../core/model/index.ts';
import { ANTHROPIC, moveOf, route } from '../../core/model/index.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { editorDocuments } from './documents.ts';
import { editorLanguage } from './language.ts';
import { editorOAuth } from './oauth.ts';
import { connectAll, nameOfServer, type Site } from './providers.ts';
import { editorRipgrep } from './ripgrep.ts';
import { requireTrust } from './trust.ts';

export function editorHost(workspace: Workspace, { secrets }: vscode.ExtensionContext): Host {
  return {
    interactive: true,
    documents: editorDocuments,
    language: editorLanguage,
    oauth: editorOAuth(secrets),
    ripgrep: editorRipgrep,
    git: async () => (await import('../worktrees/git.ts')).editorGit(),
    async provider(earlier) {
      requireTrust();
      return providerFor({ workspace, secrets }, earlier);
    },
  };
}

/** A conversation stays with its servers. If one has failed and another is set up in its place, the user is asked. */
async function providerFor(site: Site, earlier: EarlierProvider | undefined, mayOfferSetUp = true): Promise<Provider> {
  const now = await connectAll(site);
  const move = earlier && moveOf(earlier, now);
  const stays = move && !(earlier.failed && (await confirmMove(move)));
  const providers = stays ? await connectAll(site, earlier) : now;

  const { fallback, named } = providers;
  const hasNothing = 'error' in fallback && fallback.record.id === ANTHROPIC && named.size === 0;
  if (hasNothing && mayOfferSetUp && (await (await import('./set-up-model.ts')).setUpModel(site))) {
    // The conversation could not have gone on as it was, which is as good as a failure.
    return providerFor(site, earlier && { ...earlier, failed: true }, false);
  }
  return route(site.workspace, providers, earlier);
}

async function confirmMove({ from, to }: { from: string; to: string }): Promise<boolean> {
  const move = vscode.l10n.t('Move It');
  const stay = vscode.l10n.t('Try the Old One Again');
  const detail = vscode.l10n.t(
    'It began on {0}. Moving it sends its history, with the files that it read.',
    nameOfServer(from),
  );
  const question = vscode.l10n.t('Move this conversation to {0}?', nameOfServer(to));
  const answer = await vscode.window.showWarningMessage(question, { modal: true, detail }, move, stay);
  if (!answer) throw new vscode.CancellationError();
  return answer === move;
}
