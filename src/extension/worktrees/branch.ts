import * as vscode from 'vscode';
import { commitToBranch, suggestBranch } from '../../core/worktrees/index.ts';
import type { Services } from '../services.ts';
import { answered } from '../setup/answered.ts';
import { showWithSteps } from '../setup/next-step.ts';
import { mentionUnversioned } from './review.ts';
import { someOf, step, targetOf, working } from './target.ts';

export async function branch(services: Services, runId: string | undefined): Promise<void> {
  const target = await targetOf(services, runId, 'review');
  const { site, record } = target;
  const suggested = await suggestBranch(site, record);
  const ask = async (prompt: string, value: string): Promise<string> => {
    const title = vscode.l10n.t('Commit to New Branch');
    return answered(await vscode.window.showInputBox({ title, prompt, value, ignoreFocusOut: true })).trim();
  };
  const name = await ask(vscode.l10n.t('Name the branch. Your uncommitted files stay out of it.'), suggested.name);
  const message = await ask(vscode.l10n.t('Describe the commit.'), suggested.message);
  const files = await working(vscode.l10n.t('Committing changes'), () =>
    commitToBranch(site, record.ownerId, { name, message }),
  );
  showWithSteps('info', vscode.l10n.t('Committed {0} to the branch {1}.', someOf(files), name), [
    step(vscode.l10n.t('Discard Worktree'), 'deputy.discardChanges', target),
  ]);
  await mentionUnversioned(target);
}
