// Where a new agent file goes, and under which name.

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import type { AgentEntry } from '../../core/config/index.ts';
import { discoverAgents, fieldNamed, readConfig } from '../../core/config/index.ts';
import { UserError } from '../../core/system/errors.ts';
import { isInside, shownPath } from '../../core/system/paths.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { uriOf } from '../setup/documents.ts';
import { tickStep } from '../setup/walkthrough.ts';
import { choose, enter, type Step } from './questions.ts';

export interface Destination extends vscode.QuickPickItem {
  /** A folder of agent files, which need not exist yet. */
  readonly folder: string;
}

/** A file that the user may delete, unlike a plugin's, an administrator's or a whole settings file. */
export function isOwnFile({ source, file, inSettings }: AgentEntry): boolean {
  return (source === 'project' || source === 'user') && !inSettings && /\.md$/i.test(file ?? '');
}

export function isOwnEntry({ source, inSettings }: AgentEntry): boolean {
  return inSettings === true && source !== 'managed';
}

export function projectDestinations(workspace: Workspace, inProject = join('.claude', 'agents')): Destination[] {
  return (workspace.overrides.projectConfig ? workspace.folders : []).map((project) => ({
    label: `$(repo) ${vscode.l10n.t('Project')}`,
    description: `${basename(project)}/${shownPath(project, join(project, inProject))}`,
    detail: vscode.l10n.t('Shared with everyone who has the repository'),
    folder: join(project, inProject),
  }));
}

export function userDestination({ claudeHome, home }: Workspace): Destination {
  const folder = join(claudeHome, 'agents');
  return {
    label: `$(account) ${vscode.l10n.t('User')}`,
    description: isInside(home, folder) ? `~/${shownPath(home, folder)}` : folder,
    detail: vscode.l10n.t('Yours alone, in every project'),
    folder,
  };
}

export async function pickFolder(step: Step, destinations: readonly Destination[]): Promise<string> {
  const [only, second] = destinations;
  if (!only) throw new UserError(vscode.l10n.t('Open a folder first.'));
  const [chosen = only] = second ? await choose(step, vscode.l10n.t('Where should it be kept?'), destinations) : [];
  return chosen.folder;
}

/** Why a new agent in this folder cannot have the name. */
export function objectionTo(workspace: Workspace, folder: string, name: string): string | undefined {
  if (!fieldNamed('name')?.schema.safeParse(name).success) {
    return vscode.l10n.t('Give a name of up to 256 characters, with no colon and no leading hyphen.');
  }
  const taken = namesakes(workspace, name).some(({ file }) => file !== undefined && isInside(folder, file));
  return taken ? vscode.l10n.t('There is already an agent of that name here.') : undefined;
}

export function askName(workspace: Workspace, step: Step, folder: string, value: string): Promise<string> {
  const validateInput = (text: string): string | vscode.InputBoxValidationMessage | undefined => {
    const objection = objectionTo(workspace, folder, text);
    if (objection || namesakes(workspace, text).length === 0) return objection;
    const message = vscode.l10n.t('That name is also used elsewhere. The Agents view shows which one applies.');
    return { message, severity: vscode.InputBoxValidationSeverity.Info };
  };
  return enter(step, { prompt: vscode.l10n.t('Name the agent'), value }, validateInput);
}

function namesakes(workspace: Workspace, name: string): AgentEntry[] {
  return discoverAgents(readConfig(workspace)).filter((entry) => entry.name === name && entry.status !== 'ignored');
}

/** Writes a new file, never over another, and opens it. */
export async function createAgentFile(folder: string, name: string, text: string): Promise<void> {
  const stem =
    name
      .match(/[\p{L}\p{M}\p{N}_]+/gu)
      ?.join('-')
      .slice(0, 60) ?? 'agent';
  let file = join(folder, `${stem}.md`);
  for (let number = 2; existsSync(file); number++) file = join(folder, `${stem}-${number}.md`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, text, { flag: 'wx' });
  tickStep('hasWrittenAgent');
  await vscode.commands.executeCommand('deputy.refreshAgents', { ifChanged: true });
  await vscode.window.showTextDocument(uriOf(file), { preview: false });
}
