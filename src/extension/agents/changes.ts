import * as vscode from 'vscode';
import type { Workspace } from '../../core/system/workspace.ts';
import type { Services } from '../services.ts';

const SETTLE_MS = 100;
/** How long a watcher takes to start, on an idle machine and on a busy one. */
const WATCHER_START_MS = [1000, 10_000];

type Patterns = (workspace: Workspace) => vscode.RelativePattern[];

/** Tells when the files behind a view may have changed. It watches nothing until somebody looks at them. */
export class Changes implements vscode.Disposable {
  readonly #services: Services;
  readonly #load: () => Promise<{ watchedPatterns: Patterns }>;
  readonly #emitter = new vscode.EventEmitter<void>();
  readonly #watchers = new Map<string, vscode.FileSystemWatcher>();
  readonly #listeners: vscode.Disposable[];
  #timer: NodeJS.Timeout | undefined;
  readonly event = this.#emitter.event;

  constructor(services: Services, load: () => Promise<{ watchedPatterns: Patterns }>) {
    this.#services = services;
    this.#load = load;
    this.#listeners = [
      vscode.workspace.onDidChangeWorkspaceFolders(this.announce),
      // No watcher sees through a link, or into a folder that the user has excluded from watching.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.announce()),
      vscode.workspace.onDidSaveTextDocument(
        ({ languageId }) => /markdown|chatagent|yaml/.test(languageId) && this.announce(),
      ),
    ];
  }

  announce = (): void => {
    if (this.#watchers.size === 0) return;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#emitter.fire();
      this.watch().catch((error) => this.#services.showError(error));
    }, SETTLE_MS);
  };

  /** Brings the watchers in line with the folders and plugins that there are now. */
  async watch(): Promise<void> {
    const { watchedPatterns } = await this.#load();
    const patterns = watchedPatterns(await this.#services.workspace());
    const wanted = new Map(patterns.map((each) => [`${each.baseUri.fsPath}/${each.pattern}`, each]));
    for (const [key, watcher] of this.#watchers) {
      if (wanted.delete(key)) continue;
      watcher.dispose();
      this.#watchers.delete(key);
    }
    for (const [key, pattern] of wanted) {
      const watcher = vscode.workspace.createFileSystemWatcher(pattern);
      for (const on of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) on(this.announce);
      this.#watchers.set(key, watcher);
    }
    // A new watcher misses what happens while it starts, such as a file written right after its folder was made.
    if (wanted.size > 0) for (const ms of WATCHER_START_MS) setTimeout(this.announce, ms);
  }

  dispose(): void {
    clearTimeout(this.#timer);
    for (const each of [this.#emitter, ...this.#listeners, ...this.#watchers.values()]) each.dispose();
    this.#watchers.clear();
  }
}
