// The processes of conversations. A chat's outlive each answer, while its journals are closed and unlocked.
import { Jobs } from '../../system/jobs.ts';
import { ServerPool } from '../../tools/mcp/pool.ts';

const IDLE_MS = 60 * 60_000;
const MAX_IDLE_CHATS = 5;

export interface Resources {
  readonly servers: ServerPool;
  readonly jobs: Jobs;
}

export class ResourceKeeper {
  readonly #all = new Map<string, Resources>();
  /** The chats that have processes and no live run, the longest idle first. */
  readonly #idle = new Map<string, NodeJS.Timeout>();
  readonly #ending = new Set<Promise<unknown>>();

  of(id: string): Resources {
    const resources = this.#all.get(id) ?? { servers: new ServerPool(), jobs: new Jobs() };
    this.#all.set(id, resources);
    return resources;
  }

  /** The conversation is in use, so its resources do not expire until `release`. */
  hold(id: string): void {
    clearTimeout(this.#idle.get(id));
    this.#idle.delete(id);
  }

  /** Nothing in the conversation is live. Only a chat expects another message, so the others' resources end. */
  release(id: string, isChat: boolean): void {
    const resources = this.#all.get(id);
    if (!isChat) return void this.end(id);
    if (!resources || (resources.servers.isEmpty && resources.jobs.isEmpty)) return;
    this.#idle.set(id, setTimeout(() => void this.#expire(id), IDLE_MS).unref());
    for (const oldest of [...this.#idle.keys()].slice(0, -MAX_IDLE_CHATS)) void this.#expire(oldest);
  }

  async end(id: string): Promise<void> {
    const ending = this.#expire(id);
    this.#all.delete(id);
    await ending;
  }

  /** Also waits for those that were already ending. */
  async endAll(): Promise<void> {
    await Promise.all([...[...this.#all.keys()].map((id) => this.end(id)), ...this.#ending]);
  }

  /** Ends the processes, and keeps the notes that tell the chat's model so. */
  async #expire(id: string): Promise<void> {
    this.hold(id);
    const resources = this.#all.get(id);
    const ending = Promise.allSettled([resources?.servers.close(), resources?.jobs.close('The chat was idle.')]);
    this.#ending.add(ending);
    await ending;
    this.#ending.delete(ending);
  }
}
