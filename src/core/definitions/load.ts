import { join } from 'node:path';
import { UserError } from '../errors.ts';
import { type JsonFile, parseJsonFile, projectFolders, readJsonFile, readSettingsFiles } from '../settings/files.ts';
import type { Workspace } from '../workspace.ts';
import type { AgentSource } from './agent.ts';
import { builtInDefinitions } from './built-in/index.ts';
import { type Definition, parseAgentFile, parseJsonAgents, unreadable } from './definition.ts';
import { fileCache } from './file-cache.ts';
import { enabledPlugins, filesBelow, isMarkdown } from './places.ts';
import type { Origin } from './read/entries.ts';
import { invalidJson } from './read/json-entries.ts';

/** A folder of agent files, with the settings files whose `namedSubagents` come right after it. */
export interface Place {
  readonly source: AgentSource;
  readonly plugin?: string;
  readonly folder: string;
  readonly settings: readonly JsonFile[];
}

/** The strongest first. */
export function agentPlaces(workspace: Workspace): Place[] {
  const all = readSettingsFiles(workspace);
  const scoped = (scope: string): JsonFile[] => all.filter((file) => file.scope === scope);
  return [
    { source: 'managed', folder: join(workspace.managedDir, '.claude', 'agents'), settings: scoped('managed') },
    ...projectFolders(workspace).map((base): Place => {
      const settings = all.filter((file) => file.base === base && (file.scope === 'local' || file.scope === 'project'));
      return { source: 'project', folder: join(base, '.claude', 'agents'), settings };
    }),
    { source: 'user', folder: join(workspace.claudeHome, 'agents'), settings: scoped('user') },
    ...enabledPlugins(workspace, all).map(
      ({ name, folder }): Place => ({ source: 'plugin', plugin: name, folder: join(folder, 'agents'), settings: [] }),
    ),
  ];
}

/** Every definition that there is, the strongest first. */
export function loadDefinitions(workspace: Workspace): Definition[] {
  const [managed = [], ...others] = agentPlaces(workspace).map(({ source, plugin, folder, settings }) => [
    ...filesBelow(folder, isMarkdown).map(({ path: file, fault }) =>
      fault ? unreadable('', { source, plugin, file }, fault) : loadAgentFile(file, { source, plugin }),
    ),
    ...settings.flatMap((file) => namedSubagents(file, source)),
  ]);
  return [...managed, ...commandLineAgents(workspace.overrides.agents), ...others.flat(), ...builtInDefinitions()];
}

const cached = fileCache<Definition>();

export function loadAgentFile(file: string, { source, plugin }: Origin): Definition {
  return cached(file, plugin ?? source, (content) =>
    content.fault === undefined
      ? parseAgentFile(content.text, { source, plugin, file })
      : unreadable('', { source, plugin, file }, content.fault),
  );
}

export function loadSettingsAgents(path: string, source: AgentSource): Definition[] {
  const file = readJsonFile(path);
  return file ? namedSubagents(file, source) : [];
}

// Keyed by `data`, which stays the same object for as long as its file is unchanged.
const fromSettings = new WeakMap<object, Definition[]>();

export function namedSubagents({ path, text, data, problem: fault }: JsonFile, source: AgentSource): Definition[] {
  if (!text.includes('namedSubagents')) return [];
  const origin = { source, file: path };
  if (fault) return [unreadable(text, origin, invalidJson(text, fault))];
  const known = fromSettings.get(data)?.filter((definition) => definition.source === source);
  const definitions = known?.length ? known : parseJsonAgents(text, origin, ['namedSubagents']);
  fromSettings.set(data, definitions);
  return definitions;
}

function commandLineAgents(json: string | undefined): Definition[] {
  if (json === undefined) return [];
  const fault = parseJsonFile('', json).problem;
  if (!fault) return parseJsonAgents(json, { source: 'cli' });
  throw new UserError(
    `--agents is not valid JSON (${fault.message}). Write {"name": {"description": "...", "prompt": "..."}}.`,
  );
}
