import { messageOf } from '../../system/errors.ts';

/**
 * The user's messages on their way into a chat. Each passes its hooks before it is journalled, and hooks take time, so
 * the messages wait here and are taken in order. The run goes on meanwhile, but does not end.
 */
export class Inbox {
  readonly #onRefused: (text: string) => void;
  readonly #onTaken: () => void;
  #size = 0;
  #last = Promise.resolve();
  #refusal: string | undefined;

  constructor(onRefused: (text: string) => void, onTaken: () => void) {
    this.#onRefused = onRefused;
    this.#onTaken = onTaken;
  }

  get isEmpty(): boolean {
    return this.#size === 0;
  }

  /** Why the last message was refused, if it was. */
  get refusal(): string | undefined {
    return this.#refusal;
  }

  /** `accept` journals the message, or throws the reason to refuse it. */
  add(text: string, accept: () => Promise<void>): void {
    const take = async (): Promise<void> => {
      try {
        await accept();
        this.#refusal = undefined;
      } catch (error) {
        this.#refusal = messageOf(error);
        this.#onRefused(`${this.#refusal}\nYour message was:\n${text}`);
      } finally {
        this.#size--;
        this.#onTaken();
      }
    };
    this.#size++;
    this.#last = this.#last.then(take).catch(() => undefined);
  }

  /** Waits until the messages that are here now have been taken. */
  drain(): Promise<void> {
    return this.#last;
  }
}
