// The set-up's first screen, and the ways to choose the default provider. Nothing is saved before a request is tried.
import * as vscode from 'vscode';
import type { LocalServer, Server } from '../../core/model/index.ts';
import { addressOf, findLocalServers, lacksKey, readProviders } from '../../core/model/index.ts';
import { attempt } from '../../core/system/errors.ts';
import { addLocalProvider, addProvider, everyAliasAs, mapAliases, namedAliases, namedMenu } from './named-providers.ts';
import { showWithSteps } from './next-step.ts';
import {
  chosenDefault,
  defaultServer,
  environmentsAddress,
  namedServer,
  nameOfServer,
  type Site,
  secretName,
} from './providers.ts';
import { askAddress, askKey, askModel, choose, type Draft, trial, untilItWorks } from './questions.ts';
import { saveSetting, setting } from './settings.ts';

const ONE_LINE = 50;

interface Way extends vscode.QuickPickItem {
  /** Gives what to tell the user. Absent on a heading. */
  readonly take?: () => Promise<string>;
}

/** Shows what is set up, and lets the user change it. Gives false when they back out. */
export async function setUpModel(site: Site): Promise<boolean> {
  try {
    const message = await follow(vscode.l10n.t('Where should agents get their model?'), waysFor(site));
    // Without a button, VS Code cuts a notification to one line.
    const openChat = { title: vscode.l10n.t('Open Chat'), command: 'deputy.openChat' };
    showWithSteps('info', message, message.length > ONE_LINE ? [openChat] : []);
    return true;
  } catch (error) {
    if (error instanceof vscode.CancellationError) return false;
    throw error;
  }
}

async function follow(placeHolder: string, ways: readonly Way[] | Promise<readonly Way[]>): Promise<string> {
  return (await (await choose(placeHolder, ways)).take?.()) ?? '';
}

async function waysFor(site: Site): Promise<Way[]> {
  const stored = (await site.secrets.keys()).filter((name) => name.startsWith(secretName('')));
  // An address that is no address must not keep the user from the screen that corrects it.
  const record = attempt(chosenDefault);
  const current = record && (await defaultServer(site, record));
  const working = current && !lacksKey(current) ? current : undefined;
  const keyText = ({ key }: Server, address: string): string | false =>
    stored.includes(secretName(address))
      ? vscode.l10n.t('Stored key')
      : key !== undefined && vscode.l10n.t('Key from the environment');

  const inUse: Way[] = [];
  if (working) {
    const address = addressOf(working);
    inUse.push({
      label: `$(check) ${nameOfServer(address)}`,
      description: vscode.l10n.t('default'),
      detail:
        [keyText(working, address), aliasText(ownAliasesOnly(site, working))].filter(Boolean).join(' · ') || undefined,
      take: () => follow(nameOfServer(address), defaultMenu(site, working)),
    });
  }
  const addresses = working ? [addressOf(working)] : [];
  for (const [name, entry] of readProviders(site.workspace)) {
    const server = await namedServer(site, entry);
    const address = addressOf(server);
    addresses.push(address);
    const uses = aliasText({ aliases: namedAliases(site, name) });
    inUse.push({
      label: `$(plug) ${name}`,
      description: nameOfServer(address),
      detail: [entry.api, keyText(server, address), uses].filter(Boolean).join(' · '),
      take: () => follow(name, namedMenu(site, name, entry)),
    });
  }

  const found = (await findLocalServers(process.env)).filter(({ url }) => !addresses.includes(url));
  const keyed = current && current.api !== 'vscode' ? current : undefined;
  const usual = attempt(environmentsAddress);
  const defaults: (Way | false | undefined)[] = [
    keyed && {
      label: `$(key) ${vscode.l10n.t('Enter an API key')}`,
      detail: vscode.l10n.t("For {0}. It is kept in VS Code's secret storage.", nameOfServer(addressOf(keyed))),
      take: () => enterKey(site, keyed),
    },
    usual !== undefined &&
      usual !== record?.id && {
        label: `$(cloud) ${vscode.l10n.t('Use {0}', nameOfServer(usual))}`,
        take: () => useServer(site, async () => usual, false),
      },
    {
      label: `$(server) ${vscode.l10n.t('Use another server')}`,
      detail: vscode.l10n.t('A gateway, Ollama, llama.cpp or anything else that speaks the Messages API.'),
      take: () => useServer(site, (earlier) => askAddress(earlier ?? setting('model.url'))),
    },
    {
      label: `$(sparkle) ${vscode.l10n.t("Use VS Code's models")}`,
      detail: vscode.l10n.t('From GitHub Copilot or another provider that you have added. No key is needed.'),
      take: () => useKeyless(site, 'vscode'),
    },
  ];
  const more: (Way | false)[] = [
    {
      label: `$(add) ${vscode.l10n.t('Add a provider')}`,
      detail: vscode.l10n.t('OpenAI, OpenRouter, Gemini, Bedrock, Vertex or any other server.'),
      take: () => addProvider(site, !working),
    },
    stored.length > 0 && { label: `$(trash) ${vscode.l10n.t('Forget stored keys')}`, take: () => forget(site, stored) },
  ];
  return [
    ...section(vscode.l10n.t('In use'), inUse),
    ...section(
      vscode.l10n.t('Running on this machine'),
      found.map((server) => localWay(site, server, inUse.length > 0)),
    ),
    ...section(vscode.l10n.t('The default'), defaults),
    ...section(vscode.l10n.t('More'), more),
  ];
}

function section(label: string, ways: readonly (Way | false | undefined)[]): Way[] {
  const shown = ways.flatMap((way) => way || []);
  return shown.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...shown] : [];
}

/** Such as `sonnet, opus → qwen3`. */
function aliasText({ aliases = {} }: Server): string {
  const namesOf = (model: string): string[] => Object.keys(aliases).filter((alias) => aliases[alias] === model);
  return [...new Set(Object.values(aliases))].map((model) => `${namesOf(model).join(', ')} → ${model}`).join(' · ');
}

function localWay(site: Site, local: LocalServer, hasOthers: boolean): Way {
  const name = local.kind === 'ollama' ? 'Ollama' : local.kind;
  const forAll = (): Promise<string> => useKeyless(site, local.url);
  const ways = [
    { label: vscode.l10n.t('Add it beside the others'), take: () => addLocalProvider(site, local) },
    { label: vscode.l10n.t('Use it for every agent'), take: forAll },
  ];
  return {
    label: `$(vm) ${name}`,
    description: local.url,
    detail: local.models.join(', ') || vscode.l10n.t('It has no models yet.'),
    take: hasOthers ? () => follow(name, ways) : forAll,
  };
}

function defaultMenu(site: Site, server: Server): Way[] {
  const tried = (): Promise<string> => trial(site, ownAliasesOnly(site, server), 'sonnet');
  return [
    { label: `$(play) ${vscode.l10n.t('Try it')}`, take: tried },
    ...(server.api === 'vscode'
      ? []
      : [{ label: `$(key) ${vscode.l10n.t('Enter an API key')}`, take: () => enterKey(site, server) }]),
    {
      label: `$(symbol-enum) ${vscode.l10n.t('Use a model for an alias')}`,
      take: async () => mapAliases(await askModel(site, server)),
    },
  ];
}

/** An alias that names another provider says nothing of this server. */
function ownAliasesOnly(site: Site, server: Server): Server {
  const others = namedAliases(site);
  return {
    ...server,
    aliases: Object.fromEntries(Object.entries(server.aliases ?? {}).filter(([alias]) => !others[alias])),
  };
}

/** Changes the key of the default server, and nothing else. */
async function enterKey(site: Site, server: Server): Promise<string> {
  const [{ key }, message] = await untilItWorks(site, async (): Promise<Draft> => {
    const key = await askKey(server, !server.key);
    return { server: { ...ownAliasesOnly(site, server), key: key ?? server.key }, model: '', key };
  });
  if (key) await site.secrets.store(secretName(addressOf(server)), key);
  return message;
}

async function useServer(
  site: Site,
  addressFor: (earlier?: string) => Promise<string>,
  asksModel = true,
): Promise<string> {
  const [draft, message] = await untilItWorks<Draft>(site, async (earlier) => {
    const found = await defaultServer(site, { id: await addressFor(earlier?.server.url), aliases: {} });
    // A key that was typed a moment ago is kept for the same address.
    const typed = earlier && earlier.server.url === found.url ? earlier.key : undefined;
    const key = (await askKey({ ...found, key: typed ?? found.key })) ?? typed;
    const server = { ...found, key: key ?? found.key };
    return { server, key, model: asksModel ? await askModel(site, server, true) : '' };
  });
  await saveDefault(site, draft);
  return message;
}

async function useKeyless(site: Site, id: string): Promise<string> {
  const server = await defaultServer(site, { id, aliases: {} });
  const [draft, message] = await untilItWorks(site, async () => ({ server, model: await askModel(site, server) }));
  await saveDefault(site, draft);
  return message;
}

async function saveDefault(site: Site, { server, key, model }: Draft): Promise<void> {
  const address = addressOf(server);
  const before = attempt(chosenDefault);
  // Aliases name the models of the server that is being left, unless they name another provider's.
  const isSame = before?.id === address && (before.aliases.sonnet ?? '') === model;
  const aliases = isSame ? before.aliases : { ...namedAliases(site), ...everyAliasAs(model) };
  if (key) await site.secrets.store(secretName(address), key);
  await saveSetting('model.aliases', Object.keys(aliases).length > 0 ? aliases : undefined);
  if (address !== 'vscode')
    await saveSetting('model.url', address === attempt(environmentsAddress) ? undefined : address);
  await saveSetting('model.provider', address === 'vscode' ? 'vscode' : undefined);
}

async function forget({ secrets }: Site, names: readonly string[]): Promise<string> {
  for (const name of names) await secrets.delete(name);
  return vscode.l10n.t('Deputy has forgotten its stored keys.');
}
