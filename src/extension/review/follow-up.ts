// The actions on a finding that start an agent. Its answer joins the thread.

import * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import type { Located } from '../../core/review/index.ts';
import { followUp, gapOf } from '../../core/review/index.ts';
import { pathOf } from '../setup/documents.ts';
import { findingAt, locate, type Pointer } from './actions.ts';
import { pickFixer } from './pickers.ts';
import { settledWithProgress } from './progress.ts';
import type { Reviews } from './reviews.ts';
import type { Shown } from './threads.ts';

/** Each thread has a run of its own, so that questions about several findings never mix. */
export function discuss(reviews: Reviews, reply: vscode.CommentReply): void {
  const shown = findingAt(reviews, reply);
  const { note } = shown;
  note.replies.push({ text: reply.text });
  // Not awaited: VS Code keeps the question in the box until the command returns.
  answerInThread(reviews, shown, note.agent, async () => {
    const engine = await reviews.services.engine();
    const runId = engine.conversations().find(({ id }) => id === note.discussionId)?.id;
    if (runId) return engine.send({ type: 'message', runId, content: reply.text });
    note.discussionId = await engine.send({
      type: 'launch',
      ...followUp(readConfig(reviews.workspace), 'Discuss', note.agent, await located(shown)),
    });
    return note.discussionId;
  }).catch(reviews.services.showError);
}

export async function fix(reviews: Reviews, pointer: Pointer): Promise<void> {
  const shown = findingAt(reviews, pointer);
  const agent = await pickFixer(reviews.workspace);
  const launch = followUp(readConfig(reviews.workspace), 'Fix', agent, await located(shown));
  const runId = await (await reviews.services.engine()).send({ type: 'launch', ...launch });
  await answerInThread(reviews, shown, agent, async () => runId);
}

async function answerInThread(
  reviews: Reviews,
  shown: Shown,
  agent: string,
  start: () => Promise<string>,
): Promise<void> {
  reviews.threads.update(shown, agent);
  try {
    const run = await settledWithProgress(await reviews.services.engine(), await start());
    const unapplied =
      run.worktree?.changedFiles?.length &&
      vscode.l10n.t('The changes wait in a worktree. Apply them from the Runs view.');
    shown.note.replies.push({ agent, text: [run.result, gapOf(run), unapplied].filter(Boolean).join('\n\n') });
  } finally {
    reviews.threads.update(shown);
  }
}

async function located(shown: Shown): Promise<Located> {
  const { document, place } = await locate(shown);
  return { note: shown.note, path: pathOf(document.uri), text: document.getText(), span: place };
}
