// The questions of the set-up. Each throws a CancellationError when the user backs out, and none saves anything.
import * as vscode from 'vscode';
import type { Model, Server } from '../../core/model/index.ts';
import { addressOf, isClaude, lacksKey, listedModels, serverAddress, tryModel } from '../../core/model/index.ts';
import { messageOf } from '../../core/system/errors.ts';
import { formatTokens } from '../../protocol/format.ts';
import { answered } from './answered.ts';
import { priceText } from './model-picker.ts';
import { connect, nameOfServer, type Site } from './providers.ts';
import { tickStep } from './walkthrough.ts';

export const title = vscode.l10n.t('Set Up a Model for Deputy');

/** An agent's instructions and tools take about a third of this. */
const SMALL_WINDOW = 16_000;

/** The usual advice is to open the set-up, where the user already is. */
const NO_ADVICE = { key: '', url: '', model: '' };

export async function choose<Item extends vscode.QuickPickItem>(
  placeHolder: string,
  items: readonly Item[] | Promise<readonly Item[]>,
): Promise<Item> {
  return answered(await vscode.window.showQuickPick(items, { title, placeHolder, ignoreFocusOut: true }));
}

export async function ask(options: vscode.InputBoxOptions): Promise<string> {
  return answered(await vscode.window.showInputBox({ title, ignoreFocusOut: true, ...options })).trim();
}

export async function askAddress(value = ''): Promise<string> {
  const address = await ask({
    prompt: vscode.l10n.t("The server's address."),
    placeHolder: 'http://localhost:11434',
    value,
    validateInput: (text) =>
      serverAddress(text) ? undefined : vscode.l10n.t('Give an address such as http://localhost:11434.'),
  });
  return answered(serverAddress(address));
}

/** Gives the key that was typed, if any. An empty box keeps the server's present key. */
export async function askKey(server: Server, isRequired = lacksKey(server)): Promise<string | undefined> {
  const ifEmpty = server.key
    ? vscode.l10n.t('Leave it empty to keep the present one.')
    : vscode.l10n.t('Leave it empty if the server needs none.');
  const prompt = vscode.l10n.t('The API key. It is sent only to {0}.', addressOf(server));
  const key = await ask({
    prompt: isRequired ? prompt : `${prompt} ${ifEmpty}`,
    password: true,
    validateInput: (text) =>
      (isRequired ? /^[!-~]+$/ : /^[!-~]*$/).test(text.trim())
        ? undefined
        : vscode.l10n.t('Paste the key alone. It has no spaces or accents.'),
  });
  return key || undefined;
}

/** Offers the models that the server lists. With `orClaude`, the empty text stands for Claude's own names. */
export async function askModel(site: Site, server: Server, orClaude = false): Promise<string> {
  const provider = await connect(site, server);
  const listed = await withProgress(vscode.l10n.t('Asking {0} for its models…', nameOfServer(addressOf(server))), () =>
    // The request that follows says what is wrong with a server that lists nothing.
    Promise.resolve(provider.list?.()).then(
      () => listedModels(site.workspace, server),
      (): Model[] => [],
    ),
  );
  const typed = (): Promise<string> =>
    ask({
      prompt: orClaude
        ? vscode.l10n.t("The server's model. Leave it empty if the server has Claude's models.")
        : vscode.l10n.t("The server's model."),
      validateInput: (text) => (orClaude || text.trim() ? undefined : vscode.l10n.t('Give the id of a model.')),
    });
  if (listed.length === 0) return typed();
  const claude = { label: vscode.l10n.t("Claude's models, as each agent names them"), id: '' };
  const { id } = await choose<vscode.QuickPickItem & { id?: string }>(vscode.l10n.t('Which model should agents use?'), [
    ...(orClaude && server.api !== 'vscode' && listed.some((model) => isClaude(model.id)) ? [claude] : []),
    ...listed.map((model) => ({ label: model.id, description: priceText(model), id: model.id })),
    { label: vscode.l10n.t('Another model…'), alwaysShow: true },
  ]);
  return id ?? typed();
}

/** Sends a request, and says how it went. */
export async function trial(site: Site, server: Server, name: string): Promise<string> {
  const where = nameOfServer(addressOf(server));
  const model = await withProgress(vscode.l10n.t('Trying {0} on {1}…', name, where), async (signal) =>
    tryModel(await connect(site, server, NO_ADVICE), name, signal),
  );
  const answer = vscode.l10n.t('{0} answered on {1}.', model.id, where);
  if (!model.local || model.contextWindow >= SMALL_WINDOW) return answer;
  const option = model.local === 'ollama' ? 'OLLAMA_CONTEXT_LENGTH' : '--ctx-size';
  const size = formatTokens(model.contextWindow);
  return `${answer} ${vscode.l10n.t('Its window of {0} tokens is small for agents. Raise it with {1}.', size, option)}`;
}

/** The answers to a round of questions. */
export interface Draft {
  readonly server: Server;
  /** The model to try. */
  readonly model: string;
  /** A key that the user typed. */
  readonly key?: string;
}

/** Asks until a request works, or the user saves the answers all the same. Gives them, and what to tell the user. */
export async function untilItWorks<Answers extends Draft>(
  site: Site,
  askAll: (earlier?: Answers) => Promise<Answers>,
): Promise<[Answers, string]> {
  for (let draft = await askAll(); ; draft = await askAll(draft)) {
    try {
      const result = await trial(site, draft.server, draft.model || 'sonnet');
      tickStep('modelIsSetUp');
      return [draft, `${vscode.l10n.t('The model is set up.')} ${result}`];
    } catch (error) {
      if (error instanceof vscode.CancellationError) throw error;
      const [change, save] = [vscode.l10n.t('Change It'), vscode.l10n.t('Save Anyway')];
      const detail = messageOf(error).trim();
      const message = vscode.l10n.t('The model did not answer, so nothing was saved.');
      if (answered(await vscode.window.showWarningMessage(message, { modal: true, detail }, change, save)) === save) {
        return [draft, vscode.l10n.t('Saved, although the model did not answer.')];
      }
    }
  }
}

async function withProgress<Value>(text: string, work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
  const abort = new AbortController();
  const options = { location: vscode.ProgressLocation.Notification, title: text, cancellable: true };
  return vscode.window.withProgress(options, async (_progress, token) => {
    token.onCancellationRequested(() => abort.abort());
    const [result] = await Promise.allSettled([work(abort.signal)]);
    if (abort.signal.aborted) throw new vscode.CancellationError();
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  });
}
