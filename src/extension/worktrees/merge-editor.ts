import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../core/system/errors.ts';
import { type Conflict, isFinished } from '../../core/worktrees/index.ts';
import { showWithSteps } from '../setup/next-step.ts';
import type { Target } from './target.ts';
import { contentUri } from './uris.ts';

export type Drafted = Conflict & { readonly draft: string };

/** By draft, the merges that an Apply waits for. */
const waiting = new Map<string, { show(): Thenable<unknown>; isFinished(): Promise<boolean>; goOn(): void }>();

/** Opens a draft in the merge editor, and waits for Complete Merge, which the user is free never to choose. */
export async function mergeDraft({ site, record, agent }: Target, conflict: Drafted): Promise<void> {
  const file = join(record.repository, conflict.path);
  const output = vscode.Uri.file(conflict.draft);
  const show = (): Thenable<unknown> =>
    vscode.commands.executeCommand('_open.mergeEditor', {
      base: contentUri(file, conflict.base),
      input1: { uri: contentUri(file, conflict.agents), title: agent },
      input2: { uri: contentUri(file, conflict.yours), title: vscode.l10n.t('Yours') },
      output,
    });
  await show();
  showWithSteps('info', vscode.l10n.t('Merge {0}. Your own file stays as it is until you go on.', conflict.path), [
    completeStep(output),
  ]);
  await new Promise<void>((goOn) =>
    waiting.set(output.fsPath, { show, isFinished: () => isFinished(site, record, conflict), goOn }),
  );
}

export async function completeMerge(draft: vscode.Uri): Promise<void> {
  const merge = waiting.get(draft.fsPath);
  if (!merge) throw new UserError(vscode.l10n.t('Choose Apply Changes again to go on with this merge.'));
  await merge.show();
  // This asks about conflicts that are left, then saves the draft and closes it.
  const result = await vscode.commands.executeCommand<{ successful: boolean } | undefined>('mergeEditor.acceptMerge');
  // It also reports success when the user cancels its last question, and then the draft stays open.
  if (!result?.successful || staysOpen(draft)) return;
  if (!(await merge.isFinished())) {
    const message = vscode.l10n.t(
      'Nothing was applied, because a conflict in {0} has neither change. Accept one, or edit those lines.',
      basename(draft.fsPath),
    );
    await merge.show();
    return showWithSteps('warning', message, [completeStep(draft)]);
  }
  waiting.delete(draft.fsPath);
  merge.goOn();
}

function completeStep(draft: vscode.Uri): vscode.Command {
  return { title: vscode.l10n.t('Complete Merge'), command: 'deputy.completeMerge', arguments: [draft] };
}

function staysOpen(draft: vscode.Uri): boolean {
  // The API has no type for a merge editor's tab.
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .some(({ input }) => input instanceof Object && 'result' in input && String(input.result) === draft.toString());
}
