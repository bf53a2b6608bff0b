import * as vscode from 'vscode';
import type { Engine } from '../../core/engine.ts';
import { messageOf, UserError } from '../../core/system/errors.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import type { Services } from '../services.ts';
import { GuidedError, showLogStep, showWithSteps } from './next-step.ts';

/** The services of one window, from activation until it closes. */
export class WindowServices implements Services {
  readonly context: vscode.ExtensionContext;
  readonly log = vscode.window.createOutputChannel('Deputy', { log: true });
  readonly #engineLoaded = new vscode.EventEmitter<Engine>();
  #workspace: Promise<Workspace> | undefined;
  #loading: Promise<Engine> | undefined;
  #engine: Engine | undefined;

  constructor(context: vscode.ExtensionContext) {
    this.context = context;
    context.subscriptions.push(this.log, this.#engineLoaded);
  }

  workspace = (): Promise<Workspace> => {
    this.#workspace ??= import('./workspace.ts').then(({ windowWorkspace }) => windowWorkspace(this.context));
    return this.#workspace;
  };

  engine = (): Promise<Engine> => {
    this.#loading ??= import('./engine.ts').then(async ({ windowEngine }) => {
      this.#engine = await windowEngine(this);
      this.#engineLoaded.fire(this.#engine);
      return this.#engine;
    });
    return this.#loading;
  };

  onEngine = (listener: (engine: Engine) => void): void => {
    if (this.#engine) listener(this.#engine);
    else this.#engineLoaded.event(listener);
  };

  command = <Args extends unknown[]>(id: string, handler: (...args: Args) => unknown): void => {
    const guarded = async (...args: Args): Promise<unknown> => {
      try {
        return await handler(...args);
      } catch (error) {
        return this.showError(error);
      }
    };
    this.context.subscriptions.push(vscode.commands.registerCommand(id, guarded));
  };

  showError = (error: unknown): void => {
    if (error instanceof vscode.CancellationError) return;
    const expected = error instanceof UserError;
    this.log.error(error instanceof Error && !expected ? error : messageOf(error));
    const steps = error instanceof GuidedError ? error.steps : expected ? [] : [showLogStep()];
    showWithSteps('error', messageOf(error), steps);
  };

  async close(): Promise<void> {
    await this.#engine?.close();
  }
}
