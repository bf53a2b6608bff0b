// The providers that the editor is set up with. A key is stored under its server's address, and goes nowhere else.
import * as vscode from 'vscode';
import type { Provider, ProviderEntry, Providers, Server, Unusable } from '../../core/model/index.ts';
import * as models from '../../core/model/index.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import type { ProviderRecord } from '../../protocol/events.ts';
import { GuidedError, setUpModelStep } from './next-step.ts';
import { setting } from './settings.ts';

/** Where the set-up is kept. */
export interface Site {
  readonly workspace: Workspace;
  readonly secrets: vscode.SecretStorage;
}

export function secretName(address: string): string {
  return `key.v1:${address}`;
}

/** The server that applies when the settings name none. */
export function environmentsAddress(): string {
  const server = models.endpointFromEnvironment(process.env);
  return server.url ? checked(server.url, server.chosenBy ?? 'ANTHROPIC_BASE_URL') : models.addressOf(server);
}

/** The default provider that the settings name for new conversations. */
export function chosenDefault(): ProviderRecord {
  const url = setting('model.url');
  const aliases = setting('model.aliases');
  if (setting('model.provider') === 'vscode') return { id: 'vscode', aliases };
  return { id: url ? checked(url, 'deputy.model.url') : environmentsAddress(), aliases };
}

/** The environment's key, cloud and aliases apply only to the environment's own server. */
export function defaultServer(site: Site, { id, api, aliases }: ProviderRecord): Promise<Server> {
  if (id === 'vscode') return Promise.resolve({ api: 'vscode', aliases });
  const own = models.environmentFor(id, process.env);
  return withStoredKey(site, { api, ...own, url: id, aliases: { ...own.aliases, ...aliases } });
}

export function namedServer(site: Site, entry: ProviderEntry): Promise<Server> {
  return withStoredKey(site, models.serverOf(entry, process.env));
}

async function withStoredKey({ secrets }: Site, server: Server): Promise<Server> {
  const key = (await secrets.get(secretName(models.addressOf(server)))) ?? server.key;
  return { ...server, key, silenceMs: setting('model.silenceSeconds') * 1000 || server.silenceMs };
}

function usualAdvice(): Record<'key' | 'url' | 'model', string> {
  return {
    key: vscode.l10n.t('Enter a key with "Deputy: Set Up Model".'),
    url: vscode.l10n.t('Check the address with "Deputy: Set Up Model".'),
    model: vscode.l10n.t("Choose another model, or name the server's own models in the setting deputy.model.aliases."),
  };
}

/** A provider remembers what it has learnt of its server, so it is kept for as long as it is set up in the same way. */
const connected = new Map<string, Provider>();

export async function connect({ workspace }: Site, server: Server, advice = usualAdvice()): Promise<Provider> {
  if (server.api === 'vscode')
    return (await import('./editor-models.ts')).editorProvider(server.aliases ?? {}, workspace);
  const name = JSON.stringify([server, advice]);
  const provider = connected.get(name) ?? models.serverProvider({ ...server, advice }, workspace);
  connected.set(name, provider);
  return provider;
}

/** What is set up now or, for a conversation that stays where it was, the servers in its record. */
export async function connectAll(site: Site, wanted: ProviderRecord = chosenDefault()): Promise<Providers> {
  const tolerant = (server: Server): Promise<Provider | Unusable> =>
    models.orUnusable(models.recordOf(server), () => connect(site, server));
  const named = new Map<string, Provider | Unusable>();
  for (const [name, entry] of models.readProviders(site.workspace)) {
    const [now, before] = [await namedServer(site, entry), wanted.named?.[name]];
    // The entry's variable holds the key of its new address.
    const isMoved = before && before.id !== models.addressOf(now);
    named.set(name, await tolerant(isMoved ? await namedServer(site, entryOf(before)) : now));
  }
  const server = await defaultServer(site, wanted);
  const message = vscode.l10n.t('Deputy needs a model to run agents. Give it an API key or a server.');
  const missing = { record: models.recordOf(server), error: new GuidedError(message, setUpModelStep()) };
  return { fallback: models.lacksKey(server) ? missing : await tolerant(server), named };
}

function entryOf({ id, api = 'anthropic' }: Pick<ProviderRecord, 'id' | 'api'>): ProviderEntry {
  return id === 'vscode' ? { api: 'vscode' } : { api, url: id };
}

export function nameOfServer(address: string): string {
  if (address === 'vscode') return vscode.l10n.t("VS Code's models");
  return address === models.ANTHROPIC ? 'Anthropic' : address;
}

function checked(url: string, source: string): string {
  const server = models.serverAddress(url);
  if (server) return server;
  const message = vscode.l10n.t(
    '{0} must be an address such as http://localhost:11434, with no password in it.',
    source,
  );
  throw new GuidedError(message, setUpModelStep());
}
