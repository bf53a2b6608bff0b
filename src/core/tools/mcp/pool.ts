import type { RunContext } from '../../context/run-context.ts';
import { addressOf, serverEnvironment } from './address.ts';
import type { Server } from './server.ts';

export interface ServerUse {
  readonly name: string;
  /** What its tools' names begin with. */
  readonly prefix: string;
  readonly config: unknown;
  readonly inline: boolean;
}

export function serverUse(name: string, config: unknown, inline = false): ServerUse {
  return { name, prefix: `mcp__${name.replace(/[^\w-]/g, '_')}__`, config, inline };
}

/** A conversation's MCP servers. Runs that name the same server share it, and it keeps its state between answers. */
export class ServerPool {
  readonly #servers = new Map<string, Server>();
  /** One question for each server, however many runs need it. */
  readonly #signIns = new Map<string, Promise<void>>();

  get isEmpty(): boolean {
    return this.#servers.size === 0;
  }

  /** Gives a server that has started. */
  async acquire(context: RunContext, use: ServerUse): Promise<Server> {
    await context.checkingOut;
    const server = await this.#serverFor(context, use);
    const { SignInNeeded } = await import('./oauth.ts');
    try {
      await server.describe(context.signal);
    } catch (error) {
      if (!(error instanceof SignInNeeded) || context.isBackground()) throw error;
      await this.#signInOnce(context, server);
      await server.describe(context.signal);
    }
    return server;
  }

  async close(): Promise<void> {
    const servers = [...this.#servers.values()];
    this.#servers.clear();
    this.#signIns.clear();
    await Promise.allSettled(servers.map((server) => server.close()));
  }

  async #serverFor(context: RunContext, { name, config, inline }: ServerUse): Promise<Server> {
    const { Server } = await import('./server.ts');
    const { workspace, worktree, cwd, signal } = context;
    signal.throwIfAborted();
    const settings = context.config().settings();
    const address = addressOf(name, config, inline ? cwd : workspace.root, serverEnvironment(context.config()));
    // An isolated run gets a server of its own, whose root is the worktree and not the user's checkout.
    const roots = worktree ? [cwd] : [...workspace.folders, ...settings.additionalDirectories];
    const key = JSON.stringify([(inline || worktree !== undefined) && context.id, name, address, roots]);
    const server = this.#servers.get(key) ?? new Server(name, address, roots, context.host.oauth);
    this.#servers.set(key, server);
    if (worktree || (inline && context.isSubagent)) {
      context.onEnd(() => {
        this.#servers.delete(key);
        return server.close();
      });
    }
    return server;
  }

  #signInOnce(context: RunContext, server: Server): Promise<void> {
    const signIn =
      this.#signIns.get(server.name) ??
      offerSignIn(context, server).catch((error: unknown) => {
        // The next message asks again.
        this.#signIns.delete(server.name);
        throw error;
      });
    this.#signIns.set(server.name, signIn);
    return signIn;
  }
}

async function offerSignIn(context: RunContext, { name, address }: Server): Promise<void> {
  const { oauth } = context.host;
  if (!oauth || address.type === 'stdio') return;
  const options = [
    { label: 'Sign in', description: 'In your browser' },
    { label: 'Go on without it', description: '' },
  ];
  const question = `The MCP server "${name}" at ${new URL(address.url).host} needs you to sign in.`;
  const reply = await context.ask('questions', {
    questions: [{ question, header: 'Sign-in', options, multiSelect: false }],
  });
  if (reply?.answers[0]?.[0] !== options[0]?.label) return;
  context.record({ type: 'notice', level: 'info', text: `Finish signing in to ${name} in your browser.` });
  await (await import('./oauth.ts')).signIn(name, address, oauth, context.signal);
}
