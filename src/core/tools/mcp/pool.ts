// Runs that name one server share it, and it ends with the last of them.
import type { RunScope } from '../../scope.ts';
import { childEnvironment } from '../../settings/settings.ts';
import { sha256 } from '../../workspace.ts';
import type { Tool } from '../tool.ts';
import { addressOf } from './address.ts';
import { remoteTool } from './remote-tool.ts';
import { Server } from './server.ts';

const MAX_NAME_LENGTH = 64;

const pool = new Map<string, { readonly server: Server; users: number }>();

export interface ServerUse {
  readonly name: string;
  /** What its tools' names begin with. */
  readonly prefix: string;
  readonly config: unknown;
  readonly inline: boolean;
}

export async function serverTools(run: RunScope, use: ServerUse, offered: (name: string) => boolean): Promise<Tool[]> {
  const server = join(run, use);
  const tools = new Map<string, Tool>();
  for (const remote of (await server.tools(run.signal)).toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const full = use.prefix + remote.name.replace(/[^\w-]/g, '_');
    const fits = full.length <= MAX_NAME_LENGTH && !tools.has(full);
    const name = fits ? full : `${full.slice(0, MAX_NAME_LENGTH - 7)}_${sha256(use.name + remote.name).slice(0, 6)}`;
    // A rule may spell the name as the server does, or as the API lets it be.
    if (offered(full) && offered(name)) tools.set(name, remoteTool(name, remote, server));
  }
  return [...tools.values()];
}

function join(run: RunScope, { name, config, inline }: ServerUse): Server {
  const { workspace } = run;
  run.signal.throwIfAborted();
  const env = { ...childEnvironment(workspace), CLAUDE_PROJECT_DIR: workspace.root };
  const address = addressOf(name, config, inline ? run.cwd : workspace.root, env);
  const key = JSON.stringify([inline ? run.id : workspace.root, name, address]);
  const shared = pool.get(key) ?? { server: new Server(name, address), users: 0 };
  pool.set(key, shared);
  shared.users++;
  run.onEnd(async () => {
    if (--shared.users > 0) return;
    pool.delete(key);
    await shared.server.close();
  });
  return shared.server;
}
