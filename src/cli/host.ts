import type { Host } from '../core/engine.ts';
import type { Provider, Providers, Unusable } from '../core/model/index.ts';
import { UserError } from '../core/system/errors.ts';
import { providersPath, type Workspace } from '../core/system/workspace.ts';
import { commandLineOAuth } from './oauth.ts';
import { hasTerminal } from './terminal.ts';

const ADVICE = {
  key: 'Set ANTHROPIC_API_KEY to a valid key.',
  url: 'ANTHROPIC_BASE_URL names the server: any that speaks the Messages API, such as a gateway or Ollama.',
  model:
    'Name another with --model, or map an alias to one of its models with ANTHROPIC_DEFAULT_SONNET_MODEL (also OPUS, HAIKU, FABLE).',
};

export function commandLineHost(workspace: Workspace, maySwitchServer = false): Host {
  let providers: Promise<Providers> | undefined;
  return {
    interactive: hasTerminal,
    documents: { unsaved: () => undefined, replace: async () => false },
    oauth: commandLineOAuth(workspace),
    async provider(earlier) {
      const { moveOf, route } = await import('../core/model/index.ts');
      providers ??= commandLineProviders(workspace);
      const all = await providers;
      const move = earlier && !maySwitchServer && moveOf(earlier, all);
      if (!move) return route(workspace, all, earlier);
      const isDefault = move.from === earlier.id && move.to === all.fallback.record.id && !earlier.api;
      const restore = isDefault ? `Set ANTHROPIC_BASE_URL to ${move.from}` : 'Restore the earlier set-up';
      const [where, remedy] =
        move.from === 'vscode' ? ["VS Code's models", 'Resume it in VS Code'] : [move.from, restore];
      throw new UserError(
        `This conversation ran on ${where}, and now ${move.to} is set up. ${remedy}, or add --switch-server to send its history to ${move.to}.`,
      );
    },
    ripgrep: async () => (await import('@vscode/ripgrep')).rgPath,
    git: async () => ({ path: 'git' }),
  };
}

/** The default provider of the environment, and those in providers.json. */
export async function commandLineProviders(workspace: Workspace): Promise<Providers> {
  const { endpointFromEnvironment, lacksKey, orUnusable, readProviders, recordOf, serverOf, serverProvider } =
    await import('../core/model/index.ts');
  const entries = readProviders(workspace);
  const file = providersPath(workspace.deputyHome);

  const named = new Map<string, Provider | Unusable>();
  for (const [name, entry] of entries) {
    const server = serverOf(entry, process.env);
    const advice = {
      key: entry.keyEnv
        ? `Set ${entry.keyEnv} to a valid key.`
        : `Name the key's variable as "keyEnv" of "${name}" in ${file}.`,
      url: `Check "${name}" in ${file}.`,
      model: '`deputy models` lists the models that it has.',
    };
    const connect = (): Provider => {
      if (entry.api === 'vscode') throw new UserError(`"${name}" stands for VS Code's models. Run this in VS Code.`);
      return serverProvider({ ...server, advice }, workspace);
    };
    named.set(name, await orUnusable(recordOf(server), connect));
  }

  const server = endpointFromEnvironment(process.env);
  const ofCloud = `Check your credentials and the variables that go with ${server.chosenBy}.`;
  const endpoint = { ...server, advice: { ...ADVICE, ...(server.chosenBy && { key: ofCloud, url: ofCloud }) } };
  const others = entries.size > 0 ? ` Or name a model as ${[...entries.keys()][0]}/MODEL with --model.` : '';
  const error = new UserError(`No model is set up. ${ADVICE.key} ${ADVICE.url}${others}`);
  const fallback = lacksKey(endpoint) ? { record: recordOf(endpoint), error } : serverProvider(endpoint, workspace);
  return { fallback, named };
}
