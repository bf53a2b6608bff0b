import type { PermissionMode } from '../../protocol/choices.ts';
import type { Agent } from '../config/agents/agent.ts';
import type { Config } from '../config/config.ts';
import { readConsents } from '../config/consents.ts';
import { lastingPath } from '../system/project.ts';
import { sha256 } from '../system/text.ts';
import type { Workspace } from '../system/workspace.ts';

export interface ModeSources {
  readonly config: Config;
  readonly agent: Agent;
  /** What the user chose for this run. */
  readonly chosen?: PermissionMode;
  /** The mode that the parent runs in. */
  readonly parent?: PermissionMode;
}

/** A mode that a file asks for, with the content that a consent to `bypassPermissions` is tied to. */
export interface RequestedMode {
  readonly mode: PermissionMode;
  readonly file?: string;
  /** Absent when the user asked for the mode themselves. */
  readonly hash?: string;
}

export function resolveMode({ config, agent, chosen, parent }: ModeSources): PermissionMode {
  // The built-in read-only agents stay read-only, whatever mode their caller is in.
  if (parent === 'plan' || (agent.source === 'built-in' && agent.permissionMode === 'plan')) return 'plan';
  const imposed = chosen ?? (parent === 'bypassPermissions' || parent === 'auto' ? parent : undefined);
  const inherited = agent.permissionMode ? undefined : parent;
  const mode = imposed ?? inherited;
  const requested = mode ? { mode } : requestedMode(config, agent);
  if (requested.mode !== 'bypassPermissions') return requested.mode;
  return config.settings().bypassDisabledBy || lacksConsent(config.workspace, requested) ? 'default' : requested.mode;
}

/** The mode in the agent's file, or else in the settings. */
export function requestedMode(config: Config, agent: Agent): RequestedMode {
  if (agent.permissionMode) {
    const needsConsent = agent.source !== 'cli' && agent.source !== 'managed';
    return { mode: agent.permissionMode, file: agent.file, hash: needsConsent ? agent.hash : undefined };
  }
  const { defaultMode } = config.settings();
  if (!defaultMode) return { mode: 'default' };
  const { path, scope, text } = defaultMode.file;
  const needsConsent = defaultMode.mode === 'bypassPermissions' && (scope === 'project' || scope === 'local');
  return { mode: defaultMode.mode, file: path, hash: needsConsent ? sha256(text) : undefined };
}

export function lacksConsent(workspace: Workspace, requested: RequestedMode): boolean {
  const { mode, hash } = requested;
  if (mode !== 'bypassPermissions' || hash === undefined) return false;
  return readConsents(workspace).bypass[bypassKey(workspace, requested)] !== hash;
}

export function bypassKey({ project }: Workspace, { file, hash = '' }: RequestedMode): string {
  return file === undefined ? hash : lastingPath(project, file);
}
