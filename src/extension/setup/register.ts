import * as vscode from 'vscode';
import { type RunArgument, runIdOf } from '../runs/argument.ts';
import type { Services } from '../services.ts';
import type { Site } from './providers.ts';
import { followWalkthrough } from './walkthrough.ts';

export function register(services: Services): void {
  const { context } = services;
  services.command('deputy.showLog', () => services.log.show());
  const site = async (): Promise<Site> => ({ workspace: await services.workspace(), secrets: context.secrets });
  services.command('deputy.setUpModel', async () => (await import('./set-up-model.ts')).setUpModel(await site()));
  services.command('deputy.resumeWithModel', async (run: RunArgument) =>
    (await import('./resume-with-model.ts')).resumeWithModel(await services.engine(), await site(), runIdOf(run)),
  );
  services.command('deputy.signInToServer', async () => (await import('./mcp-sign-in.ts')).signInToServer(services));
  services.command('deputy.signOutOfServer', async () => (await import('./mcp-sign-in.ts')).signOutOfServer(services));

  followWalkthrough(services);

  const participant = vscode.chat.createChatParticipant('deputy.participant', async (...args) =>
    (await import('./participant.ts')).answerInChat(await services.engine(), ...args),
  );
  participant.iconPath = vscode.Uri.joinPath(context.extensionUri, 'media', 'icon.png');
  context.subscriptions.push(participant);
}
