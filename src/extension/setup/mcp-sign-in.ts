import * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import { isSignedIn, type RemoteServer, remoteServers, signIn, signOut } from '../../core/tools/index.ts';
import type { Services } from '../services.ts';
import { answered } from './answered.ts';
import { showWithSteps } from './next-step.ts';
import { editorOAuth } from './oauth.ts';
import { requireTrust } from './trust.ts';

export async function signInToServer(services: Services): Promise<void> {
  requireTrust();
  const servers = remoteServers(readConfig(await services.workspace()));
  if (servers.length === 0) return tell(vscode.l10n.t('No MCP server has a URL, so none needs a sign-in.'));
  const { name, address } = await pick(servers);
  const title = vscode.l10n.t('Sign in to {0} in your browser…', name);
  await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    (_, token) => {
      const controller = new AbortController();
      token.onCancellationRequested(() => controller.abort(new vscode.CancellationError()));
      return signIn(name, address, editorOAuth(services.context.secrets), controller.signal);
    },
  );
  tell(vscode.l10n.t('Signed in to {0}. New chats and runs get its tools.', name));
}

export async function signOutOfServer(services: Services): Promise<void> {
  const oauth = editorOAuth(services.context.secrets);
  const servers = remoteServers(readConfig(await services.workspace()));
  const states = await Promise.all(servers.map(({ address }) => isSignedIn(address, oauth)));
  if (!states.includes(true)) return tell(vscode.l10n.t('You are signed in to no MCP server.'));
  const { name, address } = await pick(servers.filter((_, index) => states[index]));
  await signOut(address, oauth);
  tell(vscode.l10n.t('Signed out of {0}.', name));
}

async function pick(servers: readonly RemoteServer[]): Promise<RemoteServer> {
  const items = servers.map((server) => ({
    label: server.name,
    description: new URL(server.address.url).host,
    server,
  }));
  return answered(await vscode.window.showQuickPick(items, { placeHolder: vscode.l10n.t('Choose an MCP server') }))
    .server;
}

function tell(message: string): void {
  showWithSteps('info', message, []);
}
