import type { PermissionMode } from '../../protocol/choices.ts';
import type { Agent } from '../definitions/agent.ts';
import { readConsents } from '../settings/consents.ts';
import { loadSettings } from '../settings/settings.ts';
import { sha256, type Workspace } from '../workspace.ts';

export interface ModeSources {
  readonly workspace: Workspace;
  readonly agent: Agent;
  /** What the user chose for this run. */
  readonly chosen?: PermissionMode;
  /** The mode that the parent runs in. */
  readonly parent?: PermissionMode;
}

/** A mode that a file asks for, with the content that a consent to `bypassPermissions` is tied to. */
export interface Wish {
  readonly mode: PermissionMode;
  readonly file?: string;
  /** Absent when the user wrote the wish themselves. */
  readonly hash?: string;
}

export function resolveMode({ workspace, agent, chosen, parent }: ModeSources): PermissionMode {
  // The built-in read-only agents are picked for being so, whatever mode their caller is in.
  if (parent === 'plan' || (agent.source === 'built-in' && agent.permissionMode === 'plan')) return 'plan';
  const imposed = chosen ?? (parent === 'bypassPermissions' || parent === 'auto' ? parent : undefined);
  const inherited = agent.permissionMode ? undefined : parent;
  const mode = imposed ?? inherited;
  const wish = mode ? { mode } : wishOf(workspace, agent);
  if (wish.mode !== 'bypassPermissions') return wish.mode;
  return loadSettings(workspace).bypassDisabledBy || lacksConsent(workspace, wish) ? 'default' : wish.mode;
}

/** The mode in the agent's file, or else in the settings. */
export function wishOf(workspace: Workspace, agent: Agent): Wish {
  if (agent.permissionMode) {
    const needsConsent = agent.source !== 'cli' && agent.source !== 'managed';
    return { mode: agent.permissionMode, file: agent.file, hash: needsConsent ? agent.hash : undefined };
  }
  const { defaultMode } = loadSettings(workspace);
  if (!defaultMode) return { mode: 'default' };
  const { path, scope, text } = defaultMode.file;
  const needsConsent = defaultMode.mode === 'bypassPermissions' && (scope === 'project' || scope === 'local');
  return { mode: defaultMode.mode, file: path, hash: needsConsent ? sha256(text) : undefined };
}

export function lacksConsent(workspace: Workspace, { mode, file, hash }: Wish): boolean {
  return mode === 'bypassPermissions' && hash !== undefined && readConsents(workspace).bypass[file ?? hash] !== hash;
}
