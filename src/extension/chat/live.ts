import * as vscode from 'vscode';
import type { Engine } from '../../core/engine.ts';
import type { Update } from '../../protocol/commands.ts';
import { nextParts } from '../../protocol/parts.ts';
import type { Prompt } from '../../protocol/prompts.ts';
import { conversationOf, isOrchestrated } from '../../protocol/summary.ts';
import type { Part, TitledPrompt } from '../../protocol/views.ts';
import type { Services } from '../services.ts';

/** What this window's runs have under way that no journal holds, so that a page opened midway misses nothing. */
export class Live {
  prompts: readonly TitledPrompt[] = [];
  readonly #parts = new Map<string, readonly Part[]>();
  readonly #promptsChanged = new vscode.EventEmitter<readonly TitledPrompt[]>();
  readonly #streamed = new vscode.EventEmitter<Part>();
  readonly onPrompts = this.#promptsChanged.event;
  readonly onPart = this.#streamed.event;

  constructor(services: Services) {
    services.onEngine((engine) => {
      this.prompts = engine.prompts().map((prompt) => titled(engine, prompt));
      services.context.subscriptions.push({ dispose: engine.subscribe((update) => this.#take(engine, update)) });
    });
  }

  partsOf(runId: string): readonly Part[] {
    return this.#parts.get(runId) ?? [];
  }

  #take(engine: Engine, update: Update): void {
    if (update.type === 'prompts') {
      const known = new Map(this.prompts.map((prompt) => [prompt.id, prompt]));
      this.prompts = update.prompts.map((prompt) => known.get(prompt.id) ?? titled(engine, prompt));
      this.#promptsChanged.fire(this.prompts);
    } else if (update.type !== 'deleted') {
      const runId = update.type === 'event' ? update.summary.id : update.runId;
      const parts = nextParts(this.partsOf(runId), update);
      if (parts.length > 0) this.#parts.set(runId, parts);
      else this.#parts.delete(runId);
      if (update.type !== 'event') this.#streamed.fire(update);
    }
  }
}

function titled(engine: Engine, prompt: Prompt): TitledPrompt {
  const { id, kind, title } = engine.tree(conversationOf(prompt.runId));
  const asker = engine.tree(prompt.runId);
  // A workflow runs the same check for each of its candidates, in that candidate's worktree.
  const candidate = isOrchestrated(asker) && prompt.kind === 'permission' ? prompt.worktreeOf : undefined;
  return {
    ...prompt,
    title: candidate ? engine.tree(candidate).title : asker.title,
    conversation: { id, kind, title },
  };
}
