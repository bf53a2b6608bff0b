// What a set-up holds that has no effect in Deputy. The checks, the Agents view and a run's first notices all say it.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { JsonFile } from '../system/json.ts';
import { recordOf } from '../system/values.ts';
import { CREDENTIALS } from '../system/workspace.ts';
import type { Config } from './config.ts';
import { MANIFEST_FIELDS } from './plugin-fields.ts';
import type { Plugin } from './plugins.ts';
import { readLayer } from './settings/layer.ts';

export interface Unsupported {
  readonly file: string;
  /** The keys that lead to it. */
  readonly path: readonly (string | number)[];
  readonly message: string;
}

/** Settings that would change what an agent does. Those for Claude Code's own screen are not worth a remark. */
const IGNORED_SETTINGS: Readonly<Record<string, string>> = {
  model: "Choose the model in the chat, with --model, or in an agent's file.",
  effortLevel: "Set `effort` in an agent's file.",
  agent: 'Choose the agent in the chat, or with --agent.',
  outputStyle: 'Put its instructions in CLAUDE.md.',
  apiKeyHelper: 'Set ANTHROPIC_API_KEY, or run Set Up Model in the editor.',
};

export function unsupportedSettings({ path: file, data }: JsonFile): Unsupported[] {
  const keys = Object.entries(IGNORED_SETTINGS)
    .filter(([key]) => data[key] != null && data[key] !== 'default')
    .map(([key, advice]) => ({ file, path: [key], message: `Deputy does not read \`${key}\`. ${advice}` }));
  if (data.env != null && data.env !== recordOf(data.env)) {
    return [...keys, { file, path: ['env'], message: '`env` is ignored. Write it as {"NAME": "value"}.' }];
  }
  const variables = Object.entries(recordOf(data.env)).flatMap(([name, value]) => {
    const why = CREDENTIALS.test(name)
      ? "Deputy takes the model's key and address only from your own environment, or from Set Up Model."
      : typeof value === 'object' && 'Its value must be a string.';
    return why ? { file, path: ['env', name], message: `${name} in \`env\` is ignored. ${why}` } : [];
  });
  return [...keys, ...variables];
}

export function unsupportedParts({ name, root, declarations }: Plugin): Unsupported[] {
  return MANIFEST_FIELDS.flatMap(({ name: key, unsupported, usualPath = '' }) => {
    if (!unsupported) return [];
    const declaring = declarations.find(({ data }) => data[key] != null);
    if (!declaring && !existsSync(join(root, usualPath))) return [];
    const message = `Deputy does not use the ${unsupported} of the plugin ${name}.`;
    return { file: declaring?.path ?? join(root, usualPath), path: [key], message };
  });
}

/** All of it, for every source. What stops runs is left out, since each run says that itself. */
export function unsupportedIn({ sources }: Config): Unsupported[] {
  return sources.flatMap(({ settings, plugin }) => [
    ...settings.flatMap((file) => [
      ...unsupportedSettings(file),
      ...readLayer(file)
        .hookProblems.filter(({ losesGuard }) => !losesGuard)
        .map(({ path, message }) => ({ file: file.path, path: ['hooks', ...path], message })),
    ]),
    ...(plugin ? unsupportedParts(plugin) : []),
  ]);
}
