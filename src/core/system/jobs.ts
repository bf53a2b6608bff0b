/** A conversation's background commands. A run can stop only the jobs that it started. */
export class Jobs {
  readonly #running = new Map<string, { readonly runId: string; readonly controller: AbortController }>();

  /** Registers a job until `remove` is called. The signal aborts when the job is stopped. */
  add(runId: string, id: string): AbortSignal {
    const controller = new AbortController();
    this.#running.set(id, { runId, controller });
    return controller.signal;
  }

  remove(id: string): void {
    this.#running.delete(id);
  }

  count(runId: string): number {
    return [...this.#running.values()].filter((job) => job.runId === runId).length;
  }

  stopAll(runId: string): void {
    for (const id of this.#running.keys()) this.stop(runId, id);
  }

  /** Gives false when the run has no job with that id. */
  stop(runId: string, id: string): boolean {
    const job = this.#running.get(id);
    if (job?.runId !== runId) return false;
    job.controller.abort();
    return true;
  }
}
