import * as vscode from 'vscode';
import type { Services } from '../services.ts';

export function register(services: Services): void {
  const { context } = services;
  services.command('deputy.showLog', () => services.log.show());
  services.command('deputy.setUpModel', async () => {
    const done = await (await import('./set-up-model.ts')).setUpModel(context.secrets);
    if (done)
      void vscode.window.showInformationMessage(vscode.l10n.t('The model is set up. The next run will use it.'));
  });

  const participant = vscode.chat.createChatParticipant('deputy.participant', async (...args) =>
    (await import('./participant.ts')).answerInChat(await services.engine(), ...args),
  );
  participant.iconPath = vscode.Uri.joinPath(context.extensionUri, 'media', 'icon.png');
  context.subscriptions.push(participant);
}
