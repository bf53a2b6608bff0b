// All that the user wrote, as one snapshot. Front ends read it and pass it down; nothing below reads it for itself.

import { grouped, once } from '../system/values.ts';
import type { Workspace } from '../system/workspace.ts';
import type { Definition } from './agents/definition.ts';
import { loadDefinitions } from './agents/load.ts';
import type { ConfiguredServers } from './mcp-servers.ts';
import { configuredServers } from './mcp-servers.ts';
import type { Settings } from './settings/settings.ts';
import { mergeSettings } from './settings/settings.ts';
import type { Skill } from './skills.ts';
import { findSkills } from './skills.ts';
import type { SettingsFile, Source } from './sources.ts';
import { findSources, projectFolders } from './sources.ts';

/** Each part is read when it is first needed, and then stays as it is. */
export interface Config {
  readonly workspace: Workspace;
  /** Each open folder and those above it in its repository, nearest first. Empty under `--no-project-config`. */
  readonly projectFolders: readonly string[];
  /** The strongest first. */
  readonly sources: readonly Source[];
  /** Throws a UserError while a file has a limit that cannot be read. */
  readonly settings: () => Settings;
  /** Every agent file and entry, the strongest first. */
  readonly definitions: () => readonly Definition[];
  /** The definitions with each name, the strongest first. Only the first can run. */
  readonly agentsByName: () => ReadonlyMap<string, readonly Definition[]>;
  readonly skills: () => readonly Skill[];
  readonly servers: () => ConfiguredServers;
}

/** Unchanged files are not parsed again, and `earlier` lends its settings if none of their files has changed. */
export function readConfig(workspace: Workspace, earlier?: Config): Config {
  const projects = projectFolders(workspace);
  const sources = findSources(workspace, projects);
  const files = settingsFilesOf(sources);
  const isUnchanged = earlier && sameContents(files, settingsFilesOf(earlier.sources));
  return {
    workspace,
    projectFolders: projects,
    sources,
    settings: isUnchanged ? earlier.settings : once(() => mergeSettings(workspace, files)),
    ...agentsFrom(() => loadDefinitions(sources, workspace.overrides.agents)),
    skills: once(() => findSkills(sources)),
    servers: once(() => configuredServers(workspace, projects, files)),
  };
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
function sameContents(files: readonly SettingsFile[], others: readonly SettingsFile[]): boolean {
  return files.length === others.length && files.every(({ data }, index) => data === others[index]?.data);
}
