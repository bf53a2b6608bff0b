import { join, relative } from 'node:path';
import * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import { UserError } from '../../core/system/errors.ts';
import { isInside } from '../../core/system/paths.ts';
import { discardWorktree, hasFolder, recoverWorktree } from '../../core/worktrees/index.ts';
import type { Services } from '../services.ts';
import { pathOf, unsavedDocuments } from '../setup/documents.ts';
import { showWithSteps } from '../setup/next-step.ts';
import { someOf, step, targetOf, working } from './target.ts';

export async function openWorktree(services: Services, runId: string | undefined): Promise<void> {
  const { site, record } = await targetOf(services, runId, 'review');
  if (!hasFolder(record))
    await working(vscode.l10n.t('Recovering changes'), () =>
      recoverWorktree(site, readConfig(site.workspace).settings(), record.ownerId),
    );
  const folder = vscode.Uri.file(join(record.path, relative(record.repository, site.workspace.root)));
  await vscode.commands.executeCommand('vscode.openFolder', folder, { forceNewWindow: true, noRecentEntry: true });
}

/** There is no confirmation, since discarded work can be recovered. */
export async function discard(services: Services, runId: string | undefined): Promise<void> {
  const target = await targetOf(services, runId, 'review');
  const { site, record, agent } = target;
  const unsaved = unsavedDocuments()
    .map(({ uri }) => pathOf(uri))
    .filter((path) => isInside(record.path, path))
    .map((path) => relative(record.path, path));
  if (unsaved.length > 0) throw new UserError(vscode.l10n.t('Save or close {0} first.', someOf(unsaved)));
  await working(vscode.l10n.t('Discarding changes'), () => discardWorktree(site, record.ownerId));
  showWithSteps('info', vscode.l10n.t('Discarded the worktree of {0}.', agent), [
    step(vscode.l10n.t('Recover'), 'deputy.recoverChanges', target),
  ]);
}

export async function recover(services: Services, runId: string | undefined): Promise<void> {
  const target = await targetOf(services, runId, 'recover');
  await working(vscode.l10n.t('Recovering changes'), () =>
    recoverWorktree(target.site, readConfig(target.site.workspace).settings(), target.record.ownerId),
  );
  showWithSteps('info', vscode.l10n.t('Recovered the worktree of {0}.', target.agent), [
    step(vscode.l10n.t('Review Changes'), 'deputy.reviewChanges', target),
  ]);
}
