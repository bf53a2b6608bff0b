import * as vscode from 'vscode';
import { shownPath } from '../../core/system/paths.ts';
import { sha256 } from '../../core/system/text.ts';
import { listChanges, listEdits, listUnrecorded, listUnversioned, readRecord } from '../../core/worktrees/index.ts';
import type { Services } from '../services.ts';
import { showWithSteps } from '../setup/next-step.ts';
import { entryUri } from './entry-uri.ts';
import { obstacleText } from './revert.ts';
import { someOf, step, type Target, targetOf } from './target.ts';
import { contentUri } from './uris.ts';

interface Comparison {
  readonly originalUri: vscode.Uri | undefined;
  readonly modifiedUri: vscode.Uri | undefined;
}

/** Shows what a run changed: in the user's own files if it did so, or else in its worktree. */
export async function reviewChanges(services: Services, runId: string | undefined): Promise<void> {
  const workspace = await services.workspace();
  const edits = runId && !readRecord(workspace, runId) ? listEdits(workspace, runId) : [];
  if (!runId || edits.length === 0) return reviewWorktree(await targetOf(services, runId, 'review'));
  const resources = edits.map(({ path, before, after }) => ({
    originalUri: before === null ? undefined : contentUri(path, before, runId),
    modifiedUri: after === null ? undefined : contentUri(path, after, runId),
  }));
  const { agent } = (await services.engine()).tree(runId);
  await showComparisons('deputy-edits', runId, vscode.l10n.t('Edits by {0}', agent), resources);
  const unrecorded = listUnrecorded(workspace, runId).map((path) => shownPath(workspace.root, path));
  if (unrecorded.length > 0) showWithSteps('warning', obstacleText('unrecorded', unrecorded), []);
}

async function reviewWorktree(target: Target): Promise<void> {
  const { site, record, agent } = target;
  const changes = await listChanges(site, record);
  const resources = changes.map(({ before, after }) => ({
    originalUri: entryUri(record.repository, before),
    modifiedUri: entryUri(record.repository, after),
  }));
  if (resources.length > 0) {
    await showComparisons('deputy-worktree', record.ownerId, vscode.l10n.t('Changes by {0}', agent), resources);
  }
  if (!(await mentionUnversioned(target)) && resources.length === 0) {
    showWithSteps('info', vscode.l10n.t('{0} has not changed any files.', agent), []);
  }
}

/** Gives whether there was anything to mention. */
export async function mentionUnversioned(target: Target): Promise<boolean> {
  const paths = await listUnversioned(target.site, target.record);
  if (paths.length === 0) return false;
  const message = vscode.l10n.t(
    'Ignored by git, private or in a submodule, so only in the worktree: {0}.',
    someOf(paths),
  );
  showWithSteps('info', message, [step(vscode.l10n.t('Open in New Window'), 'deputy.openWorktree', target)]);
  return true;
}

/** Unlike `vscode.changes`, this command gives the tab a URI, by which its title bar gets our buttons and their run. */
async function showComparisons(
  scheme: string,
  runId: string,
  title: string,
  resources: readonly Comparison[],
): Promise<void> {
  // A tab with the same URI is reused as it is, so the URI changes with the content.
  const query = sha256(
    resources.map(({ originalUri, modifiedUri }) => `${originalUri?.toString()} ${modifiedUri?.toString()}`).join(),
  );
  const multiDiffSourceUri = vscode.Uri.from({ scheme, path: runId, query });
  await vscode.commands.executeCommand('_workbench.openMultiDiffEditor', { multiDiffSourceUri, title, resources });
}
