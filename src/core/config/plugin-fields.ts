// The keys of a plugin's manifest. Diagnostics and the JSON schema, and so completion and hover, come from here.
import * as z from 'zod';
import { type Field, flag, type Row, text } from './agents/fields.ts';

interface ManifestRow extends Row {
  /** It names files or folders of the plugin. */
  readonly holdsPaths?: boolean;
  /** What Deputy leaves out if a plugin has it. */
  readonly unsupported?: string;
  /** Where a plugin has that part without declaring it. */
  readonly usualPath?: string;
}

const anyObject = z.record(z.string(), z.unknown());
const object = { schema: anyObject, expects: 'an object' };
const list = { schema: z.array(z.unknown()), expects: 'a list' };
const paths = {
  schema: z.union([z.string(), z.array(z.string())]),
  expects: 'a path that starts with ./, or a list of them',
  holdsPaths: true,
};
const pathsOrInline = {
  schema: z.union([z.string(), anyObject, z.array(z.union([z.string(), anyObject]))]),
  expects: 'a path that starts with ./, an object, or a list of them',
  holdsPaths: true,
};

const ROWS: Record<string, ManifestRow> = {
  name: { ...text, doc: 'It stands before the names of its parts, as in `name:command`.', required: true },
  version: { ...text, doc: 'Its version.' },
  description: { ...text, doc: 'What it is for.' },
  author: { ...object, doc: 'Who wrote it: `name`, `email` and `url`.' },
  homepage: { ...text, doc: 'The address of its documentation.' },
  repository: { ...text, doc: 'The address of its source.' },
  license: { ...text, doc: 'Its licence.' },
  keywords: { ...list, doc: 'Words to find it by.' },
  agents: { ...paths, doc: 'Agent files or folders, in place of `agents/`.' },
  commands: { ...paths, doc: 'Command files or folders, in place of `commands/`.' },
  skills: { ...paths, doc: 'Folders of skills, besides `skills/`.' },
  hooks: { ...pathsOrInline, doc: 'Hooks, besides those in `hooks/hooks.json`.', limit: true },
  mcpServers: { ...pathsOrInline, doc: 'MCP servers, besides those in `.mcp.json`.' },
  userConfig: { ...object, doc: 'Options that the user sets under `pluginConfigs`, used as `${user_config.KEY}`.' },
  dependencies: { ...list, doc: 'Plugins that Claude Code installs along with it.' },
  defaultEnabled: { ...flag, doc: 'Whether Claude Code switches it on when it installs it.' },
  lspServers: {
    ...pathsOrInline,
    doc: 'Language servers, for Claude Code only.',
    unsupported: 'language servers',
    usualPath: '.lsp.json',
  },
  outputStyles: {
    ...paths,
    doc: 'Output styles, for Claude Code only.',
    unsupported: 'output styles',
    usualPath: 'output-styles',
  },
  workflows: {
    ...paths,
    doc: 'Workflow scripts, for Claude Code only.',
    unsupported: 'workflow scripts',
    usualPath: 'workflows',
  },
  settings: { ...object, doc: 'Settings, for Claude Code only.', unsupported: 'settings', usualPath: 'settings.json' },
};

export const MANIFEST_FIELDS: readonly (Field & ManifestRow)[] = Object.entries(ROWS).map(([name, row]) => ({
  ...row,
  name,
}));
