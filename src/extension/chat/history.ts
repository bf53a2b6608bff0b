import * as vscode from 'vscode';
import type { Engine } from '../../core/engine.ts';
import type { RunStatus } from '../../protocol/events.ts';
import { formatCost } from '../../protocol/format.ts';
import { runsOf } from '../../protocol/tree.ts';
import { plainLabel, shownStatus } from '../runs/labels.ts';

const ICONS: Partial<Record<RunStatus, string>> = {
  running: 'loading~spin',
  waiting: 'bell-dot',
  paused: 'debug-pause',
};

interface Entry extends vscode.QuickPickItem {
  readonly id: string;
}

/** Lets the user open, rename or delete an earlier chat. Gives the id of the one to open. */
export async function pickConversation(engine: Engine): Promise<string | undefined> {
  const rename = { iconPath: new vscode.ThemeIcon('edit'), tooltip: vscode.l10n.t('Rename') };
  const remove = { iconPath: new vscode.ThemeIcon('trash'), tooltip: vscode.l10n.t('Delete') };
  const dates = new Intl.DateTimeFormat(vscode.env.language, { dateStyle: 'medium', timeStyle: 'short' });
  const picker = vscode.window.createQuickPick<Entry>();
  picker.items = engine
    .conversations()
    .filter((tree) => tree.kind === 'chat' || tree.kind === 'workflow')
    .map((tree) => ({ tree, changedAt: Math.max(...runsOf(tree).map(({ updatedAt }) => updatedAt)) }))
    .sort((a, b) => b.changedAt - a.changedAt)
    .map(({ tree, changedAt }) => ({
      id: tree.id,
      label: plainLabel(tree.title),
      description: `${dates.format(changedAt)} · ${formatCost(tree.total.costUsd)}`,
      iconPath: new vscode.ThemeIcon(
        ICONS[shownStatus(tree)] ?? (tree.kind === 'workflow' ? 'type-hierarchy' : 'comment-discussion'),
      ),
      buttons: [rename, remove],
    }));
  picker.placeholder =
    picker.items.length > 0 ? vscode.l10n.t('Open a chat') : vscode.l10n.t('This project has no chats yet');
  const { item, button } = await new Promise<{ item?: Entry; button?: vscode.QuickInputButton }>((resolve) => {
    picker.onDidAccept(() => resolve({ item: picker.selectedItems[0] }));
    picker.onDidTriggerItemButton(resolve);
    picker.onDidHide(() => resolve({}));
    picker.show();
  });
  picker.dispose();
  if (!item || !button) return item?.id;
  await vscode.commands.executeCommand(button === rename ? 'deputy.renameRun' : 'deputy.deleteRun', item.id);
  return pickConversation(engine);
}
