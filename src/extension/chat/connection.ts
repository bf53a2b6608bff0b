import type * as vscode from 'vscode';
import { messageOf, UserError } from '../../core/system/errors.ts';
import type { Update } from '../../protocol/commands.ts';
import { conversationOf, type RunSummary } from '../../protocol/summary.ts';
import { type Call, type Draft, type HostMessage, pageMessage } from '../../protocol/views.ts';
import { watchChangeStates } from '../runs/change-state.ts';
import { type WatchedRun, watchRun } from '../runs/source.ts';
import type { Services } from '../services.ts';
import { GuidedError } from '../setup/next-step.ts';
import { answerCall, type Page } from './calls.ts';
import { Feed } from './feed.ts';
import type { Live } from './live.ts';
import { loadPage } from './page.ts';

export interface PageOwner {
  readonly page: Page['name'];
  /** The page shows another run or none, or its run has changed. */
  onRun(run: RunSummary | undefined): void;
  onDeleted(): void;
}

/** The extension's end of one webview: it keeps the page up to date with one run, and answers the page's calls. */
export class Connection {
  runId: string | undefined;
  draft: Draft = {};
  /** Whether it has been settled what to show, which wins over what the page remembers. */
  isChosen = false;
  readonly #services: Services;
  readonly #live: Live;
  readonly #webview: vscode.Webview;
  readonly #owner: PageOwner;
  readonly #subscriptions: vscode.Disposable[];
  /** Holds what is posted before the handshake. */
  #held: HostMessage[] | undefined = [];
  #feed: Feed | undefined;
  #watch: WatchedRun | undefined;
  #changeStates: ReturnType<typeof watchChangeStates> | undefined;
  #showing = Promise.resolve();
  #sending: Promise<unknown> = Promise.resolve();

  constructor(services: Services, live: Live, webview: vscode.Webview, owner: PageOwner) {
    this.#services = services;
    this.#live = live;
    this.#webview = webview;
    this.#owner = owner;
    this.#subscriptions = [
      webview.onDidReceiveMessage((message) => this.#receive(message)),
      live.onPart((part) => this.#feed?.take(part)),
      live.onPrompts((prompts) => this.#held ?? this.post({ type: 'prompts', prompts })),
    ];
    loadPage(services.context, webview, owner.page);
  }

  /** Whether this is the run shown or one of its descendants. */
  covers(runId: string): boolean {
    // A page that is still loading has no feed yet.
    return this.runId === conversationOf(runId) || this.#feed?.summary(runId) !== undefined;
  }

  post(message: HostMessage): void {
    if (this.#held) this.#held.push(message);
    else void this.#webview.postMessage(message);
  }

  show(runId: string | undefined): Promise<void> {
    this.runId = runId;
    this.isChosen = true;
    if (!this.#held) this.#showing = this.#follow(runId);
    return this.#showing;
  }

  dispose(): void {
    this.#held = [];
    this.#unfollow();
    for (const subscription of this.#subscriptions) subscription.dispose();
  }

  async #follow(runId: string | undefined): Promise<void> {
    this.#unfollow();
    const feed = new Feed(runId ?? '', (message) => this.post(message));
    this.#feed = feed;
    const listener = (update: Update): void => {
      feed.take(update);
      if (update.type === 'event' && update.summary.id === runId) this.#owner.onRun(update.summary);
      if (update.type === 'event' && update.event.type === 'outcome') this.#changeStates?.look();
      if (update.type === 'deleted') this.#owner.onDeleted();
    };
    let root = '';
    let watch: WatchedRun | undefined;
    let problem: string | undefined;
    try {
      ({ root } = await this.#services.workspace());
      if (runId !== undefined) watch = await watchRun(this.#services, runId, listener);
    } catch (error) {
      problem = messageOf(error);
    }
    if (this.#feed !== feed) return watch?.dispose();
    this.#watch = watch;
    this.runId = watch?.tree.id;
    this.post({ type: 'show', root, runId: this.runId, problem });
    if (watch) {
      feed.start(watch.tree, watch.events, this.#live.partsOf(watch.tree.id));
      this.#changeStates = watchChangeStates(
        this.#services,
        () => feed.tree,
        (states) => this.post({ type: 'changeStates', states }),
      );
    }
    this.#owner.onRun(watch && feed.summary(watch.tree.id));
  }

  #unfollow(): void {
    this.#watch?.dispose();
    this.#feed?.dispose();
    this.#changeStates?.dispose();
    this.#changeStates = undefined;
    this.#watch = undefined;
    this.#feed = undefined;
  }

  async #receive(message: unknown): Promise<void> {
    const parsed = pageMessage.safeParse(message);
    if (!parsed.success)
      return this.#services.log.warn(`Ignored a malformed message from a view: ${parsed.error.message}`);
    const { id, call } = parsed.data;
    try {
      // Preparing a message takes a moment, and a Stop that follows it must not arrive first.
      if (call.type === 'control' && call.command.type === 'stop') await this.#sending;
      const answer = this.#answer(call);
      if (call.type === 'send') this.#sending = answer.catch(() => undefined);
      this.post({ type: 'result', id, value: await answer });
      if (call.type === 'act') this.#changeStates?.look();
    } catch (error) {
      // A notification would cover the box that holds the message, so it is used only when it has a button.
      const isForBox = call.type === 'send' && error instanceof UserError && !(error instanceof GuidedError);
      if (isForBox) this.post({ type: 'refused', reason: error.message });
      else this.#services.showError(error);
      this.post({ type: 'result', id, failed: true });
    }
  }

  async #answer(call: Call): Promise<unknown> {
    if (call.type === 'draft') {
      this.draft = { ...this.draft, ...call.draft };
      return undefined;
    }
    if (call.type !== 'ready') {
      // A message sent while a chat is still opening belongs to that chat.
      await this.#showing;
      const run = this.#feed?.tree;
      const page = { name: this.#owner.page, run, show: (runId: string) => this.show(runId) };
      return answerCall(this.#services, page, call);
    }
    const held = this.#held ?? [];
    this.#held = undefined;
    await this.show(this.isChosen ? this.runId : call.runId);
    for (const message of [{ type: 'prompts' as const, prompts: this.#live.prompts }, ...held]) this.post(message);
    return undefined;
  }
}
