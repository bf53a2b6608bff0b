// The actions on a finding that start an agent. Its answer joins the thread.

import type * as vscode from 'vscode';
import { readConfig } from '../../core/config/index.ts';
import { followUp } from '../../core/review/index.ts';
import { findingAt, type Pointer } from './actions.ts';
import { pickFixer } from './pickers.ts';
import type { Reviews } from './reviews.ts';
import { placeNow, type Shown, textNow } from './threads.ts';

/** Each thread has a run of its own, so that questions about several findings never mix. */
export async function discuss(reviews: Reviews, reply: vscode.CommentReply): Promise<void> {
  const shown = findingAt(reviews, reply);
  const question = { text: reply.text };
  const engine = await reviews.services.engine();
  const earlier = engine.conversations().find(({ id }) => id === shown.note.discussionId)?.id;
  const asked = { ...shown, note: { ...shown.note, replies: [...shown.note.replies, question] } };
  const runId = await (earlier
    ? engine.send({ type: 'message', runId: earlier, content: reply.text })
    : launch(reviews, asked, 'Discuss', shown.note.agent));
  reviews.findings.changeNotes(shown.review, [shown.note], (note) => {
    note.replies.push(question);
    note.discussionId = runId;
  });
  // Not awaited: VS Code keeps the question in the box until the command returns.
  reviews.answerInThread(shown, runId).catch(reviews.services.showError);
}

export async function fix(reviews: Reviews, pointer: Pointer): Promise<void> {
  const shown = findingAt(reviews, pointer);
  const runId = await launch(reviews, shown, 'Fix', await pickFixer(reviews.workspace));
  reviews.findings.changeNotes(shown.review, [shown.note], (note) => {
    note.fixId = runId;
  });
  await reviews.answerInThread(shown, runId);
}

async function launch(reviews: Reviews, shown: Shown, purpose: 'Discuss' | 'Fix', agent: string): Promise<string> {
  const { note, file } = shown;
  const located = { note, path: file.path, text: textNow(file.path) ?? '', span: placeNow(shown) };
  const task = followUp(readConfig(reviews.workspace), purpose, agent, located);
  return (await reviews.services.engine()).send({ type: 'launch', ...task });
}
