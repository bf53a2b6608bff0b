// All that the user wrote, as one snapshot. Front ends read it and pass it down; nothing below reads it for itself.

import { grouped, once } from '../system/values.ts';
import type { Workspace } from '../system/workspace.ts';
import type { Definition } from './agents/definition.ts';
import { loadDefinitions } from './agents/load.ts';
import type { ConfiguredServers } from './mcp-servers.ts';
import { configuredServers } from './mcp-servers.ts';
import type { Plugin } from './plugins.ts';
import type { Settings } from './settings/settings.ts';
import { mergeSettings } from './settings/settings.ts';
import { loadSkills, strongestSkills } from './skills/discover.ts';
import type { Skill } from './skills/skill.ts';
import type { SettingsFile, Source } from './sources.ts';
import { findSources, projectFolders } from './sources.ts';

/** Each part is read when it is first needed, and then stays as it is. */
export interface Config {
  readonly workspace: Workspace;
  /** Each open folder and those above it in its repository, nearest first. Empty under `--no-project-config`. */
  readonly projectFolders: readonly string[];
  /** The strongest first. */
  readonly sources: readonly Source[];
  /** A sentence for each plugin that is switched on and cannot be loaded. */
  readonly missingPlugins: readonly string[];
  /** Throws a UserError while a file has a limit that cannot be read. */
  readonly settings: () => Settings;
  /** Every agent file and entry, the strongest first. */
  readonly definitions: () => readonly Definition[];
  /** The definitions with each name, the strongest first. Only the first can run. */
  readonly agentsByName: () => ReadonlyMap<string, readonly Definition[]>;
  /** Every command and skill file, the strongest first. */
  readonly skillFiles: () => readonly Skill[];
  /** The strongest command or skill of each name. */
  readonly skills: () => readonly Skill[];
  readonly servers: () => ConfiguredServers;
}

/** Unchanged files are not parsed again, and `earlier` lends its settings if none of their files has changed. */
export function readConfig(workspace: Workspace, earlier?: Config): Config {
  const projects = projectFolders(workspace);
  const { sources, missingPlugins } = findSources(workspace, projects);
  const config = configFrom({ workspace, projectFolders: projects, sources, missingPlugins });
  return earlier && haveSameSettings(sources, earlier.sources) ? { ...config, settings: earlier.settings } : config;
}

/** The snapshot with one more source. A plugin stands in for any of the same name. */
export function withSource(config: Config, source: Source): Config {
  const others = config.sources.filter(({ plugin }) => !plugin || plugin.name !== source.plugin?.name);
  return configFrom({ ...config, sources: [...others, source] });
}

function configFrom(found: Pick<Config, 'workspace' | 'projectFolders' | 'sources' | 'missingPlugins'>): Config {
  const { workspace, projectFolders: projects, sources } = found;
  const files = settingsFilesOf(sources);
  const skillFiles = once(() => loadSkills(sources));
  return {
    ...found,
    settings: once(() => mergeSettings(workspace, files, pluginsOf(sources))),
    ...agentsFrom(() => loadDefinitions(sources, workspace.overrides.agents)),
    skillFiles,
    skills: once(() => strongestSkills(skillFiles())),
    servers: once(() => configuredServers(workspace, projects, files, pluginsOf(sources))),
  };
}

export function pluginsOf(sources: readonly Source[]): Plugin[] {
  return sources.flatMap(({ plugin }) => plugin ?? []);
}

/** The parts of a snapshot that follow from its definitions. */
export function agentsFrom(load: () => readonly Definition[]): Pick<Config, 'definitions' | 'agentsByName'> {
  const definitions = once(load);
  const named = (): Definition[] => definitions().filter(({ ignored }) => !ignored);
  return { definitions, agentsByName: once(() => grouped(named(), ({ name }) => name)) };
}

/** The snapshot of a conversation, which renews it before each command, turn and tool call. */
export class LiveConfig {
  #current: Config;

  constructor(workspace: Workspace) {
    this.#current = readConfig(workspace);
  }

  get current(): Config {
    return this.#current;
  }

  refresh(): void {
    this.#current = readConfig(this.#current.workspace, this.#current);
  }
}

function settingsFilesOf(sources: readonly Source[]): SettingsFile[] {
  return sources.flatMap(({ settings }) => settings);
}

/** `readJsonFile` gives the same `data` for as long as a file is unchanged. */
function haveSameSettings(sources: readonly Source[], earlier: readonly Source[]): boolean {
  const marksOf = (all: readonly Source[]): unknown[] =>
    all.flatMap(({ folder, settings }) => [folder, ...settings.map(({ data }) => data)]);
  const [marks, others] = [marksOf(sources), marksOf(earlier)];
  return marks.length === others.length && marks.every((mark, index) => mark === others[index]);
}
