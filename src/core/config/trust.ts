// What a project's own files can make Deputy run or allow, and whether the user has agreed to it.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { shownPath } from '../system/paths.ts';
import { lastingPath } from '../system/project.ts';
import { sha256 } from '../system/text.ts';
import { recordOf } from '../system/values.ts';
import type { Workspace } from '../system/workspace.ts';
import type { Agent } from './agents/agent.ts';
import { discoverAgents } from './agents/discover.ts';
import type { Config } from './config.ts';
import { readConsents, saveConsent } from './consents.ts';
import type { Hook } from './hooks/hook.ts';
import { hookLabel } from './hooks/hook.ts';
import { switchOf } from './plugins.ts';
import type { Layer } from './settings/layer.ts';
import { looseningsIn } from './settings/sandbox.ts';
import { loadSkills } from './skills/discover.ts';
import type { Skill } from './skills/skill.ts';
import { shellCommandsIn } from './skills/template.ts';
import type { SettingsFile } from './sources.ts';

export interface Feature {
  readonly file: string;
  readonly kind: string;
  readonly label: string;
  /** Content that the label does not show. A change to it ends the trust too. */
  readonly detail?: unknown;
}

const ALLOW_RULES = 'allow rules';
const LOOSE_MODES = new Set(['acceptEdits', 'auto', 'bypassPermissions']);

/** A line for each kind of feature in each file, leaving out those that a remembered yes covers. */
export function untrustedFeatures(config: Config, more: readonly Feature[] = []): string[] {
  const { workspace } = config;
  const features = [...featuresOf(config), ...more];
  const trusted = new Set(features.length > 0 ? trustedIn(workspace) : []);
  const groups = new Map<string, string[]>();
  for (const { file, kind, label } of features.filter((feature) => !trusted.has(fingerprintOf(workspace, feature)))) {
    const heading = `${kind} in ${shownPath(workspace.root, file)}`;
    groups.set(heading, [...(groups.get(heading) ?? []), label]);
  }
  // The user decides by these lines, so a control character must not be able to hide part of one.
  return [...groups].map(([heading, labels]) => `${heading}: ${labels.join(', ')}`.replace(/\p{C}+/gu, ' '));
}

export function rememberTrust(config: Config, more: readonly Feature[] = []): void {
  remember(config.workspace, [...featuresOf(config), ...more]);
}

/** Rules that the user added through a prompt are trusted already. */
export function trustRules(workspace: Workspace, file: string, rules: readonly string[]): void {
  const features = rules.map((label) => ({ file, kind: ALLOW_RULES, label }));
  remember(workspace, features);
}

function remember(workspace: Workspace, features: readonly Feature[]): void {
  const added = features.map((feature) => fingerprintOf(workspace, feature));
  saveConsent(workspace, 'trust', workspace.project.name, (stored = []) => [...new Set([...stored, ...added])]);
}

function trustedIn(workspace: Workspace): readonly string[] {
  return readConsents(workspace).trust[workspace.project.name] ?? [];
}

function fingerprintOf({ project }: Workspace, { file, kind, label, detail }: Feature): string {
  return sha256(JSON.stringify([lastingPath(project, file), kind, label, detail]));
}

export function featuresOf(config: Config): Feature[] {
  const layers = config.settings().layers.filter(({ file }) => file.plugin?.fromProject ?? isProjects(file));
  const servers = [...config.servers().byName].filter(([, server]) => server.fromProject);
  const agents = discoverAgents(config).flatMap(({ agent, source }) => (source === 'project' && agent) || []);
  return [
    ...layers.flatMap(ofSettings),
    ...servers.map(([name, server]) => ofServer(server.file, name, server.config)),
    ...agents.flatMap(ofAgent),
    ...ofPlugins(config),
    ...projectSkills(config).flatMap(({ file, hooks }) => hooks.map((hook) => ofHook(file, hook))),
  ];
}

function isProjects({ scope }: SettingsFile): boolean {
  return scope === 'project' || scope === 'local';
}

function projectSkills({ sources }: Config): Skill[] {
  return loadSkills(sources.filter(({ kind, plugin }) => plugin?.fromProject ?? kind === 'project'));
}

/** What a project's command or skill approves and runs. It needs trust only when it is used. */
export function skillFeatures({ source, plugin, file, allowedTools, body }: Skill): Feature[] {
  if (!(plugin?.fromProject ?? source === 'project')) return [];
  return [
    ...allowedTools.map((label) => ({ file, kind: ALLOW_RULES, label })),
    ...shellCommandsIn(body).map((label) => ({ file, kind: 'commands', label })),
  ];
}

/** A project may bring a plugin's programs, or switch off a plugin that guards the user. */
function ofPlugins({ sources }: Config): Feature[] {
  const files = sources.flatMap(({ settings }) => settings);
  const own = files.filter((file) => !isProjects(file));
  const switchedOff = files.filter(isProjects).flatMap(({ path: file, data }) =>
    Object.entries(recordOf(data.enabledPlugins))
      .filter(([id, value]) => value !== true && switchOf(id, own) === true)
      .map(([label]) => ({ file, kind: 'plugins switched off', label })),
  );
  const bins = sources.flatMap(({ plugin }) => (plugin?.fromProject ? join(plugin.root, 'bin') : []));
  return [...switchedOff, ...bins.filter(existsSync).map((file) => ({ file, kind: 'programs', label: 'on the PATH' }))];
}

function ofSettings(layer: Layer): Feature[] {
  const file = layer.file.path;
  return [
    ...layer.hooks.map((hook) => ofHook(file, hook)),
    ...layer.allow.map((label) => ({ file, kind: ALLOW_RULES, label })),
    ...Object.entries(layer.env).map(([label, detail]) => ({ file, kind: 'env', label, detail })),
    ...layer.additionalDirectories.map((label) => ({ file, kind: 'additional directories', label })),
    ...looseningsIn(layer.file).map((label) => ({ file, kind: 'sandbox settings', label })),
    ...ofMode(file, layer.defaultMode),
    ...(layer.disableAllHooks ? [{ file, kind: 'a switch', label: 'disableAllHooks' }] : []),
  ];
}

function ofAgent({ file = '', hooks, mcpServers, permissionMode }: Agent): Feature[] {
  return [
    ...hooks.map((hook) => ofHook(file, hook)),
    ...mcpServers.flatMap(({ name, inline }) => (inline === undefined ? [] : ofServer(file, name, inline))),
    ...ofMode(file, permissionMode),
  ];
}

function ofHook(file: string, hook: Hook): Feature {
  return { file, kind: 'hooks', label: `${hook.event} (${hookLabel(hook)})`, detail: hook };
}

function ofServer(file: string, name: string, config: unknown): Feature {
  const { command, args, url } = recordOf(config);
  const start = [command, args, url].flat().filter((part) => typeof part === 'string');
  return { file, kind: 'MCP servers', label: `${name} (${start.join(' ')})`, detail: config };
}

function ofMode(file: string, mode = ''): Feature[] {
  return LOOSE_MODES.has(mode) ? [{ file, kind: 'a permission mode', label: mode }] : [];
}
