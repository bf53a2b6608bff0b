import { statSync } from 'node:fs';
import { toolSafeName } from '../../../protocol/format.ts';
import type { RunContext } from '../../context/run-context.ts';
import { mirrorOf } from '../../context/run-context.ts';
import { attempt } from '../../system/errors.ts';
import { inWorktree, resolveLinks, resolveWritten } from '../../system/paths.ts';
import type { Address } from './address.ts';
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
  return { name, prefix: `mcp__${toolSafeName(name)}__`, config, inline };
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
    const address = addressOf(name, config, inline ? cwd : workspace.root, serverEnvironment(context.config()));
    const roots = rootsFor(address, context);
    // An isolated run gets a server of its own.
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

/**
 * The folders that a server is told to work in. A server may put these in place of the folders in its arguments,
 * so it is told of no others if it was given any.
 */
function rootsFor(address: Address, context: RunContext): string[] {
  const { workspace, worktree, cwd } = context;
  const given =
    address.type === 'stdio'
      ? address.args
          .filter((arg, at, args) => arg !== '' && !args[at - 1]?.startsWith('-'))
          .map((arg) => resolveWritten(workspace.home, address.cwd, arg))
          .filter((path) => attempt(() => statSync(path).isDirectory()))
      : [];
  if (given.length > 0) return given.map((folder) => inWorktree(resolveLinks(folder), mirrorOf(context)));
  return worktree ? [cwd] : [...workspace.folders, ...context.config().settings().additionalDirectories];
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
