// Adds, tries, edits and removes the providers in providers.json.
import * as vscode from 'vscode';
import type { LocalServer, ProviderEntry } from '../../core/model/index.ts';
import {
  ALIAS_NAMES,
  addressOf,
  PROVIDER_NAME,
  readProviders,
  saveProvider,
  splitName,
} from '../../core/model/index.ts';
import { attempt } from '../../core/system/errors.ts';
import { MODEL_ALIASES } from '../../protocol/choices.ts';
import { answered } from './answered.ts';
import { chosenDefault, namedServer, type Site, secretName } from './providers.ts';
import { ask, askAddress, askKey, askModel, choose, type Draft, title, trial, untilItWorks } from './questions.ts';
import { saveSetting, setting } from './settings.ts';

interface Kind extends vscode.QuickPickItem {
  /** The name to suggest. */
  readonly name: string;
  readonly entry: ProviderEntry;
  /** The variable that usually holds its key. */
  readonly keyEnv?: string;
  readonly asksAddress?: boolean;
}

function kinds(): Kind[] {
  const gemini = 'https://generativelanguage.googleapis.com/v1beta/openai';
  const server = (label: string, description: string, api: ProviderEntry['api']): Kind => ({
    label,
    description,
    name: 'server',
    entry: { api },
    asksAddress: true,
  });
  return [
    { label: 'OpenAI', name: 'openai', entry: { api: 'openai-responses' }, keyEnv: 'OPENAI_API_KEY' },
    {
      label: 'OpenRouter',
      name: 'openrouter',
      entry: { api: 'openai-chat', url: 'https://openrouter.ai/api/v1' },
      keyEnv: 'OPENROUTER_API_KEY',
    },
    { label: 'Gemini', name: 'gemini', entry: { api: 'openai-chat', url: gemini }, keyEnv: 'GEMINI_API_KEY' },
    { label: 'Anthropic', name: 'claude', entry: { api: 'anthropic' } },
    { label: 'Amazon Bedrock', name: 'bedrock', entry: { api: 'bedrock' }, keyEnv: 'AWS_BEARER_TOKEN_BEDROCK' },
    { label: 'Google Vertex AI', name: 'vertex', entry: { api: 'vertex' } },
    { label: vscode.l10n.t("VS Code's models"), name: 'vscode', entry: { api: 'vscode' } },
    server(vscode.l10n.t('A Chat Completions server'), 'LM Studio, vLLM, Ollama, llama.cpp, LiteLLM', 'openai-chat'),
    server(vscode.l10n.t('A Responses server'), 'Azure OpenAI, LiteLLM', 'openai-responses'),
    server(vscode.l10n.t('A Messages server'), 'Microsoft Foundry, LiteLLM', 'anthropic'),
  ];
}

interface EntryDraft extends Draft {
  readonly entry: ProviderEntry;
}

/** With `isFirst` there is no default provider, so every alias is pointed at the new one. */
export async function addProvider(site: Site, isFirst: boolean): Promise<string> {
  const { name, entry, keyEnv, asksAddress } = await choose(vscode.l10n.t('Which provider?'), kinds());
  const start = { ...entry, keyEnv: keyEnv && process.env[keyEnv] ? keyEnv : undefined };
  const result = await untilItWorks<EntryDraft>(site, (earlier) => askEntry(site, start, asksAddress, earlier));
  return add(site, name, result, isFirst && !setting('model.aliases').sonnet);
}

export async function addLocalProvider(site: Site, { kind, url }: LocalServer): Promise<string> {
  const entry = { api: 'openai-chat', url } as const;
  const server = await namedServer(site, entry);
  const result = await untilItWorks(site, async () => ({ entry, server, model: await askModel(site, server) }));
  return add(site, kind === 'ollama' ? kind : 'llama', result, false);
}

async function add(
  site: Site,
  suggested: string,
  [draft, message]: [EntryDraft, string],
  isForAll: boolean,
): Promise<string> {
  const taken = readProviders(site.workspace);
  const name = await ask({
    prompt: vscode.l10n.t('A name for it. Agents name its models as NAME/MODEL.'),
    value: taken.has(suggested) ? `${suggested}-${taken.size + 1}` : suggested,
    validateInput(text) {
      if (taken.has(text.trim())) return vscode.l10n.t('Another provider has that name.');
      return PROVIDER_NAME.test(text.trim()) ? undefined : vscode.l10n.t('Use letters, digits and dashes.');
    },
  });
  await save(site, name, draft);
  const model = `${name}/${draft.model}`;
  if (!isForAll) return `${message} ${vscode.l10n.t('Pick it in the chat, or name it as {0}.', model)}`;
  await saveSetting('model.aliases', everyAliasAs(model));
  return message;
}

async function askEntry(
  site: Site,
  start: ProviderEntry,
  asksAddress = false,
  earlier?: EntryDraft,
): Promise<EntryDraft> {
  let entry = earlier?.entry ?? start;
  if (asksAddress) {
    const url = await askAddress(entry.url);
    // The variable holds the key of the old address.
    const isSame = url === addressOf(await namedServer(site, start));
    entry = { ...start, url, keyEnv: isSame ? start.keyEnv : undefined };
  }
  if (entry.api === 'bedrock' || entry.api === 'vertex') {
    const usual = await namedServer(site, entry);
    const validateInput = (text: string): string | undefined =>
      /^[a-z\d][a-z\d.:-]*$/.test(text.trim()) ? undefined : vscode.l10n.t('Use letters, digits and dashes.');
    entry = {
      ...entry,
      region: await ask({ prompt: vscode.l10n.t('The region.'), value: usual.region, validateInput }),
    };
    const project = { prompt: vscode.l10n.t("The project's id."), value: usual.project, validateInput };
    if (entry.api === 'vertex') entry = { ...entry, project: await ask(project) };
  }
  const found = await namedServer(site, entry);
  const typed = earlier && addressOf(earlier.server) === addressOf(found) ? earlier.key : undefined;
  const takesKey = entry.api !== 'vscode' && entry.api !== 'vertex';
  const key = takesKey ? ((await askKey({ ...found, key: typed ?? found.key })) ?? typed) : undefined;
  const server = { ...found, key: key ?? found.key };
  return { entry, server, key, model: await askModel(site, server) };
}

async function save({ workspace, secrets }: Site, name: string, { entry, server, key }: EntryDraft): Promise<void> {
  saveProvider(workspace, name, entry);
  if (key) await secrets.store(secretName(addressOf(server)), key);
}

export function namedMenu(
  site: Site,
  name: string,
  entry: ProviderEntry,
): (vscode.QuickPickItem & { take(): Promise<string> })[] {
  return [
    {
      label: `$(play) ${vscode.l10n.t('Try it')}`,
      async take() {
        const server = await namedServer(site, entry);
        return trial(site, server, await askModel(site, server));
      },
    },
    {
      label: `$(symbol-enum) ${vscode.l10n.t('Use a model for an alias')}`,
      take: async () => mapAliases(`${name}/${await askModel(site, await namedServer(site, entry))}`),
    },
    {
      label: `$(edit) ${vscode.l10n.t('Change its address or key')}`,
      async take() {
        const askAll = (earlier?: EntryDraft): Promise<EntryDraft> =>
          askEntry(site, entry, entry.url !== undefined, earlier);
        const [draft, message] = await untilItWorks(site, askAll);
        await save(site, name, draft);
        return message;
      },
    },
    { label: `$(trash) ${vscode.l10n.t('Remove it')}`, take: () => remove(site, name, entry) },
  ];
}

async function remove(site: Site, name: string, entry: ProviderEntry): Promise<string> {
  const question = vscode.l10n.t('Remove the provider {0}?', name);
  const detail = vscode.l10n.t('Its stored key goes too, and the aliases that name it return to the default provider.');
  answered(await vscode.window.showWarningMessage(question, { modal: true, detail }, vscode.l10n.t('Remove')));
  const own = namedAliases(site, name);
  const aliases = Object.entries(setting('model.aliases')).filter(([alias]) => !own[alias]);
  await saveSetting('model.aliases', aliases.length > 0 ? Object.fromEntries(aliases) : undefined);
  saveProvider(site.workspace, name);

  const [address, ...others] = await Promise.all(
    [entry, ...readProviders(site.workspace).values()].map(async (each) => addressOf(await namedServer(site, each))),
  );
  if (address && ![...others, attempt(chosenDefault)?.id].includes(address))
    await site.secrets.delete(secretName(address));
  return vscode.l10n.t('{0} is removed.', name);
}

/** Asks which aliases should stand for a model. */
export async function mapAliases(model: string): Promise<string> {
  const aliases = setting('model.aliases');
  const items = ALIAS_NAMES.map((label) => ({
    label,
    description: aliases[label],
    detail: label === 'fast' ? vscode.l10n.t("Deputy's own small jobs, such as summaries of pages.") : undefined,
    picked: aliases[label] === model,
  }));
  const placeHolder = vscode.l10n.t('Which aliases should stand for {0}?', model);
  const options = { title, placeHolder, ignoreFocusOut: true, canPickMany: true } as const;
  const picked = answered(await vscode.window.showQuickPick(items, options)).map(({ label }) => label);
  const others = Object.entries(aliases).filter(([alias, id]) => id !== model || !ALIAS_NAMES.includes(alias));
  await saveSetting('model.aliases', Object.fromEntries([...others, ...picked.map((alias) => [alias, model])]));
  return picked.length > 0
    ? vscode.l10n.t('New conversations use {0} for {1}.', model, picked.join(', '))
    : vscode.l10n.t('No alias stands for {0}.', model);
}

/** The aliases that stand for a model of this named provider, or of any. */
export function namedAliases({ workspace }: Site, name?: string): Record<string, string> {
  const names = name === undefined ? [...readProviders(workspace).keys()] : [name];
  return Object.fromEntries(
    Object.entries(setting('model.aliases')).filter(([, id]) => names.includes(splitName(id)[0])),
  );
}

export function everyAliasAs(model: string): Record<string, string> {
  return model ? Object.fromEntries(MODEL_ALIASES.map((alias) => [alias, model])) : {};
}
