// The commands that copy, convert and delete agents.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { convertNamedSubagent, copyOfAgent, withoutNamedSubagent } from '../../core/authoring/index.ts';
import type { AgentEntry } from '../../core/config/index.ts';
import { messageOf, UserError } from '../../core/system/errors.ts';
import { writeAtomically } from '../../core/system/files.ts';
import { shownPath } from '../../core/system/paths.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import type { Services } from '../services.ts';
import { answered } from '../setup/answered.ts';
import { editorDocuments, pathOf, uriOf } from '../setup/documents.ts';
import {
  askName,
  createAgentFile,
  type Destination,
  isOwnEntry,
  isOwnFile,
  objectionTo,
  pickFolder,
  projectDestinations,
  userDestination,
} from './destination.ts';
import { entryOf, type Target } from './target.ts';

const isValid = (entry: AgentEntry): boolean => entry.agent !== undefined;

export async function duplicateAgent(services: Services, target?: Target): Promise<void> {
  const workspace = await services.workspace();
  const entry = await entryOf(workspace, target, isValid);
  const step = { title: vscode.l10n.t('Duplicate {0}', entry.name) };
  const folder =
    entry.file && isOwnFile(entry)
      ? dirname(entry.file)
      : await pickFolder(step, [...projectDestinations(workspace), userDestination(workspace)]);
  const name = await askName(workspace, step, folder, `${withoutPlugin(entry)}-copy`);
  await createAgentFile(folder, name, copyOfAgent(entry, name));
}

export async function copyAgentToProject(services: Services, target?: Target): Promise<void> {
  const workspace = await services.workspace();
  await copyAgent(workspace, target, projectDestinations(workspace));
}

export async function copyAgentToUser(services: Services, target?: Target): Promise<void> {
  const workspace = await services.workspace();
  await copyAgent(workspace, target, [userDestination(workspace)]);
}

async function copyAgent(workspace: Workspace, target: Target | undefined, destinations: Destination[]): Promise<void> {
  const entry = await entryOf(workspace, target, isValid);
  const step = { title: vscode.l10n.t('Copy {0}', entry.name) };
  const folder = await pickFolder(step, destinations);
  const same = withoutPlugin(entry);
  const name = objectionTo(workspace, folder, same) ? await askName(workspace, step, folder, same) : same;
  await createAgentFile(folder, name, copyOfAgent(entry, name));
}

function withoutPlugin({ name }: AgentEntry): string {
  return name.slice(name.lastIndexOf(':') + 1);
}

/** Moves an entry of `namedSubagents` to a file. The file is written first, so a failure loses nothing. */
export async function convertAgent(services: Services, target?: Target): Promise<void> {
  const workspace = await services.workspace();
  const entry = await entryOf(workspace, target, isOwnEntry);
  const { name, file } = entry;
  if (!file || !isOwnEntry(entry)) throw new UserError(vscode.l10n.t('"{0}" is not an entry in your settings.', name));
  const folder = join(dirname(file), 'agents');
  const objection = objectionTo(workspace, folder, name);
  if (objection) throw new UserError(vscode.l10n.t('Rename "{0}" first. {1}', name, objection));

  await createAgentFile(folder, name, convertNamedSubagent(settingsText(file), name).agentText);
  try {
    // The settings may have changed while the new file opened.
    await removeEntry(file, name);
  } catch (error) {
    services.log.warn(messageOf(error));
    throw new UserError(
      vscode.l10n.t('The file was written, but "{0}" is still in the settings. Remove it there.', name),
    );
  }
  await vscode.commands.executeCommand('deputy.refreshAgents', { ifChanged: true });
}

function settingsText(file: string): string {
  const path = pathOf(vscode.Uri.file(file));
  return editorDocuments.unsaved(path) ?? readFileSync(path, 'utf8');
}

async function removeEntry(file: string, name: string): Promise<void> {
  const [path, rest] = [pathOf(vscode.Uri.file(file)), withoutNamedSubagent(settingsText(file), name)];
  if (!(await editorDocuments.replace(path, rest))) writeAtomically(path, rest);
}

export async function deleteAgent(services: Services, target?: Target): Promise<void> {
  const workspace = await services.workspace();
  const isOwn = (entry: AgentEntry): boolean => isOwnFile(entry) || isOwnEntry(entry);
  const entry = await entryOf(workspace, target, isOwn);
  const { name, file } = entry;
  if (!file || !isOwn(entry)) throw new UserError(vscode.l10n.t('"{0}" has no file of yours to delete.', name));
  const confirm = async (message: string, detail: string, action: string): Promise<string> =>
    answered(await vscode.window.showWarningMessage(message, { modal: true, detail }, action));

  const shown = shownPath(workspace.root, file);
  if (entry.inSettings) {
    await confirm(vscode.l10n.t('Delete {0}?', name), shown, vscode.l10n.t('Delete Entry'));
    // With the file open, Undo brings the entry back.
    await vscode.window.showTextDocument(uriOf(file));
    await removeEntry(file, name);
    return vscode.commands.executeCommand('deputy.refreshAgents', { ifChanged: true });
  }
  await confirm(vscode.l10n.t('Delete {0}?', name), shown, vscode.l10n.t('Move to Trash'));
  try {
    await vscode.workspace.fs.delete(uriOf(file), { useTrash: true });
  } catch (error) {
    // Remote machines have no trash.
    services.log.warn(messageOf(error));
    const message = vscode.l10n.t('The file could not be moved to the trash. Delete it for good?');
    await confirm(message, shown, vscode.l10n.t('Delete Permanently'));
    await vscode.workspace.fs.delete(uriOf(file));
  }
  await vscode.commands.executeCommand('deputy.refreshAgents', { ifChanged: true });
}
