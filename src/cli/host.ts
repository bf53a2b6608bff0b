import type { Host } from '../core/host.ts';
import { endpointFromEnvironment } from '../core/model/endpoint.ts';
import type { Provider } from '../core/model/provider.ts';
import type { Workspace } from '../core/workspace.ts';
import { hasTerminal } from './terminal.ts';

const advice = {
  key: 'Set ANTHROPIC_API_KEY to a valid key.',
  url: 'ANTHROPIC_BASE_URL names the server: any that speaks the Messages API, such as a gateway or Ollama.',
  model:
    'Name another with --model, or map an alias to one of its models with ANTHROPIC_DEFAULT_SONNET_MODEL (also OPUS, HAIKU, FABLE).',
};

export function commandLineHost(workspace: Workspace): Host {
  let provider: Promise<Provider> | undefined;
  const connect = async (): Promise<Provider> => {
    const { anthropicProvider } = await import('../core/model/anthropic.ts');
    return anthropicProvider({ ...endpointFromEnvironment(process.env), advice }, workspace);
  };
  return {
    interactive: hasTerminal,
    documents: { unsaved: () => undefined, replace: async () => false },
    provider: () => (provider ??= connect()),
    ripgrep: async () => (await import('@vscode/ripgrep')).rgPath,
    git: async () => (await import('../core/git.ts')).plainGit('git', workspace.env),
  };
}
