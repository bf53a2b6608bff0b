import * as vscode from 'vscode';
import type { AgentEntry } from '../../core/config/index.ts';
import { discoverAgents, findAgent, readConfig } from '../../core/config/index.ts';
import { UserError } from '../../core/system/errors.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { headline } from '../../protocol/format.ts';
import { answered } from '../setup/answered.ts';
import { placeOf, sourceLabel } from './labels.ts';

/** What a command is given: the name of an agent that can run, or one definition among those of that name. */
export type Target = string | { readonly name: string; readonly file?: string };

/** A row of the Agents view. That of an agent or a command is also the `Target` of the commands in its menu. */
export interface Row extends vscode.TreeItem {
  readonly children?: Row[];
  readonly entry?: AgentEntry;
  readonly name?: string;
  readonly file?: string;
}

/** The definition as it is now. With no target the user picks one of those that `fits`. */
export async function entryOf(
  workspace: Workspace,
  target: Target | undefined,
  fits = (entry: AgentEntry): boolean => entry.status === 'active',
): Promise<AgentEntry> {
  const entries = discoverAgents(readConfig(workspace));
  if (target === undefined) return pickEntry(workspace, entries.filter(fits));
  const { name, file } = typeof target === 'string' ? findAgent(readConfig(workspace), target) : target;
  const entry = entries.find((each) => each.name === name && each.file === file);
  if (entry) return entry;
  throw new UserError(vscode.l10n.t('The agent "{0}" is no longer there.', name));
}

async function pickEntry(workspace: Workspace, entries: readonly AgentEntry[]): Promise<AgentEntry> {
  if (entries.length === 0) throw new UserError(vscode.l10n.t('There is no agent that this applies to.'));
  const items = entries.map((entry) => ({
    label: entry.name,
    description: [sourceLabel(entry.source), placeOf(workspace, entry)].filter(Boolean).join(' · '),
    detail: headline(entry.description, 200),
    entry,
  }));
  const options = { placeHolder: vscode.l10n.t('Choose an agent'), matchOnDetail: true };
  return answered(await vscode.window.showQuickPick(items, options)).entry;
}
