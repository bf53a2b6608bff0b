import { UserError } from '../../system/errors.ts';
import { fileCache } from '../../system/files.ts';
import type { JsonFile } from '../../system/json.ts';
import { parseJsonFile, readJsonFile } from '../../system/json.ts';
import { markdownFiles, type Source } from '../sources.ts';
import type { AgentSource } from './agent.ts';
import { builtInDefinitions } from './built-in/index.ts';
import { type Definition, parseAgentFile, parseJsonAgents, unreadable } from './definition.ts';
import type { Origin } from './read/entries.ts';
import { invalidJson } from './read/json-entries.ts';

/** Every definition, the strongest first. A source's `namedSubagents` come right after its agent files. */
export function loadDefinitions(sources: readonly Source[], commandLine: string | undefined): Definition[] {
  const [managed = [], ...others] = sources.map((source) => [
    ...markdownFiles(source, 'agents').map(({ path, fault, subfolders }) => {
      const origin = agentOrigin(source, path, subfolders);
      return fault ? unreadable('', origin, fault) : loadAgentFile(path, origin);
    }),
    ...source.settings.flatMap((file) => (file.plugin ? [] : namedSubagents(file, source.kind))),
  ]);
  const all = [...managed, ...commandLineAgents(commandLine), ...others.flat(), ...builtInDefinitions()];
  return all.flatMap((definition) => [definition, ...namesHeldBy(definition, all)]);
}

/** A settings file that does not parse still holds each name that it seems to define, as a broken agent file does. */
function namesHeldBy(broken: Definition, all: readonly Definition[]): Definition[] {
  if (broken.problems[0]?.code !== 'invalid-json') return [];
  const keys = new Set([...broken.text.matchAll(/["']([^"'\n]{1,200})["'][\s:]*\{/g)].map(([, key]) => key));
  return [...new Set(all.map(({ name }) => name))]
    .filter((name) => keys.has(name))
    .map((name) => ({ ...broken, name }));
}

const cached = fileCache<Definition>();

/** Only in a plugin do subfolders become part of a name. */
export function agentOrigin({ kind, plugin }: Source, file: string, subfolders: readonly string[]): Origin {
  return { source: kind, file, plugin: plugin && [plugin.name, ...subfolders].join(':'), variables: plugin?.variables };
}

export function loadAgentFile(file: string, { source, plugin, variables }: Origin): Definition {
  const origin = { source, plugin, variables, file };
  return cached(file, JSON.stringify([source, plugin, variables]), (content) =>
    content.fault === undefined ? parseAgentFile(content.text, origin) : unreadable('', origin, content.fault),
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
