import * as vscode from 'vscode';
import type { Update } from '../../protocol/commands.ts';
import { nextParts } from '../../protocol/parts.ts';
import type { Prompt } from '../../protocol/prompts.ts';
import type { Part } from '../../protocol/views.ts';
import type { Services } from '../services.ts';

/** What this window's runs have under way that no journal holds, so that a page opened midway misses nothing. */
export class Live {
  prompts: readonly Prompt[] = [];
  readonly #parts = new Map<string, readonly Part[]>();
  readonly #promptsChanged = new vscode.EventEmitter<readonly Prompt[]>();
  readonly #streamed = new vscode.EventEmitter<Part>();
  readonly onPrompts = this.#promptsChanged.event;
  readonly onPart = this.#streamed.event;

  constructor(services: Services) {
    services.onEngine((engine) => {
      this.prompts = engine.prompts();
      services.context.subscriptions.push({ dispose: engine.subscribe((update) => this.#take(update)) });
    });
  }

  partsOf(runId: string): readonly Part[] {
    return this.#parts.get(runId) ?? [];
  }

  #take(update: Update): void {
    if (update.type === 'prompts') {
      this.prompts = update.prompts;
      this.#promptsChanged.fire(update.prompts);
    } else if (update.type !== 'deleted') {
      const runId = update.type === 'event' ? update.summary.id : update.runId;
      const parts = nextParts(this.partsOf(runId), update);
      if (parts.length > 0) this.#parts.set(runId, parts);
      else this.#parts.delete(runId);
      if (update.type !== 'event') this.#streamed.fire(update);
    }
  }
}
