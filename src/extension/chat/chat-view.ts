import * as vscode from 'vscode';
import { headline } from '../../protocol/format.ts';
import { conversationOf, type RunSummary } from '../../protocol/summary.ts';
import type { Draft } from '../../protocol/views.ts';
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

/** The one chat of a window, in the side bar or in an editor tab. VS Code makes and drops its webview as it moves. */
export class ChatView {
  readonly #services: Services;
  readonly #live: Live;
  readonly #connected = new vscode.EventEmitter<Connection>();
  #place: vscode.WebviewView | vscode.WebviewPanel | undefined;
  #connection: Connection | undefined;
  /** What the last webview showed, for the next one. */
  #carried: { readonly runId: string | undefined; readonly draft: Draft } | undefined;
  #isOpen = false;

  constructor(services: Services, live: Live) {
    this.#services = services;
    this.#live = live;
  }

  get visible(): boolean {
    return this.#place?.visible ?? false;
  }

  get conversationId(): string | undefined {
    return this.#connection?.runId;
  }

  get #tab(): vscode.WebviewPanel | undefined {
    return this.#place && 'reveal' in this.#place ? this.#place : undefined;
  }

  resolve(view: vscode.WebviewView): void {
    if (!this.#tab) this.#connect(view);
  }

  /** Takes over a new tab, or one from before a reload. */
  adopt(panel: vscode.WebviewPanel): void {
    if (this.#tab) return void panel.dispose();
    panel.iconPath = new vscode.ThemeIcon('comment-discussion');
    this.#connect(panel);
    void setContext('deputy.chatInTab', true);
    panel.onDidDispose(() => void setContext('deputy.chatInTab', false));
  }

  async moveToTab(): Promise<void> {
    if (this.#tab) return this.#tab.reveal();
    if (this.visible) await vscode.commands.executeCommand('workbench.action.closeAuxiliaryBar');
    const options = { retainContextWhenHidden: true };
    this.adopt(vscode.window.createWebviewPanel('deputy.chatTab', 'Deputy', vscode.ViewColumn.Active, options));
  }

  async moveToSideBar(): Promise<void> {
    this.#tab?.dispose();
    await setContext('deputy.chatInTab', false);
    await this.open();
  }

  async open({ agent, conversationId, draft }: ChatRequest = {}): Promise<void> {
    const connection = await this.#reveal();
    const wanted = conversationId && conversationOf(conversationId);
    if (wanted ? wanted !== connection.runId : agent) await connection.show(wanted);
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
    const connection = this.#connection ?? new Promise<Connection>((resolve) => this.#connected.event(resolve));
    if (this.#tab) this.#tab.reveal();
    else await vscode.commands.executeCommand('deputy.chat.focus');
    return connection;
  }

  #connect(place: vscode.WebviewView | vscode.WebviewPanel): void {
    this.#disconnect();
    const connection = new Connection(this.#services, this.#live, place.webview, {
      page: 'chat',
      onRun: (run) => this.#describe(run),
      onDeleted: () => void connection.show(undefined),
    });
    place.onDidDispose(() => this.#place === place && this.#disconnect());
    this.#place = place;
    this.#connection = connection;
    if (this.#carried) {
      void connection.show(this.#carried.runId);
      connection.draft = this.#carried.draft;
      connection.post({ type: 'draft', draft: connection.draft });
    }
    this.#connected.fire(connection);
  }

  #disconnect(): void {
    if (!this.#connection) return;
    // A page that never loaded knows less than the next one may remember.
    if (this.#connection.isChosen) this.#carried = { runId: this.#connection.runId, draft: this.#connection.draft };
    this.#connection.dispose();
    this.#connection = undefined;
    this.#place = undefined;
    this.#describe(undefined);
  }

  #describe(run: RunSummary | undefined): void {
    const title = run ? headline(run.title, 40) : 'Deputy';
    if (this.#tab && this.#tab.title !== title) this.#tab.title = title;
    if (this.#isOpen === (run !== undefined)) return;
    this.#isOpen = run !== undefined;
    void setContext('deputy.chatOpen', this.#isOpen);
  }
}

function setContext(key: string, value: boolean): Thenable<unknown> {
  return vscode.commands.executeCommand('setContext', key, value);
}
