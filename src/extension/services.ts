import type * as vscode from 'vscode';
import type { Engine } from '../core/engine.ts';
import type { Workspace } from '../core/system/workspace.ts';

/** What every feature is given. A feature's `register.ts` loads at start-up, so it imports the rest with `import()`. */
export interface Services {
  readonly context: vscode.ExtensionContext;
  readonly log: vscode.LogOutputChannel;
  workspace(): Promise<Workspace>;
  /** Loads the engine on first use. It reads runs with no model and no trust, and asks for both when one starts. */
  engine(): Promise<Engine>;
  /** Calls back once the engine has loaded, without loading it. */
  onEngine(listener: (engine: Engine) => void): void;
  /** Registers a command whose errors are logged and shown. */
  command<Args extends unknown[]>(id: string, handler: (...args: Args) => unknown): void;
  /** Logs an error and shows it, with a button for the next step where there is one. */
  showError(this: void, error: unknown): void;
}
