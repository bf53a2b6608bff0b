import type { Kind } from './kind.ts';

export const KINDS: readonly { readonly pattern: string; load(): Promise<Kind> }[] = [
  { pattern: '**/agents/**/*.md', load: async () => (await import('./agent-file.ts')).agentFile },
  {
    pattern: '**/.claude*/{settings,settings.local}.json',
    load: async () => (await import('./settings-file.ts')).settingsFile,
  },
  {
    pattern: '**/.deputy/workflows/*.{yaml,yml}',
    async load() {
      const { checkWorkflowText } = await import('../core/workflows/index.ts');
      return { check: (config, _file, text) => checkWorkflowText(config, text) };
    },
  },
];
