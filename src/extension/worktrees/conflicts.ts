import * as vscode from 'vscode';
import type { ApplyOptions, Conflict } from '../../core/worktrees/index.ts';
import { openDraft, patchOf } from '../../core/worktrees/index.ts';
import { codeBlock } from '../setup/inert-markdown.ts';
import { withoutLinks } from '../setup/next-step.ts';
import { type Drafted, mergeDraft } from './merge-editor.ts';
import TASK from './resolve-conflicts.md';
import { someOf, type Target } from './target.ts';

const MAX_PATCH_BYTES = 200_000;

/** What the user has done about conflicts, for the next try at Apply. */
export type Resolution = Pick<ApplyOptions, 'resolved' | 'drafted'>;

/** Gives undefined if the user leaves it. */
export async function resolveConflicts(
  target: Target,
  conflicts: readonly Conflict[],
): Promise<Resolution | undefined> {
  const paths = conflicts.map(({ path }) => path);
  const mergeable: Drafted[] = [];
  for (const conflict of conflicts) {
    const draft = await openDraft(target.site, target.record, conflict);
    if (draft) mergeable.push({ ...conflict, draft });
  }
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
  return choice === keep ? { resolved: paths } : undefined;
}

async function mergeByHand(target: Target, conflicts: readonly Drafted[]): Promise<Resolution> {
  for (const conflict of conflicts) await mergeDraft(target, conflict);
  return { drafted: conflicts.map(({ path }) => path) };
}

async function mergeByAgent({ services, site, record }: Target, paths: string[]): Promise<Resolution | undefined> {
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
  return goOn ? { resolved: paths } : undefined;
}
