import * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import type { Workflow } from '../../core/workflows/index.ts';
import { findWorkflow, inputsFromText, workflowCommand } from '../../core/workflows/index.ts';
import type { Services } from '../services.ts';
import { answered } from '../setup/answered.ts';
import { saveBeforeRun } from '../setup/documents.ts';
import { withoutLinks } from '../setup/next-step.ts';
import { requireTrust } from '../setup/trust.ts';
import { chooseWorkflow } from './choose.ts';
import type { Target } from './target.ts';

/** The last answer for each input, so that a refusal or another try costs no typing. */
const lastAnswers = new Map<string, string>();

/** Starts a workflow, shows its graph and gives the run's id. With `argumentText`, only what it lacks is asked for. */
export async function runWorkflow(services: Services, target?: Target, argumentText?: string): Promise<string> {
  requireTrust();
  const workspace = await services.workspace();
  const { name, file } = await chooseWorkflow(workspace, target, (entry) => entry.workflow);
  await saveBeforeRun(file);

  const { workflow } = findWorkflow(readConfig(workspace), name);
  const given = inputsFromText(workflow, argumentText ?? '');
  const open = Object.entries(workflow.inputs).filter(
    ([key, input]) => !Object.hasOwn(given, key) && (argumentText === undefined || input.default === undefined),
  );
  for (const [index, [key, input]] of open.entries()) {
    const title = vscode.l10n.t('Run {0}', name) + (open.length > 1 ? ` (${index + 1}/${open.length})` : '');
    given[key] = await askInput(title, key, input, lastAnswers.get(`${name} ${key}`));
    lastAnswers.set(`${name} ${key}`, given[key]);
  }
  const runId = await (await services.engine()).send(workflowCommand(name, workflow, given));
  await vscode.commands.executeCommand('deputy.openWorkflowRun', runId);
  return runId;
}

async function askInput(title: string, key: string, input: Workflow['inputs'][string], last?: string): Promise<string> {
  return answered(
    await vscode.window.showInputBox({
      title,
      prompt: withoutLinks(input.description ? `${key}: ${input.description}` : key),
      value: last ?? input.default,
      ignoreFocusOut: true,
      validateInput: (text) => (text.trim() || input.default === '' ? undefined : vscode.l10n.t('Give a value.')),
    }),
  );
}
