import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { draftCase, faultOfCaseName, saveCase } from '../../core/evals/index.ts';
import { tryGit } from '../../core/system/git.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { isTestable } from '../../protocol/summary.ts';
import { type RunArgument, runIdOf } from '../runs/argument.ts';
import { chooseRun } from '../runs/choose.ts';
import { plainLabel } from '../runs/labels.ts';
import type { Services } from '../services.ts';
import { answered } from '../setup/answered.ts';
import { uriOf } from '../setup/documents.ts';
import { editorHost } from '../setup/host.ts';
import type { Explorer } from './explorer.ts';

export async function saveAsTest(services: Services, explorer: Explorer, argument: RunArgument): Promise<void> {
  const engine = await services.engine();
  const { workspace } = engine;
  const draft = draftCase(workspace, await chooseRun(engine, runIdOf(argument), isTestable));
  const title = vscode.l10n.t('Save as Test');
  const items = draft.graders.map((grader) => ({
    label: plainLabel(grader.label),
    description: grader.settings.type,
    picked: grader.isRobust,
    grader,
  }));
  const placeHolder = vscode.l10n.t('What must every good run do?');
  let picked: typeof items = [];
  while (picked.length === 0) {
    picked = answered(
      await vscode.window.showQuickPick(items, { title, placeHolder, canPickMany: true, ignoreFocusOut: true }),
    );
  }
  const name = answered(
    await vscode.window.showInputBox({
      title,
      prompt: vscode.l10n.t("The name of the case's folder in evals"),
      value: draft.name,
      ignoreFocusOut: true,
      validateInput: (text) => faultOfCaseName(workspace, text.trim()),
    }),
  ).trim();

  const commit = draft.changedCheckout ? await lastCommit(services, workspace) : undefined;
  const file = saveCase(workspace, { ...draft, name, graders: picked.map(({ grader }) => grader) }, commit);
  explorer.refresh();
  await vscode.window.showTextDocument(uriOf(file));
  const message = commit
    ? vscode.l10n.t('Saved evals/{0}. The run changed your files, so the test starts from the last commit.', name)
    : vscode.l10n.t('Saved evals/{0}.', name);
  offerToRun(services, explorer, message, file);
}

export function offerToRun(services: Services, explorer: Explorer, message: string, file: string): void {
  void Promise.resolve(vscode.window.showInformationMessage(message, vscode.l10n.t('Run Test')))
    .then((wanted) => (wanted ? explorer.runCases([dirname(file)], 'run') : undefined))
    .catch(services.showError);
}

async function lastCommit(services: Services, workspace: Workspace): Promise<string | undefined> {
  const { path } = await editorHost(workspace, services.context).git();
  const { exitCode, stdout } = await tryGit(
    path,
    workspace.root,
    ['rev-parse', '--verify', '--quiet', 'HEAD'],
    workspace,
  );
  return exitCode === 0 ? stdout.toString().trim() : undefined;
}
