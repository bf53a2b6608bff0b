import * as vscode from 'vscode';
import { ANTHROPIC, serverAddress } from '../../core/model/index.ts';
import { MODEL_ALIASES } from '../../protocol/choices.ts';
import { editorModels, idOf } from './editor-models.ts';
import { defaultServer, secretName } from './server.ts';
import { saveSetting, setting } from './settings.ts';

interface Way extends vscode.QuickPickItem {
  /** Gives false when the user backs out, and has then changed nothing. */
  take(): Promise<boolean>;
}

const title = vscode.l10n.t('Set Up a Model for Deputy');

/** Asks where models come from. Gives true when the user has chosen. */
export async function setUpModel(secrets: vscode.SecretStorage): Promise<boolean> {
  const stored = (await secrets.keys()).filter((name) => name.startsWith(secretName('')));
  const ways: Way[] = [
    {
      label: `$(key) ${vscode.l10n.t('Enter an API key')}`,
      detail: vscode.l10n.t("It is kept in VS Code's secret storage."),
      take: () => useKey(secrets),
    },
    {
      label: `$(server) ${vscode.l10n.t('Use another server')}`,
      detail: vscode.l10n.t('A gateway, Ollama, llama.cpp or anything else that speaks the Messages API.'),
      take: () => useServer(secrets),
    },
    {
      label: `$(sparkle) ${vscode.l10n.t("Use VS Code's models")}`,
      detail: vscode.l10n.t('From GitHub Copilot or another provider that you have added. No key is needed.'),
      take: useEditorModel,
    },
  ];
  if (stored.length > 0) {
    ways.push({ label: `$(trash) ${vscode.l10n.t('Forget stored keys')}`, take: () => forget(secrets, stored) });
  }
  const placeHolder = vscode.l10n.t('Where should agents get their model?');
  const way = await vscode.window.showQuickPick(ways, { title, placeHolder, ignoreFocusOut: true });
  return (await way?.take()) ?? false;
}

async function useKey(secrets: vscode.SecretStorage): Promise<boolean> {
  const server = defaultServer();
  const key = await askKey(vscode.l10n.t('Your API key. It is sent only to {0}.', server), true);
  if (!key) return false;
  await secrets.store(secretName(server), key);
  // Aliases name the models of the server or provider that is being left.
  if (setting('model.url') || setting('model.provider') !== 'api') await saveSetting('model.aliases');
  await saveSetting('model.url');
  await saveSetting('model.provider');
  return true;
}

async function useServer(secrets: vscode.SecretStorage): Promise<boolean> {
  const address = await vscode.window.showInputBox({
    title,
    prompt: vscode.l10n.t("The server's address."),
    placeHolder: 'http://localhost:11434',
    value: setting('model.url'),
    ignoreFocusOut: true,
    validateInput: (text) =>
      serverAddress(text) ? undefined : vscode.l10n.t('Give an address such as http://localhost:11434.'),
  });
  const server = serverAddress(address ?? '');
  if (!server) return false;

  const prompt = vscode.l10n.t('The key for {0}. Leave it empty if the server needs none.', server);
  const key = await askKey(prompt, server === ANTHROPIC);
  if (key === undefined) return false;

  const unchanged = setting('model.provider') === 'api' && server === serverAddress(setting('model.url'));
  const known = unchanged ? setting('model.aliases') : {};
  const answer = await vscode.window.showInputBox({
    title,
    prompt: vscode.l10n.t("The server's model. Leave it empty if the server has Claude's models."),
    placeHolder: 'qwen3-coder',
    value: known.sonnet,
    ignoreFocusOut: true,
  });
  if (answer === undefined) return false;

  const model = answer.trim();
  await (key ? secrets.store(secretName(server), key) : secrets.delete(secretName(server)));
  await saveSetting('model.url', server);
  await saveSetting('model.aliases', model === (known.sonnet ?? '') ? known : everyAliasAs(model));
  await saveSetting('model.provider');
  return true;
}

async function useEditorModel(): Promise<boolean> {
  const items = (await editorModels()).map((model) => ({ label: model.name, description: idOf(model) }));
  const placeHolder = vscode.l10n.t('Which model should agents use?');
  const chosen = await vscode.window.showQuickPick(items, { title, placeHolder, ignoreFocusOut: true });
  if (!chosen) return false;
  await saveSetting('model.aliases', everyAliasAs(chosen.description));
  await saveSetting('model.provider', 'vscode');
  return true;
}

async function askKey(prompt: string, required: boolean): Promise<string | undefined> {
  const key = await vscode.window.showInputBox({
    title,
    prompt,
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) =>
      (required ? /^[!-~]+$/ : /^[!-~]*$/).test(text.trim())
        ? undefined
        : vscode.l10n.t('Paste the key alone. It has no spaces or accents.'),
  });
  return key?.trim();
}

async function forget(secrets: vscode.SecretStorage, names: readonly string[]): Promise<boolean> {
  for (const name of names) await secrets.delete(name);
  void vscode.window.showInformationMessage(vscode.l10n.t('Deputy has forgotten its stored keys.'));
  return false;
}

function everyAliasAs(model: string): Record<string, string> {
  return model ? Object.fromEntries(MODEL_ALIASES.map((alias) => [alias, model])) : {};
}
