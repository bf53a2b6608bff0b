// Which server the editor talks to, and with which key. A key goes only to the server that it was given for.

import * as vscode from 'vscode';
import type { Endpoint } from '../../core/model/index.ts';
import { ANTHROPIC, endpointFromEnvironment, environmentFor, serverAddress } from '../../core/model/index.ts';
import type { ProviderRecord } from '../../protocol/events.ts';
import { GuidedError, setUpModelStep } from './next-step.ts';
import { setting } from './settings.ts';

/** The server that applies when the setting names none. */
export function defaultServer(): string {
  return checked(endpointFromEnvironment(process.env).url ?? ANTHROPIC, 'ANTHROPIC_BASE_URL');
}

export function currentServer(): string {
  const url = setting('model.url');
  return url ? checked(url, 'deputy.model.url') : defaultServer();
}

export function secretName(server: string): string {
  return `key.v1:${server}`;
}

/** Undefined for Anthropic's server while there is no key for it. */
export async function endpointOf(
  { id: server, aliases }: ProviderRecord,
  secrets: vscode.SecretStorage,
): Promise<Endpoint | undefined> {
  const stored = await secrets.get(secretName(server));
  const fromEnvironment = environmentFor(server, process.env);
  const key = stored ?? fromEnvironment.key;
  if (server === ANTHROPIC && !key) return undefined;
  return {
    url: server === ANTHROPIC ? undefined : server,
    key,
    withheldHeaders: fromEnvironment.withheldHeaders,
    aliases: { ...fromEnvironment.aliases, ...aliases },
    advice: {
      key: vscode.l10n.t('Enter a key with "Deputy: Set Up Model".'),
      url: vscode.l10n.t('Check that the server is running, or change its address with "Deputy: Set Up Model".'),
      model: vscode.l10n.t(
        "Choose another model, or name the server's own models in the setting deputy.model.aliases.",
      ),
    },
  };
}

function checked(url: string, source: string): string {
  const server = serverAddress(url);
  if (server) return server;
  const message = vscode.l10n.t(
    '{0} must be an address such as http://localhost:11434, with no password in it.',
    source,
  );
  throw new GuidedError(message, setUpModelStep());
}
