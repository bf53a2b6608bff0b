import * as vscode from 'vscode';
import { conversationOf, type RunSummary } from '../../protocol/summary.ts';
import type { Services } from '../services.ts';
import { selectionAttachment } from './attachments.ts';
import { Connection } from './connection.ts';
import { pickConversation } from './history.ts';
import type { Live } from './live.ts';

export interface ChatRequest {
  /** Starts a new chat with this as the main agent. */
  readonly agent?: string;
  readonly conversationId?: string;
  readonly draft?: string;
}

/** The chat in the side bar. VS Code makes its webview when it is first shown, and again after the user hid it. */
export class ChatView {
  readonly #services: Services;
  readonly #live: Live;
  readonly #resolved = new vscode.EventEmitter<Connection>();
  #view: vscode.WebviewView | undefined;
  #connection: Connection | undefined;
  #title: string | undefined;

  constructor(services: Services, live: Live) {
    this.#services = services;
    this.#live = live;
    live.onPrompts(() => this.#updateBadge());
  }

  get visible(): boolean {
    return this.#view?.visible ?? false;
  }

  get conversationId(): string | undefined {
    return this.#connection?.runId;
  }

  resolve(view: vscode.WebviewView): void {
    const connection = new Connection(this.#services, this.#live, view.webview, {
      page: 'chat',
      onRun: (run) => this.#describe(run),
      onDeleted: () => void connection.show(undefined),
    });
    view.onDidDispose(() => {
      connection.dispose();
      this.#view = undefined;
      this.#connection = undefined;
      this.#describe(undefined);
    });
    this.#view = view;
    this.#connection = connection;
    this.#updateBadge();
    this.#resolved.fire(connection);
  }

  async open({ agent, conversationId, draft }: ChatRequest = {}): Promise<void> {
    const connection = await this.#reveal();
    if (conversationId) await connection.show(conversationOf(conversationId));
    else if (agent) await connection.show(undefined);
    connection.post({ type: 'compose', agent, text: draft });
  }

  async startNew(): Promise<void> {
    const connection = await this.#reveal();
    await connection.show(undefined);
    connection.post({ type: 'compose' });
  }

  async addSelection(): Promise<void> {
    const attachment = selectionAttachment();
    (await this.#reveal()).post({ type: 'compose', attachment });
  }

  async showHistory(): Promise<void> {
    const conversationId = await pickConversation(await this.#services.engine());
    if (conversationId) await this.open({ conversationId });
  }

  async #reveal(): Promise<Connection> {
    const connection = this.#connection ?? new Promise<Connection>((resolve) => this.#resolved.event(resolve));
    await vscode.commands.executeCommand('deputy.chat.focus');
    return connection;
  }

  #describe(run: RunSummary | undefined): void {
    if (run?.title === this.#title) return;
    this.#title = run?.title;
    if (this.#view) this.#view.description = run?.title;
    void vscode.commands.executeCommand('setContext', 'deputy.chatOpen', run !== undefined);
  }

  #updateBadge(): void {
    const value = this.#live.prompts.length;
    // A badge of 0 is hidden, whereas removing the badge leaves the old number on show.
    if (this.#view) this.#view.badge = { value, tooltip: vscode.l10n.t('{0} waiting for your answer', value) };
  }
}
