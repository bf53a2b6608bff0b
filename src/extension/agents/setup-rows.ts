// The groups below the agents: commands, skills, and what of the set-up does not work.

import * as vscode from 'vscode';
import { type CommandEntry, listCommands } from '../../core/commands/index.ts';
import { type Config, unsupportedIn } from '../../core/config/index.ts';
import { messageOf } from '../../core/system/errors.ts';
import { shownPath } from '../../core/system/paths.ts';
import { headline } from '../../protocol/format.ts';
import { uriOf } from '../setup/documents.ts';
import type { Row } from './target.ts';

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
/** A longer group starts closed, so that it does not push the others out of sight. */
const MAX_OPEN_ROWS = 12;

export function setupRows(config: Config): Row[] {
  const entries = listCommands(config).sort((a, b) => a.name.localeCompare(b.name));
  const rowsOf = (kind: CommandEntry['kind']): Row[] =>
    entries.filter((entry) => entry.kind === kind).map((entry) => commandRow(config, entry));
  return [
    { id: 'commands', label: vscode.l10n.t('Commands'), children: rowsOf('command') },
    { id: 'skills', label: vscode.l10n.t('Skills'), children: rowsOf('skill') },
    { id: 'problems', label: vscode.l10n.t('Set-up Problems'), children: problemRows(config) },
  ]
    .filter(({ children }) => children.length > 0)
    .map((group) => ({ ...group, collapsibleState: group.children.length > MAX_OPEN_ROWS ? Collapsed : Expanded }));
}

function commandRow({ workspace }: Config, entry: CommandEntry): Row {
  const { name, description, hint, kind, status, reason = '', file = '' } = entry;
  const [summary, icon, color] = {
    active: [description, kind === 'skill' ? 'book' : 'symbol-event', 'icon.foreground'] as const,
    'model-only': [vscode.l10n.t('For the model only'), 'book', undefined] as const,
    shadowed: [reason, 'layers', 'disabledForeground'] as const,
    broken: [vscode.l10n.t('Broken. {0}', reason), 'error', 'problemsErrorIcon.foreground'] as const,
  }[status];
  const paragraphs = [`/${name} ${hint ?? ''}`, reason, headline(description, 400), shownPath(workspace.root, file)];
  return {
    name,
    label: status === 'model-only' ? name : `/${name}`,
    description: headline(summary, 200).replaceAll('`', ''),
    tooltip: paragraphs.filter(Boolean).join('\n\n'),
    iconPath: new vscode.ThemeIcon(icon, color && new vscode.ThemeColor(color)),
    // The menus of agents apply to any row that has a context value.
    contextValue: status === 'active' ? 'command' : undefined,
    command: opening(file),
  };
}

function problemRows(config: Config): Row[] {
  const row = (severity: 'Error' | 'Warning' | 'Info', text: string, file?: string): Row => {
    const place = file && shownPath(config.workspace.root, file);
    const color = new vscode.ThemeColor(`problems${severity}Icon.foreground`);
    return {
      label: headline(text, 200).replaceAll('`', ''),
      description: place,
      tooltip: [text, place].filter(Boolean).join('\n\n'),
      iconPath: new vscode.ThemeIcon(severity.toLowerCase(), color),
      command: file === undefined ? undefined : opening(file),
    };
  };
  return [
    ...settingsFault(config).map((text) => row('Error', text)),
    ...config.missingPlugins.map((text) => row('Warning', text)),
    ...unsupportedIn(config).map(({ message, file }) => row('Info', message, file)),
  ];
}

function settingsFault({ settings, workspace }: Config): string[] {
  try {
    settings();
    return [];
  } catch (error) {
    return [messageOf(error).replace(`${workspace.root}/`, '')];
  }
}

function opening(file: string): vscode.Command {
  return { title: vscode.l10n.t('Open'), command: 'vscode.open', arguments: [uriOf(file)] };
}
