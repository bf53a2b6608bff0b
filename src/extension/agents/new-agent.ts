import * as vscode from 'vscode';
import type { Draft } from '../../core/authoring/index.ts';
import { draftText, modelDraft, templateDrafts } from '../../core/authoring/index.ts';
import { fieldNamed, readConfig, TOOL_NAMES } from '../../core/config/index.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { headline, toolSafeName } from '../../protocol/format.ts';
import type { Services } from '../services.ts';
import { answered } from '../setup/answered.ts';
import { askName, createAgentFile, pickFolder, projectDestinations, userDestination } from './destination.ts';
import { draftByModel } from './model-draft.ts';
import { choose, enter, GoBack, type Step } from './questions.ts';

const BLANK: Draft = { name: '', description: '', tools: ['Read', 'Grep', 'Glob'], model: 'sonnet', prompt: '' };
/** The model's last draft, which was paid for. It is kept until it has become a file. */
const KEPT_DRAFT = 'deputy.agentDraft';

export async function newAgent(services: Services): Promise<void> {
  const workspace = await services.workspace();
  const { workspaceState } = services.context;
  const destinations = [...projectDestinations(workspace), userDestination(workspace)];
  let draft = BLANK;
  let folder = '';
  const steps: ((step: Step) => Promise<Partial<Draft>>)[] = [
    (step) => pickDraft(services, step, draft),
    async (step) => ({ tools: await pickTools(workspace, step, draft) }),
    async (step) => ({ model: await pickModel(step, draft) }),
    async (step) => {
      folder = await pickFolder(step, destinations);
      return {};
    },
    async (step) => ({ name: await askName(workspace, step, folder, draft.name) }),
  ];
  for (let at = 0; at < steps.length; ) {
    try {
      const answer = await steps[at]?.({ title: vscode.l10n.t('New Agent ({0}/5)', at + 1), canGoBack: at > 0 });
      // Another starting point must not keep the fields, such as hooks, of the one before.
      draft = { ...(at === 0 ? BLANK : draft), ...answer };
      at++;
    } catch (error) {
      if (!(error instanceof GoBack)) throw error;
      // With only one place to keep it, that step asks nothing.
      at = Math.max(0, at - (at === steps.length - 1 && destinations.length === 1 ? 2 : 1));
    }
  }
  await createAgentFile(folder, draft.name, draftText(draft));
  if (keptDraft(services)?.prompt === draft.prompt) await workspaceState.update(KEPT_DRAFT, undefined);
}

function keptDraft({ context }: Services): Draft | undefined {
  return modelDraft.safeParse(context.workspaceState.get(KEPT_DRAFT)).data;
}

async function pickDraft(services: Services, step: Step, current: Draft): Promise<Draft> {
  const kept = keptDraft(services);
  const next = { ...step, canGoBack: true };
  const items: (vscode.QuickPickItem & { start?: () => Draft | Promise<Draft> })[] = [
    ...(kept ? [kept] : []).map((draft) => ({
      label: `$(history) ${vscode.l10n.t('Continue with {0}', headline(draft.name))}`,
      description: vscode.l10n.t("The model's last draft"),
      start: () => draft,
    })),
    {
      label: `$(sparkle) ${vscode.l10n.t('Describe the job…')}`,
      description: vscode.l10n.t('The model drafts the agent'),
      async start() {
        const draft = await draftByModel(services, next);
        await services.context.workspaceState.update(KEPT_DRAFT, draft);
        return draft;
      },
    },
    {
      label: `$(new-file) ${vscode.l10n.t('Write it myself…')}`,
      description: vscode.l10n.t('Start with an empty prompt'),
      start: () => blankDraft(next, current.prompt ? '' : current.description),
    },
    { label: vscode.l10n.t('Templates'), kind: vscode.QuickPickItemKind.Separator },
    ...templateDrafts().map((draft) => ({
      label: draft.name,
      description: draft.description.split('. ')[0],
      start: () => draft,
    })),
  ];
  const [item] = await choose(step, vscode.l10n.t('What should it start from?'), items);
  return answered(item?.start)();
}

async function blankDraft(step: Step, value: string): Promise<Draft> {
  const prompt = vscode.l10n.t('What does it do, and when should it be used? The main model chooses by this.');
  const description = await enter(step, { prompt, value }, (text) =>
    text ? undefined : vscode.l10n.t('Describe the job.'),
  );
  return { ...BLANK, description };
}

async function pickTools(workspace: Workspace, step: Step, draft: Draft): Promise<string[]> {
  const servers = [...readConfig(workspace).servers().byName.keys()].map((name) => `mcp__${toolSafeName(name)}`);
  const names = new Set([...draft.tools, ...TOOL_NAMES.map(({ name }) => name), ...servers]);
  const items = [...names].map((label) => ({
    label,
    description: TOOL_NAMES.find(({ name }) => name === label)?.doc,
    picked: draft.tools.includes(label),
  }));
  return (await choose(step, vscode.l10n.t('Which tools may it use?'), items, true)).map(({ label }) => label);
}

async function pickModel(step: Step, draft: Draft): Promise<string> {
  const items = (fieldNamed('model')?.values ?? []).map(({ value, doc }) => ({
    label: value,
    description: doc,
    picked: value === draft.model,
  }));
  const [item] = await choose(step, vscode.l10n.t('Which model should it run on?'), items);
  return answered(item).label;
}
