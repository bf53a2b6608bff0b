// The plugins that apply in a workspace, and where each keeps its parts.

import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { JsonFile } from '../system/json.ts';
import { readJsonFile } from '../system/json.ts';
import { isInside, slashed } from '../system/paths.ts';
import { isRecord, recordOf } from '../system/values.ts';
import type { Workspace } from '../system/workspace.ts';

export const MANIFEST = join('.claude-plugin', 'plugin.json');

export type Variables = Readonly<Record<string, string>>;

export interface Plugin {
  readonly name: string;
  /** `name@marketplace`, as `enabledPlugins` has it. */
  readonly id: string;
  readonly root: string;
  /** The project holds it, or alone switches it on, so that its programs need trust. */
  readonly fromProject: boolean;
  /** What `${NAME}` stands for in its files. */
  readonly variables: Variables;
  /** Its manifest and its entry in a marketplace, where it has them. */
  readonly declarations: readonly JsonFile[];
}

/** A settings file, as far as plugins are concerned. */
interface Switches extends Pick<JsonFile, 'data'> {
  readonly scope: string;
}

export interface FoundPlugins {
  readonly plugins: readonly Plugin[];
  /** A sentence for each plugin that is switched on and cannot be loaded. */
  readonly missing: readonly string[];
}

/** A plugin whose own folder is open comes first, and stands in for an installed copy. */
export function findPlugins(
  workspace: Workspace,
  projects: readonly string[],
  settings: readonly Switches[],
): FoundPlugins {
  const own = settings.filter(({ scope }) => scope === 'user' || scope === 'managed');
  const installed = recordOf(
    readJsonFile(join(workspace.claudeHome, 'plugins', 'installed_plugins.json'))?.data.plugins,
  );
  const open = projects
    .filter((folder) => existsSync(join(folder, MANIFEST)))
    .map((folder) => pluginAt(workspace, folder, own))
    .filter(({ id }) => switchOf(id, settings) !== false);
  const ids = new Set(settings.flatMap(({ data }) => Object.keys(recordOf(data.enabledPlugins))));
  const plugins = [...open];
  const missing: string[] = [];
  for (const id of new Set([...Object.keys(installed), ...ids])) {
    const [, name = id, marketplace = ''] = /^(.*)@([^@]*)$/.exec(id) ?? [];
    if (switchOf(id, settings) !== true || open.some((plugin) => plugin.name === name)) continue;
    const install = installFor(workspace, installed[id]);
    const { entry, folder = install?.installPath } = listing(workspace, marketplace, name);
    if (!install || typeof folder !== 'string' || !existsSync(folder)) {
      const why = install ? 'its folder is gone' : 'it is not installed for this project';
      missing.push(`The plugin ${id} is switched on, but ${why}. Install it with: claude plugin install ${id}`);
      continue;
    }
    const declarations = [readJsonFile(join(folder, MANIFEST)), entry].filter((file) => file !== undefined);
    const fromProject = !install.projectPath && switchOf(id, own) !== true;
    plugins.push(withVariables(workspace, { name, id, root: resolve(folder), fromProject, declarations }, own));
  }
  return { plugins, missing };
}

/** The plugin in a folder, taken where it is. */
export function pluginAt(workspace: Workspace, root: string, settings: readonly Switches[] = []): Plugin {
  const manifest = readJsonFile(join(root, MANIFEST));
  const name = typeof manifest?.data.name === 'string' && manifest.data.name ? manifest.data.name : basename(root);
  const declarations = manifest ? [manifest] : [];
  return withVariables(workspace, { name, id: `${name}@inline`, root, fromProject: true, declarations }, settings);
}

/** A hook as its plugin's own, so that it gets the plugin's variables. */
export function ofPlugin<Item extends object>(hook: Item, plugin: Plugin | undefined): Item {
  return plugin ? { ...hook, plugin: { name: plugin.name, variables: plugin.variables } } : hook;
}

/** What the strongest file that mentions a plugin says of it. */
export function switchOf(id: string, settings: readonly Switches[]): unknown {
  return settings.map(({ data }) => recordOf(data.enabledPlugins)[id]).find((value) => value !== undefined);
}

function installFor({ folders }: Workspace, installs: unknown): Record<string, unknown> | undefined {
  const all = [installs].flat().filter(isRecord);
  const isHere = (path: unknown): boolean => typeof path === 'string' && folders.some((open) => isInside(path, open));
  return all.find(({ projectPath }) => isHere(projectPath)) ?? all.find(({ projectPath }) => !projectPath);
}

/** A plugin's entry in its marketplace. A marketplace in a local folder also holds the plugin itself. */
function listing({ claudeHome }: Workspace, marketplace: string, name: string): { entry?: JsonFile; folder?: string } {
  const known = readJsonFile(join(claudeHome, 'plugins', 'known_marketplaces.json'))?.data[marketplace];
  const { installLocation, source } = recordOf(known);
  if (typeof installLocation !== 'string') return {};
  const file = readJsonFile(join(installLocation, '.claude-plugin', 'marketplace.json'));
  const data = [file?.data.plugins].flat().find((entry) => recordOf(entry).name === name);
  if (!file || !isRecord(data)) return {};
  const isLocal = recordOf(source).source === 'directory' && typeof data.source === 'string';
  const folder = isLocal ? resolve(installLocation, String(data.source)) : undefined;
  return { entry: { ...file, text: '', data }, folder: folder && existsSync(folder) ? folder : undefined };
}

function withVariables(workspace: Workspace, plugin: Omit<Plugin, 'variables'>, settings: readonly Switches[]): Plugin {
  const defaults = plugin.declarations
    .flatMap(({ data }) => Object.entries(recordOf(data.userConfig)))
    .map(([key, option]) => [key, recordOf(option).default] as const);
  const chosen = settings
    .toReversed()
    .flatMap(({ data }) => Object.entries(recordOf(recordOf(recordOf(data.pluginConfigs)[plugin.id]).options)));
  const options = [...defaults, ...chosen].filter(([, value]) => value != null);
  const variables = {
    CLAUDE_PLUGIN_ROOT: slashed(plugin.root),
    CLAUDE_PLUGIN_DATA: slashed(join(workspace.claudeHome, 'plugins', 'data', plugin.id.replace(/[^\w-]/g, '-'))),
    CLAUDE_PROJECT_DIR: slashed(workspace.root),
    ...Object.fromEntries(options.map(([key, value]) => [`user_config.${key}`, String(value)])),
  };
  return { ...plugin, variables };
}

/** Replaces each `${NAME}` that is among the variables, and leaves any other as it is. */
export function fillVariables(text: string, variables: Variables = {}): string {
  return text.replace(/\$\{([\w.-]+)\}/g, (slot, name: string) =>
    Object.hasOwn(variables, name) ? (variables[name] ?? '') : slot,
  );
}

/** The variables under the names that a plugin's hooks and servers find them by in their environment. */
export function exportedVariables({ variables }: Pick<Plugin, 'variables'>): Variables {
  const exported = (name: string): string =>
    name
      .replace(/^user_config\./, 'CLAUDE_PLUGIN_OPTION_')
      .replace(/\W/g, '_')
      .toUpperCase();
  return Object.fromEntries(Object.entries(variables).map(([name, value]) => [exported(name), value]));
}

/** The files and folders of one kind of part. Declared agents and commands replace the usual folder. */
export function partPaths({ root, declarations }: Plugin, part: 'agents' | 'commands' | 'skills'): string[] {
  const declared = declarations.flatMap(({ data }) => pathsIn(root, data[part]));
  // Plugins that share their marketplace's folder each list the skills that are theirs.
  const isShared = declarations.some(({ data }) => /^\.\/?$/.test(String(data.source)) && data[part]);
  const replaces = declared.length > 0 && (part !== 'skills' || isShared);
  return replaces ? declared : [join(root, part), ...declared];
}

/** The files that hold its hooks or its servers: the usual one, those that it names, and those that have them inline. */
export function partFiles({ root, declarations }: Plugin, part: 'hooks' | 'mcpServers'): PartFile[] {
  const usual = join(root, part === 'hooks' ? join('hooks', 'hooks.json') : '.mcp.json');
  const named = new Set(declarations.flatMap(({ data }) => pathsIn(root, data[part])));
  const files = [...new Set([usual, ...named])].flatMap((path) => {
    const file = readJsonFile(path) ?? (named.has(path) ? missingFile(path) : undefined);
    return file ? { file, value: file.data } : [];
  });
  const inline = declarations.flatMap((file) => {
    const values = file.problem ? [file.data] : [file.data[part]].flat().filter(isRecord);
    return values.map((value) => ({ file, value }));
  });
  return [...files, ...inline];
}

export interface PartFile {
  readonly file: JsonFile;
  /** The events or servers, either bare or under the part's own key. It stays the same object while its file does. */
  readonly value: Readonly<Record<string, unknown>>;
}

function missingFile(path: string): JsonFile {
  return { path, text: '', data: {}, problem: { line: 1, message: 'the manifest names it, but it does not exist' } };
}

/** A path that leaves the plugin is no part of it. */
function pathsIn(root: string, value: unknown): string[] {
  return [value]
    .flat()
    .flatMap((path) => (typeof path === 'string' ? resolvePart(root, path) : []))
    .filter((path) => isInside(root, path));
}

export function resolvePart(root: string, written: string): string {
  return resolve(root, fillVariables(written, { CLAUDE_PLUGIN_ROOT: '.' }));
}
