// `@deputy` in VS Code's chat. It is an ordinary conversation, so Deputy's own views ask for permissions and show it.
import * as vscode from 'vscode';
import type { Engine } from '../../core/engine.ts';
import { conversationOf } from '../../protocol/summary.ts';
import { textOf } from '../../protocol/wire.ts';
import { inertMarkdown } from './inert-markdown.ts';

export async function answerInChat(
  engine: Engine,
  ...[request, { history }, stream, token]: Parameters<vscode.ChatRequestHandler>
): Promise<vscode.ChatResult> {
  const content = [request.prompt, ...request.references.flatMap(attachment)].join('\n');
  const earlier = history.flatMap((turn) => ('result' in turn ? (turn.result.metadata?.runId ?? []) : [])).at(-1);
  const known = earlier && engine.conversations().some(({ id }) => id === earlier);
  const runId = await engine.send(known ? { type: 'message', runId: earlier, content } : { type: 'chat', content });

  let said = '';
  const say = (text: string): void => {
    if (text && text !== said) stream.markdown(`${inertMarkdown(text)}\n\n`);
    said = text;
  };
  const unsubscribe = engine.subscribe((update) => {
    if (update.type !== 'event' || conversationOf(update.summary.id) !== runId) return;
    const { event, summary } = update;
    if (event.type === 'reply' && !event.discarded && summary.id === runId) say(textOf(event.content));
    const activity = summary.status === 'waiting' ? vscode.l10n.t('waiting for your answer') : summary.activity;
    if (activity && ['reply', 'status', 'retry'].includes(event.type))
      stream.progress(inertMarkdown(`${summary.agent}: ${activity}`));
  });
  const stop = (): Promise<string> => engine.send({ type: 'stop', runId });
  if (token.isCancellationRequested) await stop();
  const cancellation = token.onCancellationRequested(stop);
  const { result, reason, status } = await engine.settled(runId).finally(() => {
    unsubscribe();
    cancellation.dispose();
  });

  say(result);
  stream.button({ title: vscode.l10n.t('Open Transcript'), command: 'deputy.openTranscript', arguments: [runId] });
  return {
    metadata: { runId },
    ...(status !== 'completed' && { errorDetails: { message: inertMarkdown(reason ?? status) } }),
  };
}

/** Only the place is passed on. The agent reads it with its own tools, under the permission rules. */
function attachment({ value }: vscode.ChatPromptReference): string[] {
  if (value instanceof vscode.Uri) return [`Attached: ${value.fsPath}`];
  if (!(value instanceof vscode.Location)) return [];
  return [`Attached: ${value.uri.fsPath}, lines ${value.range.start.line + 1}-${value.range.end.line + 1}`];
}
