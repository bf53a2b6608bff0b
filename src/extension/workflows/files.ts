// The commands that open, copy and create workflow files.

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import { UserError } from '../../core/system/errors.ts';
import { shownPath } from '../../core/system/paths.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { discoverWorkflows, IN_PROJECT, NAME } from '../../core/workflows/index.ts';
import { type Destination, pickFolder, projectDestinations } from '../agents/destination.ts';
import { answered } from '../setup/answered.ts';
import { uriOf } from '../setup/documents.ts';
import { chooseWorkflow } from './choose.ts';
import template from './new-workflow.yaml';
import { READY_SCHEME, type Target } from './target.ts';

export async function openWorkflow(workspace: Workspace, target?: Target): Promise<void> {
  const { name, file } = await chooseWorkflow(workspace, target);
  await vscode.window.showTextDocument(
    file ? uriOf(file) : vscode.Uri.from({ scheme: READY_SCHEME, path: `/${name}.yaml` }),
  );
}

export function readyText(workspace: Workspace, { path }: vscode.Uri): string | undefined {
  return discoverWorkflows(readConfig(workspace)).find(({ name }) => name === basename(path, extname(path)))?.text;
}

/** The copy keeps the name, and so takes the original's place in this project. */
export async function copyWorkflowToProject(workspace: Workspace, target?: Target): Promise<void> {
  const { name, text } = await chooseWorkflow(workspace, target, ({ source }) => source !== 'project');
  await create(
    workspace,
    await pickFolder({ title: vscode.l10n.t('Copy {0}', name) }, projectDestinations(workspace, IN_PROJECT)),
    name,
    text,
  );
}

export async function newWorkflow(workspace: Workspace): Promise<void> {
  const title = vscode.l10n.t('New Workflow');
  const user: Destination = {
    label: `$(account) ${vscode.l10n.t('User')}`,
    detail: vscode.l10n.t('Yours alone, in every project'),
    folder: join(workspace.deputyHome, 'workflows'),
  };
  const folder = await pickFolder({ title }, [...projectDestinations(workspace, IN_PROJECT), user]);
  const taken = new Set(discoverWorkflows(readConfig(workspace)).map(({ name }) => name));
  const validateInput = (text: string): string | undefined => {
    if (!NAME.test(text.trim())) return vscode.l10n.t('Use only letters, digits, - and _.');
    return taken.has(text.trim()) ? vscode.l10n.t('There is already a workflow of that name.') : undefined;
  };
  const prompt = vscode.l10n.t('Name the workflow');
  const name = answered(await vscode.window.showInputBox({ title, prompt, validateInput, ignoreFocusOut: true }));
  await create(workspace, folder, name.trim(), template);
}

/** Writes a new file, never over another, and opens it. */
async function create(workspace: Workspace, folder: string, name: string, text: string): Promise<void> {
  const file = join(folder, `${name}.yaml`);
  if (existsSync(file)) {
    throw new UserError(vscode.l10n.t('{0} is already there. Rename it first.', shownPath(workspace.root, file)));
  }
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, text, { flag: 'wx' });
  await vscode.commands.executeCommand('deputy.refreshWorkflows');
  await vscode.window.showTextDocument(uriOf(file), { preview: false });
}
