import * as vscode from 'vscode';
import type { Draft } from '../../core/authoring/index.ts';
import { draftText, templateDrafts } from '../../core/authoring/index.ts';
import { fieldNamed, readConfig, TOOL_NAMES } from '../../core/config/index.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import type { Services } from '../services.ts';
import { answered } from '../setup/answered.ts';
import { askName, createAgentFile, pickFolder, projectDestinations, userDestination } from './destination.ts';
import { draftByModel } from './model-draft.ts';

const BLANK: Draft = { name: '', description: '', tools: ['Read', 'Grep', 'Glob'], model: 'sonnet', prompt: '' };

export async function newAgent(services: Services): Promise<void> {
  const workspace = await services.workspace();
  const title = (step: number): string => vscode.l10n.t('New Agent ({0}/5)', step);
  const draft = await pickDraft(services, title(1));
  const tools = await pickTools(workspace, title(2), draft);
  const model = await pickModel(title(3), draft);
  const folder = await pickFolder(title(4), [...projectDestinations(workspace), userDestination(workspace)]);
  const name = await askName(workspace, title(5), folder, draft.name);
  await createAgentFile(folder, name, draftText({ ...draft, name, tools, model }));
}

async function pickDraft(services: Services, title: string): Promise<Draft> {
  const items: (vscode.QuickPickItem & { start?: () => Draft | Promise<Draft> })[] = [
    {
      label: `$(sparkle) ${vscode.l10n.t('Describe the job…')}`,
      description: vscode.l10n.t('The model drafts the agent'),
      start: () => draftByModel(services, title),
    },
    {
      label: `$(new-file) ${vscode.l10n.t('Write it myself…')}`,
      description: vscode.l10n.t('Start with an empty prompt'),
      start: () => blankDraft(title),
    },
    { label: vscode.l10n.t('Templates'), kind: vscode.QuickPickItemKind.Separator },
    ...templateDrafts().map((draft) => ({
      label: draft.name,
      description: draft.description.split('. ')[0],
      start: () => draft,
    })),
  ];
  const placeHolder = vscode.l10n.t('What should it start from?');
  const options = { title, placeHolder, matchOnDescription: true, ignoreFocusOut: true };
  const item = await vscode.window.showQuickPick(items, options);
  return answered(item?.start)();
}

async function blankDraft(title: string): Promise<Draft> {
  const description = answered(
    await vscode.window.showInputBox({
      title,
      prompt: vscode.l10n.t('What does it do, and when should it be used? The main model chooses by this.'),
      ignoreFocusOut: true,
      validateInput: (text) => (text.trim() ? undefined : vscode.l10n.t('Describe the job.')),
    }),
  );
  return { ...BLANK, description };
}

async function pickTools(workspace: Workspace, title: string, draft: Draft): Promise<string[]> {
  const servers = [...readConfig(workspace).servers().byName.keys()].map((name) => `mcp__${name}`);
  const names = new Set([...draft.tools, ...TOOL_NAMES.map(({ name }) => name), ...servers]);
  const items = [...names].map((label) => ({
    label,
    description: TOOL_NAMES.find(({ name }) => name === label)?.doc,
    picked: draft.tools.includes(label),
  }));
  const placeHolder = vscode.l10n.t('Which tools may it use?');
  const picked = answered(
    await vscode.window.showQuickPick(items, { title, placeHolder, canPickMany: true, ignoreFocusOut: true }),
  );
  return picked.map(({ label }) => label);
}

async function pickModel(title: string, draft: Draft): Promise<string> {
  const items = (fieldNamed('model')?.values ?? [])
    .map(({ value, doc }) => ({ label: value, description: doc }))
    .sort((a, b) => Number(b.label === draft.model) - Number(a.label === draft.model));
  const placeHolder = vscode.l10n.t('Which model should it run on?');
  return answered(await vscode.window.showQuickPick(items, { title, placeHolder, ignoreFocusOut: true })).label;
}
