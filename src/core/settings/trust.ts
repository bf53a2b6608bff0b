// What a project's own files can make Deputy run or allow, and whether the user has agreed to it.
import type { Agent } from '../definitions/agent.ts';
import { discoverAgents } from '../definitions/discover.ts';
import type { Hook } from '../hooks/hook.ts';
import { nameOf } from '../hooks/interpret.ts';
import { sha256, shownPath, type Workspace } from '../workspace.ts';
import { readConsents, saveConsent } from './consents.ts';
import { type Layer, recordOf } from './layer.ts';
import { configuredServers } from './mcp-servers.ts';
import { loadSettings } from './settings.ts';

export interface Feature {
  readonly file: string;
  readonly kind: string;
  readonly label: string;
  /** What the label leaves out. A change here ends the trust too. */
  readonly detail?: unknown;
}

const ALLOW_RULES = 'allow rules';
const LOOSE_MODES = new Set(['acceptEdits', 'auto', 'bypassPermissions']);

/** A line for each kind of feature in each file, leaving out those that a remembered yes covers. */
export function untrustedFeatures(workspace: Workspace, more: readonly Feature[] = []): string[] {
  const features = [...featuresOf(workspace), ...more];
  const trusted = new Set(features.length > 0 ? trustedIn(workspace) : []);
  const groups = new Map<string, string[]>();
  for (const { file, kind, label } of features.filter((feature) => !trusted.has(fingerprintOf(feature)))) {
    const heading = `${kind} in ${shownPath(workspace.root, file)}`;
    groups.set(heading, [...(groups.get(heading) ?? []), label]);
  }
  // The user decides by these lines, so a control character must not be able to hide part of one.
  return [...groups].map(([heading, labels]) => `${heading}: ${labels.join(', ')}`.replace(/\p{C}+/gu, ' '));
}

export function rememberTrust(workspace: Workspace, more: readonly Feature[] = []): void {
  remember(workspace, [...featuresOf(workspace), ...more]);
}

/** Rules that the user added through a prompt need no second yes. */
export function trustRules(workspace: Workspace, file: string, rules: readonly string[]): void {
  const features = rules.map((label) => ({ file, kind: ALLOW_RULES, label }));
  remember(workspace, features);
}

function remember(workspace: Workspace, features: readonly Feature[]): void {
  const fingerprints = new Set([...trustedIn(workspace), ...features.map(fingerprintOf)]);
  saveConsent(workspace, 'trust', workspace.root, [...fingerprints]);
}

function trustedIn(workspace: Workspace): readonly string[] {
  return readConsents(workspace).trust[workspace.root] ?? [];
}

function fingerprintOf({ file, kind, label, detail }: Feature): string {
  return sha256(JSON.stringify([file, kind, label, detail]));
}

function featuresOf(workspace: Workspace): Feature[] {
  const layers = loadSettings(workspace).layers.filter(({ file }) => ['project', 'local'].includes(file.scope));
  const servers = [...configuredServers(workspace)].filter(([, server]) => server.fromProject);
  const agents = discoverAgents(workspace).flatMap(({ agent, source }) => (source === 'project' && agent) || []);
  return [
    ...layers.flatMap(ofSettings),
    ...servers.map(([name, { file, config }]) => ofServer(file, name, config)),
    ...agents.flatMap(ofAgent),
  ];
}

function ofSettings(layer: Layer): Feature[] {
  const file = layer.file.path;
  return [
    ...layer.hooks.map((hook) => ofHook(file, hook)),
    ...layer.allow.map((label) => ({ file, kind: ALLOW_RULES, label })),
    ...Object.entries(layer.env).map(([label, detail]) => ({ file, kind: 'env', label, detail })),
    ...layer.additionalDirectories.map((label) => ({ file, kind: 'additional directories', label })),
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
  return { file, kind: 'hooks', label: `${hook.event} (${nameOf(hook)})`, detail: hook };
}

function ofServer(file: string, name: string, config: unknown): Feature {
  const { command, args, url } = recordOf(config);
  const start = [command, args, url].flat().filter((part) => typeof part === 'string');
  return { file, kind: 'MCP servers', label: `${name} (${start.join(' ')})`, detail: config };
}

function ofMode(file: string, mode = ''): Feature[] {
  return LOOSE_MODES.has(mode) ? [{ file, kind: 'a permission mode', label: mode }] : [];
}
