import * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import type { Workflow } from '../../core/workflows/index.ts';
import {
  discoverWorkflows,
  findWorkflow,
  inputsFromText,
  inputsOfRun,
  workflowCommand,
} from '../../core/workflows/index.ts';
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

/** Resumes a run with its workflow's file as it is now, and with inputs that the user can correct. */
export async function reviseWorkflow(services: Services, runId: string): Promise<void> {
  requireTrust();
  const engine = await services.engine();
  const { agent: name } = engine.tree(runId);
  const entries = discoverWorkflows(readConfig(engine.workspace));
  await saveBeforeRun(entries.find((entry) => entry.name === name)?.file);
  const { workflow } = findWorkflow(readConfig(engine.workspace), name);
  const given = inputsOfRun(name, workflow, engine.events(runId));
  for (const [key, input] of Object.entries(workflow.inputs)) {
    given[key] = await askInput(vscode.l10n.t('Resume {0}', name), key, input, given[key]);
  }
  await engine.send({ type: 'resume', runId, plan: workflowCommand(name, workflow, given).plan });
}

async function askInput(title: string, key: string, input: Workflow['inputs'][string], last?: string): Promise<string> {
  const value = last ?? input.default;
  const answer = answered(
    await vscode.window.showInputBox({
      title,
      prompt: withoutLinks(input.description ? `${key}: ${input.description}` : key),
      value,
      ignoreFocusOut: true,
      validateInput: (text) => (text.trim() || input.default === '' ? undefined : vscode.l10n.t('Give a value.')),
    }),
  );
  // The box drops line breaks, and a value that seems changed would be paid for again.
  return answer === value?.replace(/[\r\n]/g, '') ? value : answer;
}
