import { type Block, type Message, textOf, toBlocks } from '../../../protocol/wire.ts';
import { fireHooks } from '../../hooks/fire.ts';
import { type Model, ModelError, type ModelRequest, type Reply } from '../../model/provider.ts';
import { tokenBound } from '../../model/tokens.ts';
import { Halt } from '../state/halt.ts';
import type { ModelClient } from '../state/model-client.ts';
import { settingsFor } from '../state/model-client.ts';
import type { Run } from '../state/run.ts';
import instruction from './compaction.md';

const SUMMARY_TOKENS = 16_384;

export function canCompact({ history }: Run): boolean {
  return history.messages.some((message) => message.role === 'assistant');
}

export function nearsWindow(run: Run, model: Model): boolean {
  const window = Math.min(model.contextWindow, run.context.agent().autoCompactWindow ?? model.contextWindow);
  return run.history.likelyTokens > window * 0.8 && canCompact(run);
}

/** Replaces the history with the model's own summary of it. The journal keeps everything. */
export async function compact(run: Run, client: ModelClient, model: Model): Promise<void> {
  const { history, context } = run;
  await fireHooks(context, 'PreCompact', { trigger: 'auto', custom_instructions: '' });
  const tokensBefore = history.likelyTokens;
  // The unchanged history is cheapest, since it is in the cache. If it no longer fits, a shortened transcript is sent.
  const summary =
    (await summarize(
      run,
      client,
      model,
      { ...history.prepared, messages: history.followedBy(toBlocks(instruction)) },
      history.mostTokens,
    )) || (await summarizeShortened(run, client, model));
  if (!summary)
    throw new Halt({ status: 'failed', reason: 'The context is full and could not be summarised. Start anew.' });
  run.record({
    type: 'compacted',
    tokensBefore,
    summary: `Your own summary of the conversation so far:\n\n${summary}`,
  });
  await fireHooks(context, 'PostCompact', { trigger: 'auto', compact_summary: summary });
}

function summarizeShortened(run: Run, client: ModelClient, model: Model): Promise<string> {
  const room = Math.min(model.contextWindow, run.history.likelyTokens);
  const parts = run.history
    .followedBy([])
    .flatMap(({ role, content }) => content.map((block) => transcriptLine(role, block)));
  const [task = '', ...rest] = parts.filter(Boolean);
  const text = `${cut(task, room / 4)}\n\n${cut(rest.map((part) => cut(part, 4000)).join('\n\n'), room)}`;
  const content = toBlocks(`${text}\n\n${instruction}`);
  return summarize(run, client, model, { messages: [{ role: 'user', content }] }, tokenBound(content));
}

/** Gives the empty text when there is no summary. */
async function summarize(
  run: Run,
  client: ModelClient,
  model: Model,
  { system = [], tools = [], messages }: Pick<ModelRequest, 'messages'> & Partial<ModelRequest>,
  bound: number,
): Promise<string> {
  const settings = settingsFor(model, SUMMARY_TOKENS, run.summary.effort, run.context.agent().cacheTtl);
  const reply: Reply | undefined = await client
    .send(run, {
      model,
      request: { ...settings, system, tools },
      promptBound: () => bound + instruction.length,
      begin: () => messages,
      onReply: (_reply, spend) => run.record({ type: 'spent', purpose: 'Summary for compaction', ...spend }),
    })
    .catch((error: unknown) => {
      if (error instanceof ModelError && ['too-long', 'stale-thinking'].includes(error.kind)) return undefined;
      throw error;
    });
  return reply?.stopReason === 'end_turn' ? textOf(reply.content).trim() : '';
}

function transcriptLine(role: Message['role'], block: Block): string {
  if (block.type === 'text') return `[${role}] ${block.text}`;
  if (block.type === 'tool_use') return `[call] ${block.name} ${JSON.stringify(block.input)}`;
  if (block.type !== 'tool_result') return '';
  const { content = '' } = block;
  return `[result] ${typeof content === 'string' ? content : textOf(content.filter((part) => part.type === 'text'))}`;
}

function cut(text: string, length: number): string {
  if (text.length <= length) return text;
  // Half of a surrogate pair would make the request invalid JSON.
  return `${text.slice(0, length / 4)}\n[…]\n${text.slice((-length * 3) / 4)}`.replace(/\p{Surrogate}/gu, '');
}
