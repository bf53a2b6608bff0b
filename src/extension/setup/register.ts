import * as vscode from 'vscode';
import type { Services } from '../services.ts';

export function register(services: Services): void {
  const { context } = services;
  services.command('deputy.showLog', () => services.log.show());
  services.command('deputy.setUpModel', async () => (await import('./set-up-model.ts')).setUpModel(context.secrets));

  const participant = vscode.chat.createChatParticipant('deputy.participant', async (...args) =>
    (await import('./participant.ts')).answerInChat(await services.engine(), ...args),
  );
  participant.iconPath = vscode.Uri.joinPath(context.extensionUri, 'media', 'icon.png');
  context.subscriptions.push(participant);
}
