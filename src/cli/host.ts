import type { Host } from '../core/engine.ts';
import type { Provider } from '../core/model/index.ts';
import { endpointFromEnvironment } from '../core/model/index.ts';
import { UserError } from '../core/system/errors.ts';
import type { Workspace } from '../core/system/workspace.ts';
import { hasTerminal } from './terminal.ts';

const advice = {
  key: 'Set ANTHROPIC_API_KEY to a valid key.',
  url: 'ANTHROPIC_BASE_URL names the server: any that speaks the Messages API, such as a gateway or Ollama.',
  model:
    'Name another with --model, or map an alias to one of its models with ANTHROPIC_DEFAULT_SONNET_MODEL (also OPUS, HAIKU, FABLE).',
};

export function commandLineHost(workspace: Workspace, maySwitchServer = false): Host {
  let provider: Promise<Provider> | undefined;
  const connect = async (): Promise<Provider> => {
    const { anthropicProvider } = await import('../core/model/anthropic.ts');
    return anthropicProvider({ ...endpointFromEnvironment(process.env), advice }, workspace);
  };
  return {
    interactive: hasTerminal,
    documents: { unsaved: () => undefined, replace: async () => false },
    async provider(earlier) {
      provider ??= connect();
      const { id } = (await provider).record;
      if (!earlier || earlier.id === id || maySwitchServer) return provider;
      const [where, remedy] =
        earlier.id === 'vscode'
          ? ["VS Code's models", 'Resume it in VS Code']
          : [earlier.id, `Set ANTHROPIC_BASE_URL to ${earlier.id}`];
      throw new UserError(
        `This conversation ran on ${where}, and now ${id} is set up. ${remedy}, or add --switch-server to send its history to ${id}.`,
      );
    },
    ripgrep: async () => (await import('@vscode/ripgrep')).rgPath,
    git: async () => ({ path: 'git' }),
  };
}
