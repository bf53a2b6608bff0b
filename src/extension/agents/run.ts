import * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import { headline } from '../../protocol/format.ts';
import type { Services } from '../services.ts';
import { answered } from '../setup/answered.ts';
import { saveBeforeRun } from '../setup/documents.ts';
import { requireTrust } from '../setup/trust.ts';
import { entryOf, type Target } from './target.ts';

/** The last task of each agent, since writing one means trying the same task again and again. */
const lastTasks = new Map<string, string>();

export async function runAgent(services: Services, target?: Target): Promise<void> {
  requireTrust();
  const { name, description } = await savedAgent(services, target);
  const task = answered(
    await vscode.window.showInputBox({
      title: vscode.l10n.t('Run {0}', name),
      prompt: vscode.l10n.t('What should it do?'),
      placeHolder: headline(description, 120),
      value: lastTasks.get(name),
      ignoreFocusOut: true,
      validateInput: (text) => (text.trim() ? undefined : vscode.l10n.t('Describe the task.')),
    }),
  );
  lastTasks.set(name, task);
  const runId = await (await services.engine()).send({ type: 'launch', agent: name, task });
  await vscode.commands.executeCommand('deputy.openTranscript', runId);
}

export async function chatAsAgent(services: Services, target?: Target): Promise<void> {
  const { name } = await savedAgent(services, target);
  await vscode.commands.executeCommand('deputy.openChat', { agent: name });
}

/** Puts a command's name in the chat's message box, where the user adds its arguments. */
export async function runCommand(services: Services, target?: Target): Promise<void> {
  const name = typeof target === 'object' ? target.name : target;
  const skill = readConfig(await services.workspace())
    .skills()
    .find((each) => each.name === name);
  await saveBeforeRun(skill?.file);
  await vscode.commands.executeCommand('deputy.openChat', { draft: skill ? `/${skill.name} ` : '/' });
}

async function savedAgent(services: Services, target?: Target): Promise<{ name: string; description: string }> {
  const entry = await entryOf(await services.workspace(), target);
  await saveBeforeRun(entry.file);
  return entry;
}
