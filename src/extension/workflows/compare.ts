import { join } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../core/system/errors.ts';
import { listChanges, readRecord } from '../../core/worktrees/index.ts';
import { progressOf } from '../../protocol/progress.ts';
import { conversationOf } from '../../protocol/summary.ts';
import type { Services } from '../services.ts';
import { entryUri } from '../worktrees/entry-uri.ts';
import { siteOf } from '../worktrees/target.ts';
import { contentUri } from '../worktrees/uris.ts';

/** Shows the diffs of all that were ranked with this run in one tab: file by file, and in each the best first. */
export async function compareCandidates(services: Services, runId: string): Promise<void> {
  const [engine, site] = await Promise.all([services.engine(), siteOf(services)]);
  const workflow = engine.tree(conversationOf(runId));
  const placings = progressOf(workflow, engine.events(workflow.id))
    .map((step) => step.ranking?.ranking ?? [])
    .find((ranking) => ranking.some((placing) => placing.runId === runId));

  const diffs = await Promise.all(
    (placings ?? []).map(async ({ candidate, worktreeOf }) => {
      const record = worktreeOf === undefined ? undefined : readRecord(site.workspace, worktreeOf);
      // The editor shows a file's folder beside its name, so the candidate's name is used as the top folder.
      const folder = join(site.workspace.root, vscode.l10n.t('Candidate {0}', candidate));
      return (record ? await listChanges(site, record) : []).map(({ path, before, after }) => ({
        path,
        resource: [contentUri(join(folder, path)), entryUri(folder, before), entryUri(folder, after)],
      }));
    }),
  );
  const resources = diffs
    .flat()
    .sort((a, b) => a.path.localeCompare(b.path))
    .map(({ resource }) => resource);
  if (resources.length === 0) throw new UserError(vscode.l10n.t('No candidate has changes to compare.'));
  await vscode.commands.executeCommand('vscode.changes', vscode.l10n.t('Candidates'), resources);
}
