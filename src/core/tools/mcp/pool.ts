import type { RunContext } from '../../context/run-context.ts';
import { addressOf } from './address.ts';
import type { Server } from './server.ts';

export interface ServerUse {
  readonly name: string;
  /** What its tools' names begin with. */
  readonly prefix: string;
  readonly config: unknown;
  readonly inline: boolean;
}

/** A conversation's MCP servers. Runs that name the same server share it, and it ends with the last of them. */
export class ServerPool {
  readonly #servers = new Map<string, { readonly server: Server; users: number }>();

  async acquire(context: RunContext, { name, config, inline }: ServerUse): Promise<Server> {
    const { Server } = await import('./server.ts');
    context.signal.throwIfAborted();
    const { root } = context.workspace;
    const env = { ...context.config().settings().env, CLAUDE_PROJECT_DIR: root };
    const address = addressOf(name, config, inline ? context.cwd : root, env);
    const key = JSON.stringify([inline && context.id, name, address]);
    const entry = this.#servers.get(key) ?? { server: new Server(name, address), users: 0 };
    this.#servers.set(key, entry);
    entry.users++;
    context.onEnd(async () => {
      if (--entry.users > 0) return;
      this.#servers.delete(key);
      await entry.server.close();
    });
    return entry.server;
  }
}
