import { randomUUID } from 'node:crypto';
import type { Update } from '../../protocol/commands.ts';
import type { Answer, Answers, Asks, Prompt, PromptKind } from '../../protocol/prompts.ts';
import { UserError } from '../errors.ts';

interface Waiting {
  readonly prompt: Prompt;
  /** Settles the prompt when it no longer needs the user. */
  reconsider(): void;
  settle(answer: unknown): void;
}

export interface Asking<Kind extends PromptKind> {
  readonly runId: string;
  readonly chain: readonly string[];
  readonly kind: Kind;
  readonly ask: Asks[Kind];
  readonly signal: AbortSignal;
  readonly mayAsk: () => boolean;
  readonly settled?: (() => Answers[Kind] | undefined) | undefined;
}

/** The prompts that wait for the user, from all conversations. */
export class PromptDesk {
  readonly #waiting = new Map<string, Waiting>();
  readonly #emit: (update: Update) => void;

  constructor(emit: (update: Update) => void) {
    this.#emit = emit;
  }

  list(): Prompt[] {
    return [...this.#waiting.values()].map((waiting) => waiting.prompt);
  }

  /** Gives undefined when the run stops, or loses the right to ask, before an answer comes. */
  ask<Kind extends PromptKind>(asking: Asking<Kind>): Promise<Answers[Kind] | undefined> {
    const { runId, chain, kind, signal } = asking;
    const prompt = { ...asking.ask, id: randomUUID(), runId, chain, kind } as Prompt;
    return new Promise((resolve) => {
      const settle = (answer: unknown): void => {
        signal.removeEventListener('abort', reconsider);
        this.#waiting.delete(prompt.id);
        resolve(answer as Answers[Kind] | undefined);
        this.#emit({ type: 'prompts', prompts: this.list() });
      };
      const reconsider = (): void => {
        try {
          const answer = signal.aborted ? undefined : asking.settled?.();
          if (answer || signal.aborted || !asking.mayAsk()) settle(answer);
        } catch {
          // Settings that have just been broken settle nothing: the user still decides.
        }
      };
      signal.addEventListener('abort', reconsider);
      this.#waiting.set(prompt.id, { prompt, reconsider, settle });
      this.#emit({ type: 'prompts', prompts: this.list() });
    });
  }

  answer(promptId: string, answer: Answer): void {
    const waiting = this.#waiting.get(promptId);
    if (waiting?.prompt.kind !== answer.kind) throw new UserError('That request no longer waits for an answer.');
    waiting.settle(answer);
    // By then the run that asked has stored what the answer allows.
    setImmediate(() => this.reconsider());
  }

  reconsider(): void {
    for (const waiting of this.#waiting.values()) waiting.reconsider();
  }
}
