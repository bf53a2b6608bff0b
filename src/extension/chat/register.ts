import * as vscode from 'vscode';
import type { Services } from '../services.ts';
import type { ChatRequest } from './chat-view.ts';
import type { Views } from './views.ts';

const ON_SHOWN_CHAT = {
  'deputy.openChatTranscript': 'deputy.openTranscript',
  'deputy.renameChat': 'deputy.renameRun',
  'deputy.deleteChat': 'deputy.deleteRun',
};

export function register(services: Services): void {
  let loading: Promise<Views> | undefined;
  const views = (): Promise<Views> => {
    loading ??= import('./views.ts').then(({ openViews }) => openViews(services));
    return loading;
  };

  services.context.subscriptions.push(
    vscode.window.registerWebviewViewProvider(
      'deputy.chat',
      { resolveWebviewView: async (view) => (await views()).chat.resolve(view) },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
    vscode.window.registerWebviewPanelSerializer('deputy.chatTab', {
      deserializeWebviewPanel: async (panel) => (await views()).chat.adopt(panel),
    }),
    vscode.window.registerWebviewPanelSerializer('deputy.transcript', {
      deserializeWebviewPanel: async (panel) => void (await views()).transcripts.adopt(panel),
    }),
    vscode.window.registerWebviewPanelSerializer('deputy.workflow', {
      deserializeWebviewPanel: async (panel) => void (await views()).workflows.adopt(panel),
    }),
  );
  // A run's prompts must reach the user even if no view has been opened.
  services.onEngine(() => void views());

  services.command('deputy.openTranscript', async (run: string | { id: string }) =>
    (await views()).transcripts.open(typeof run === 'string' ? run : run.id),
  );
  services.command('deputy.openWorkflowRun', async (run: string | { id: string }) =>
    (await views()).workflows.open(typeof run === 'string' ? run : run.id),
  );
  services.command('deputy.openChat', async (request?: ChatRequest | string) =>
    (await views()).chat.open(typeof request === 'string' ? { conversationId: request } : request),
  );
  services.command('deputy.openChatInTab', async () => (await views()).chat.moveToTab());
  services.command('deputy.openChatInSideBar', async () => (await views()).chat.moveToSideBar());
  services.command('deputy.openProposal', async (promptId: string) => (await views()).proposals.open(promptId));
  services.command('deputy.allowProposal', async (uri: vscode.Uri) => (await views()).proposals.answer(uri, 'once'));
  services.command('deputy.refuseProposal', async (uri: vscode.Uri) => (await views()).proposals.answer(uri, 'refuse'));
  services.command('deputy.newChat', async () => (await views()).chat.startNew());
  services.command('deputy.chatHistory', async () => (await views()).chat.showHistory());
  services.command('deputy.addToChat', async () => (await views()).chat.addSelection());
  for (const [command, onRun] of Object.entries(ON_SHOWN_CHAT)) {
    services.command(command, async () => vscode.commands.executeCommand(onRun, (await views()).chat.conversationId));
  }
}
