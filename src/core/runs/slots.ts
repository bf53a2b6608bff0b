/** Limits how many subagents work at once. One that waits for its children gives its slot back, so none deadlocks. */
export class Slots {
  readonly #size: number;
  readonly #holders = new Set<string>();
  readonly #queue: { readonly runId: string; readonly admit: () => void }[] = [];

  constructor(size: number) {
    this.#size = size;
  }

  /** A run that has begun goes before those that have not, so that trees finish. */
  async take(runId: string, signal: AbortSignal, place: 'first' | 'last'): Promise<void> {
    if (this.#holders.size < this.#size) this.#holders.add(runId);
    if (!this.#holders.has(runId) && !signal.aborted) {
      await new Promise<void>((resolve) => {
        const admit = (): void => {
          signal.removeEventListener('abort', admit);
          this.#queue.splice(this.#queue.indexOf(waiter), 1);
          resolve();
        };
        const waiter = { runId, admit };
        this.#queue[place === 'first' ? 'unshift' : 'push'](waiter);
        signal.addEventListener('abort', admit);
      });
    }
    signal.throwIfAborted();
  }

  give(runId: string): void {
    const next = this.#holders.delete(runId) ? this.#queue[0] : undefined;
    if (!next) return;
    this.#holders.add(next.runId);
    next.admit();
  }
}
