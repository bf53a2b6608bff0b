import type { Kind } from './kind.ts';

export const KINDS: readonly { readonly pattern: string; load(): Promise<Kind> }[] = [
  {
    pattern: '**/evals/**/{prompt.md,case.yaml,deputy.yaml,graders/*.md,mocks/*/*.md}',
    load: async () => (await import('./case-file.ts')).caseFile,
  },
  { pattern: '**/agents/**/*.md', load: async () => (await import('./markdown-files.ts')).agentFile },
  ...['**/commands/**/*.md', '**/SKILL.md'].map((pattern) => ({
    pattern,
    load: async () => (await import('./markdown-files.ts')).skillFile,
  })),
  {
    pattern: '**/{.claude-plugin/plugin,hooks/hooks}.json',
    async load() {
      const { checkPluginText, isPluginFile } = await import('../core/authoring/index.ts');
      return { check: checkPluginText, owns: (_config, file) => isPluginFile(file) };
    },
  },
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
