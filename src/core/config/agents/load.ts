import { join } from 'node:path';
import { UserError } from '../../system/errors.ts';
import { fileCache, filesBelow, isMarkdown } from '../../system/files.ts';
import type { JsonFile } from '../../system/json.ts';
import { parseJsonFile, readJsonFile } from '../../system/json.ts';
import type { Source } from '../sources.ts';
import type { AgentSource } from './agent.ts';
import { builtInDefinitions } from './built-in/index.ts';
import { type Definition, parseAgentFile, parseJsonAgents, unreadable } from './definition.ts';
import type { Origin } from './read/entries.ts';
import { invalidJson } from './read/json-entries.ts';

/** Every definition, the strongest first. A source's `namedSubagents` come right after its agent files. */
export function loadDefinitions(sources: readonly Source[], commandLine: string | undefined): Definition[] {
  const [managed = [], ...others] = sources.map(({ kind: source, plugin, folder, settings }) => [
    ...filesBelow(join(folder, 'agents'), isMarkdown).map(({ path: file, fault }) =>
      fault ? unreadable('', { source, plugin, file }, fault) : loadAgentFile(file, { source, plugin }),
    ),
    ...settings.flatMap((file) => namedSubagents(file, source)),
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
