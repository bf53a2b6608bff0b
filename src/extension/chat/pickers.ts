import * as vscode from 'vscode';
import { activeAgents, findAgent, MAIN_AGENT, readConfig } from '../../core/config/index.ts';
import { resolveMode } from '../../core/permissions/index.ts';
import { UserError } from '../../core/system/errors.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { PERMISSION_MODES, type PermissionMode } from '../../protocol/choices.ts';
import { headline } from '../../protocol/format.ts';
import type { CallOf, Choices } from '../../protocol/views.ts';
import { pickModel } from '../setup/model-picker.ts';
import type { Site } from '../setup/providers.ts';

interface Option extends vscode.QuickPickItem {
  readonly choice: Choices;
}

/** Gives the one choice that the user made, if any. */
export async function pickChoice(
  site: Site,
  what: CallOf<'pick'>['what'],
  current: Choices,
): Promise<Choices | undefined> {
  if (what === 'model') {
    const model = await pickModel(site, current.model);
    return model ? { model } : undefined;
  }
  const { placeHolder, options } = { agent: agentOptions, mode: modeOptions }[what](site.workspace);
  const marked = options.map((option) => ({
    ...option,
    iconPath: new vscode.ThemeIcon(option.choice[what] === current[what] ? 'check' : 'blank'),
  }));
  const picked = await vscode.window.showQuickPick(marked, { placeHolder, matchOnDetail: true });
  if (picked?.choice.mode === 'bypassPermissions' && !(await confirmBypass())) return undefined;
  return picked?.choice;
}

export function defaultChoices(workspace: Workspace, name: string | undefined): Choices {
  try {
    const agent = name ? findAgent(readConfig(workspace), name) : MAIN_AGENT;
    const model = agent.model === 'inherit' ? undefined : agent.model;
    return {
      model: model ?? 'sonnet',
      mode: resolveMode({ config: readConfig(workspace), agent }),
      isolation: agent.isolation,
    };
  } catch (error) {
    // A broken agent or settings file is reported when the user sends a message, not when they look at a chat.
    if (error instanceof UserError) return {};
    throw error;
  }
}

interface Menu {
  readonly placeHolder: string;
  readonly options: readonly Option[];
}

function agentOptions(workspace: Workspace): Menu {
  const main = {
    ...MAIN_AGENT,
    description: vscode.l10n.t('Works on your task and delegates to the other agents.'),
  };
  return {
    placeHolder: vscode.l10n.t('The agent to talk to. Picking another starts a new chat.'),
    options: [main, ...activeAgents(readConfig(workspace))].map((agent) => ({
      label: agent.name,
      description: agent.source,
      detail: headline(agent.description, 200),
      choice: { agent: agent === main ? '' : agent.name },
    })),
  };
}

function modeOptions(): Menu {
  const texts: Record<PermissionMode, [label: string, detail: string]> = {
    default: [vscode.l10n.t('Ask First'), vscode.l10n.t('Reads freely, and asks before edits and commands.')],
    acceptEdits: [
      vscode.l10n.t('Accept Edits'),
      vscode.l10n.t('Edits files in the workspace, and asks before commands.'),
    ],
    plan: [vscode.l10n.t('Plan'), vscode.l10n.t('Only reads. No agent can change anything.')],
    auto: [vscode.l10n.t('Auto'), vscode.l10n.t('A small model approves what is safe, and asks you when unsure.')],
    dontAsk: [vscode.l10n.t('Never Ask'), vscode.l10n.t('Refuses whatever no rule allows.')],
    bypassPermissions: [vscode.l10n.t('Bypass'), vscode.l10n.t('Allows whatever no rule or hook denies.')],
  };
  return {
    placeHolder: vscode.l10n.t('What agents may do without asking'),
    options: PERMISSION_MODES.map((mode) => ({
      label: texts[mode][0],
      description: mode,
      detail: texts[mode][1],
      choice: { mode },
    })),
  };
}

async function confirmBypass(): Promise<boolean> {
  const bypass = vscode.l10n.t('Bypass Permissions');
  const detail = vscode.l10n.t('Every agent in this chat can then run any command and change any file without asking.');
  return (
    (await vscode.window.showWarningMessage(
      vscode.l10n.t('Bypass permissions in this chat?'),
      { modal: true, detail },
      bypass,
    )) === bypass
  );
}
