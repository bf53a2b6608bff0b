import { randomUUID } from 'node:crypto';
import type { Update } from '../../../protocol/commands.ts';
import type { Answer, Answers, Asks, Prompt, PromptKind } from '../../../protocol/prompts.ts';
import { UserError } from '../../system/errors.ts';

interface Pending {
  readonly prompt: Prompt;
  /** Closes the prompt if it no longer needs the user. */
  reconsider(): void;
  finish(answer: unknown): void;
}

export interface PromptRequest<Kind extends PromptKind> {
  readonly runId: string;
  readonly chain: readonly string[];
  readonly kind: Kind;
  readonly ask: Asks[Kind];
  readonly signal: AbortSignal;
  readonly mayAsk: () => boolean;
  readonly autoAnswer?: (() => Answers[Kind] | undefined) | undefined;
}

/** The prompts that wait for the user, from all conversations. */
export class PendingPrompts {
  readonly #waiting = new Map<string, Pending>();
  readonly #emit: (update: Update) => void;

  constructor(emit: (update: Update) => void) {
    this.#emit = emit;
  }

  list(): Prompt[] {
    return [...this.#waiting.values()].map((waiting) => waiting.prompt);
  }

  /** Gives undefined when the run stops, or loses the right to ask, before an answer comes. */
  ask<Kind extends PromptKind>(request: PromptRequest<Kind>): Promise<Answers[Kind] | undefined> {
    const { runId, chain, kind, signal } = request;
    const prompt = { ...request.ask, id: randomUUID(), runId, chain, kind } as Prompt;
    return new Promise((resolve) => {
      const finish = (answer: unknown): void => {
        signal.removeEventListener('abort', reconsider);
        this.#waiting.delete(prompt.id);
        resolve(answer as Answers[Kind] | undefined);
        this.#emit({ type: 'prompts', prompts: this.list() });
      };
      const reconsider = (): void => {
        try {
          const answer = signal.aborted ? undefined : request.autoAnswer?.();
          if (answer || signal.aborted || !request.mayAsk()) finish(answer);
        } catch {
          // A settings file is broken at the moment, so the user has to decide.
        }
      };
      signal.addEventListener('abort', reconsider);
      this.#waiting.set(prompt.id, { prompt, reconsider, finish });
      this.#emit({ type: 'prompts', prompts: this.list() });
    });
  }

  answer(promptId: string, answer: Answer): void {
    const waiting = this.#waiting.get(promptId);
    if (waiting?.prompt.kind !== answer.kind) throw new UserError('That request no longer waits for an answer.');
    waiting.finish(answer);
    // The answer may allow other waiting calls too, once the run that asked has stored its rules.
    setImmediate(() => this.reconsider());
  }

  reconsider(): void {
    for (const waiting of this.#waiting.values()) waiting.reconsider();
  }
}
