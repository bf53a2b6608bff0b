import * as vscode from 'vscode';
import type { Engine } from '../../core/engine.ts';
import { conversationOf, hasEnded } from '../../protocol/summary.ts';
import { type RunTree, runsOf } from '../../protocol/tree.ts';
import { withoutLinks } from '../setup/next-step.ts';

/** Waits for a run behind a notification that says how it is going, and can stop it. */
export async function settledWithProgress(engine: Engine, runId: string): Promise<RunTree> {
  const transcript = `command:deputy.openTranscript?${encodeURIComponent(JSON.stringify([runId]))}`;
  const title = withoutLinks(engine.tree(runId).title);
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, (progress, token) => {
    const report = (): void => progress.report({ message: `[${stateOf(engine.tree(runId))}](${transcript})` });
    const unsubscribe = engine.subscribe((update) => {
      const changesState =
        update.type === 'event' && ['status', 'outcome', 'retry', 'reply'].includes(update.event.type);
      if (changesState && conversationOf(update.summary.id) === runId) report();
    });
    report();
    token.onCancellationRequested(() => engine.send({ type: 'stop', runId }));
    return engine.settled(runId).finally(unsubscribe);
  });
}

function stateOf(tree: RunTree): string {
  const runs = runsOf(tree);
  if (runs.some(({ status }) => status === 'waiting')) return vscode.l10n.t('waiting for your answer');
  if (runs.some(({ activity }) => activity?.startsWith('Retrying'))) return vscode.l10n.t('retrying');
  if (tree.kind !== 'review' || tree.children.length === 0) return vscode.l10n.t('working');
  const done = tree.children.filter(({ status }) => hasEnded(status)).length;
  return vscode.l10n.t('{0} of {1} reviewers done', done, tree.children.length);
}
