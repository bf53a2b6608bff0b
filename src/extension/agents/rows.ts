import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { launchWarnings } from '../../core/authoring/index.ts';
import type { AgentEntry } from '../../core/config/index.ts';
import { discoverAgents, projectFolders, readConfig } from '../../core/config/index.ts';
import { isInside, shownPath } from '../../core/system/paths.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import type { Color } from '../../protocol/choices.ts';
import { headline } from '../../protocol/format.ts';
import { isOwnEntry, isOwnFile } from './destination.ts';
import { placeOf, sourceLabel } from './labels.ts';
import { setupRows } from './setup-rows.ts';
import type { Row } from './target.ts';

const THEME_COLORS: Record<Color, string> = {
  red: 'charts.red',
  blue: 'charts.blue',
  green: 'charts.green',
  yellow: 'charts.yellow',
  purple: 'charts.purple',
  orange: 'deputy.orange',
  pink: 'terminal.ansiBrightMagenta',
  cyan: 'terminal.ansiCyan',
};

/** The groups, strongest first. For someone with no agent yet it is empty, which brings up the view's welcome. */
export function agentRows(workspace: Workspace, builtInsWanted: boolean): Row[] {
  const config = readConfig(workspace);
  const [entries, others] = [discoverAgents(config), setupRows(config)];
  const welcome =
    !builtInsWanted && config.skills().length === 0 && entries.every(({ source }) => source === 'built-in');
  void vscode.commands.executeCommand('setContext', 'deputy.noAgents', welcome);
  if (welcome) return [];

  const projects = projectFolders(workspace);
  const groups = new Map<string, Row & { children: Row[] }>();
  for (const entry of entries) {
    const { source, file = '' } = entry;
    const folder = projects.length > 1 ? projects.find((each) => isInside(join(each, '.claude'), file)) : undefined;
    const id = `${source} ${folder}`;
    const group = groups.get(id) ?? {
      id,
      label: sourceLabel(source),
      description: folder && basename(folder),
      tooltip: folder,
      collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
      children: [],
    };
    groups.set(id, group);
    group.children.push(
      agentRow(entry, (config.agentsByName().get(entry.name)?.length ?? 0) > 1 ? placeOf(workspace, entry) : undefined),
    );
  }
  const byName = new Intl.Collator(vscode.env.language, { numeric: true }).compare;
  for (const { children } of groups.values()) children.sort((a, b) => byName(a.name ?? '', b.name ?? ''));
  return [...groups.values(), ...others];
}

/** `place` tells it from the others of its name. */
function agentRow(entry: AgentEntry, place: string | undefined): Row {
  const { name, file, source, status } = entry;
  const traits = [
    status,
    source,
    entry.agent && 'valid',
    (isOwnFile(entry) || isOwnEntry(entry)) && 'own',
    entry.inSettings && 'entry',
  ];
  return {
    entry,
    name,
    file,
    label: status === 'ignored' && file ? basename(file) : name,
    description: [place, summaryOf(entry).replaceAll('`', '')].filter(Boolean).join(' · '),
    iconPath: iconOf(entry),
    contextValue: traits.filter(Boolean).join(' '),
    command: { title: vscode.l10n.t('Open'), command: 'deputy.openAgent', arguments: [{ name, file }] },
  };
}

function summaryOf({ status, agent, reason = '' }: AgentEntry): string {
  if (status === 'broken') return vscode.l10n.t('Broken. {0}', headline(reason, 200));
  if (status === 'ignored') return vscode.l10n.t('Ignored. {0}', headline(reason, 200));
  if (status === 'shadowed') return reason;
  return [agent?.model ?? 'inherit', agent?.isolation, agent?.background && 'background'].filter(Boolean).join(' · ');
}

function iconOf({ status, agent }: AgentEntry): vscode.ThemeIcon {
  const [icon, color] = {
    active: ['robot', agent?.color && THEME_COLORS[agent.color]] as const,
    shadowed: ['layers', 'disabledForeground'] as const,
    broken: ['error', 'problemsErrorIcon.foreground'] as const,
    ignored: ['circle-slash', 'disabledForeground'] as const,
  }[status];
  return new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined);
}

/** Made when the pointer rests on the row, since looking for what an agent lacks takes some work. */
export function withTooltip(workspace: Workspace, row: Row): Row {
  if (!row.entry) return row;
  const { name, description, reason, agent, file } = row.entry;
  const tools = agent && (agent.tools ? agent.tools.join(', ') || vscode.l10n.t('none') : vscode.l10n.t('all'));
  const paragraphs = [
    reason,
    headline(description, 400),
    tools && vscode.l10n.t('Tools: {0}', tools),
    agent?.disallowedTools[0] && vscode.l10n.t('Except: {0}', agent.disallowedTools.join(', ')),
    ...(agent ? launchWarnings(readConfig(workspace), agent) : []),
    file && shownPath(workspace.root, file),
  ];
  return { ...row, tooltip: [name, ...paragraphs].filter(Boolean).join('\n\n') };
}
