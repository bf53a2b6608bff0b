import { ProcessScope } from './process.ts';

interface Job {
  readonly runId: string;
  /** It goes on when its run has answered. */
  readonly lasts: boolean;
  readonly controller: AbortController;
}

/** A conversation's background commands. A run can stop only the jobs that it started. */
export class Jobs {
  readonly #running = new Map<string, Job>();
  readonly #listeners = new Map<string, (note: string) => void>();
  /** Notes for a run that is between two answers. */
  readonly #waiting = new Map<string, string[]>();
  #scope: ProcessScope | undefined;

  /** Whether no lasting job has been started since `close`. */
  get isEmpty(): boolean {
    return this.#scope === undefined;
  }

  /** The scope of lasting jobs, and of all that they start. */
  get scope(): ProcessScope {
    this.#scope ??= new ProcessScope();
    return this.#scope;
  }

  /** Registers a job until `remove` is called. The signal aborts when the job is stopped. */
  add(runId: string, id: string, lasts: boolean): AbortSignal {
    const controller = new AbortController();
    this.#running.set(id, { runId, lasts, controller });
    return controller.signal;
  }

  /** The job has ended. Its run gets the note now, or else when it next starts. */
  remove(id: string, note: string): void {
    const job = this.#running.get(id);
    this.#running.delete(id);
    if (job && !job.controller.signal.aborted) this.#tell(job.runId, note);
  }

  /** Gives the function that ends the listening. */
  listen(runId: string, listener: (note: string) => void): () => void {
    for (const note of this.#waiting.get(runId) ?? []) listener(note);
    this.#waiting.delete(runId);
    this.#listeners.set(runId, listener);
    return () => void this.#listeners.delete(runId);
  }

  count(runId: string): number {
    return [...this.#running.values()].filter((job) => job.runId === runId).length;
  }

  /** Stops those of a run's jobs that do not last. */
  endRun(runId: string): void {
    for (const [id, { lasts }] of this.#running) if (!lasts) this.stop(runId, id);
  }

  /** Gives false when the run has no job with that id. */
  stop(runId: string, id: string): boolean {
    const job = this.#running.get(id);
    if (job?.runId !== runId) return false;
    job.controller.abort();
    return true;
  }

  /** Ends the lasting jobs, and tells their runs why. */
  async close(why: string): Promise<void> {
    for (const [id, { runId, lasts, controller }] of this.#running) {
      if (!lasts || controller.signal.aborted) continue;
      controller.abort();
      this.#tell(runId, `Background command ${id} was ended. ${why}`);
    }
    const scope = this.#scope;
    this.#scope = undefined;
    await scope?.close();
  }

  #tell(runId: string, note: string): void {
    const listener = this.#listeners.get(runId);
    if (listener) listener(note);
    else this.#waiting.set(runId, [...(this.#waiting.get(runId) ?? []), note]);
  }
}
