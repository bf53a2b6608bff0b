/** Limits how many subagents work at once. One that waits for its children gives its slot back, so none deadlocks. */
export class Slots {
  readonly #size: number;
  readonly #holders = new Set<string>();
  readonly #queue: { readonly runId: string; readonly wake: () => void }[] = [];

  constructor(size: number) {
    this.#size = size;
  }

  /** A run that has begun goes before those that have not, so that trees finish. */
  async acquire(runId: string, signal: AbortSignal, position: 'first' | 'last'): Promise<void> {
    if (this.#holders.size < this.#size) this.#holders.add(runId);
    if (!this.#holders.has(runId) && !signal.aborted) {
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          signal.removeEventListener('abort', wake);
          this.#queue.splice(this.#queue.indexOf(waiter), 1);
          resolve();
        };
        const waiter = { runId, wake };
        this.#queue[position === 'first' ? 'unshift' : 'push'](waiter);
        signal.addEventListener('abort', wake);
      });
    }
    signal.throwIfAborted();
  }

  release(runId: string): void {
    const next = this.#holders.delete(runId) ? this.#queue[0] : undefined;
    if (!next) return;
    this.#holders.add(next.runId);
    next.wake();
  }
}
