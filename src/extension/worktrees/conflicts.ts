import { join } from 'node:path';
import * as vscode from 'vscode';
import { patchOf } from '../../core/worktrees/changes.ts';
import type { Conflict } from '../../core/worktrees/merge.ts';
import { openDocument, uriOf } from '../setup/documents.ts';
import { codeBlock } from '../setup/inert-markdown.ts';
import { withoutLinks } from '../setup/next-step.ts';
import TASK from './resolve-conflicts.md';
import { someOf, type Target } from './target.ts';
import { contentUri } from './uris.ts';

const MAX_PATCH_BYTES = 200_000;

/** Gives the files that the user declares resolved, or undefined if they leave it. */
export async function resolveConflicts(target: Target, conflicts: readonly Conflict[]): Promise<string[] | undefined> {
  const paths = conflicts.map(({ path }) => path);
  const mergeable = conflicts.filter(({ yours, agents }) => yours && agents);
  const inEditor = vscode.l10n.t('Open Merge Editor');
  const byAgent = vscode.l10n.t('Resolve with Agent');
  const keep = vscode.l10n.t('Keep Mine');
  const choice = await vscode.window.showWarningMessage(
    withoutLinks(vscode.l10n.t("Nothing was applied. Your changes conflict with the agent's in {0}.", someOf(paths))),
    ...(mergeable.length > 0 ? [inEditor] : []),
    byAgent,
    keep,
  );
  if (choice === inEditor) return mergeByHand(target, mergeable);
  if (choice === byAgent) return mergeByAgent(target, paths);
  return choice === keep ? paths : undefined;
}

async function mergeByHand({ record, agent }: Target, conflicts: readonly Conflict[]): Promise<string[] | undefined> {
  for (const { path, base, yours, agents } of conflicts) {
    const file = join(record.repository, path);
    await vscode.commands.executeCommand('_open.mergeEditor', {
      base: contentUri(file, base),
      input1: { uri: contentUri(file, agents), title: agent },
      input2: { uri: contentUri(file, yours), title: vscode.l10n.t('Yours') },
      output: uriOf(file),
    });
    const message = vscode.l10n.t('Merge {0}, then go on to apply the rest.', path);
    // A warning with a button stays in view for as long as the merge takes.
    if (!(await vscode.window.showWarningMessage(withoutLinks(message), vscode.l10n.t('Save and Continue'))))
      return undefined;
    await openDocument(file)?.save();
  }
  return conflicts.map(({ path }) => path);
}

async function mergeByAgent({ services, site, record }: Target, paths: string[]): Promise<string[] | undefined> {
  const patch = await patchOf(site, record, { only: paths, form: 'plain' });
  const values: Record<string, string> = {
    repository: record.repository,
    files: paths.map((path) => `- ${path}`).join('\n'),
    patch:
      patch.length > MAX_PATCH_BYTES ? `git diff ${record.base} ${record.branch}` : codeBlock(patch.toString(), 'diff'),
  };
  const engine = await services.engine();
  const runId = await engine.send({
    type: 'launch',
    agent: 'general-purpose',
    title: vscode.l10n.t('Resolve conflicts in {0}', someOf(paths)),
    task: TASK.replace(/\{\{(\w+)\}\}/g, (_, name: string) => values[name] ?? ''),
  });
  await vscode.commands.executeCommand('deputy.openTranscript', runId);
  if ((await engine.settled(runId)).status !== 'completed') return undefined;
  const message = vscode.l10n.t(
    'The agent has finished with {0}. Check its merge, then apply the rest.',
    someOf(paths),
  );
  const goOn = await vscode.window.showInformationMessage(withoutLinks(message), vscode.l10n.t('Apply the Rest'));
  return goOn ? paths : undefined;
}
