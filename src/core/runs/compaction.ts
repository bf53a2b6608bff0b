import { type Block, type Message, textOf, toBlocks } from '../../protocol/wire.ts';
import { fireHooks } from '../hooks/fire.ts';
import { type Model, ModelError, type ModelRequest, type Reply } from '../model/provider.ts';
import { weigh } from '../model/weigh.ts';
import { Halt } from './halt.ts';
import instruction from './prompts/compact.md';
import { payFor, send, settingsFor } from './request.ts';
import type { Run } from './run.ts';

const SUMMARY_TOKENS = 16_384;

export function canCompact({ history }: Run): boolean {
  return history.messages.some((message) => message.role === 'assistant');
}

export function nearsWindow(run: Run, model: Model): boolean {
  const window = Math.min(model.contextWindow, run.scope.agent().autoCompactWindow ?? model.contextWindow);
  return run.history.likelyTokens > window * 0.8 && canCompact(run);
}

/** Replaces the history with the model's own summary of it. The journal keeps everything. */
export async function compact(run: Run, model: Model): Promise<void> {
  const { history, scope } = run;
  await fireHooks(scope, 'PreCompact', { trigger: 'auto', custom_instructions: '' });
  const tokensBefore = history.likelyTokens;
  // The history as it stands is read from the cache. One that no longer fits is retold, with long parts cut.
  const summary =
    (await summarize(
      run,
      model,
      { ...history.prepared, messages: history.followedBy(toBlocks(instruction)) },
      history.mostTokens,
    )) || (await summarizeRetold(run, model));
  if (!summary)
    throw new Halt({ status: 'failed', reason: 'The context is full and could not be summarised. Start anew.' });
  run.record({
    type: 'compacted',
    tokensBefore,
    summary: `Your own summary of the conversation so far:\n\n${summary}`,
  });
  await fireHooks(scope, 'PostCompact', { trigger: 'auto', compact_summary: summary });
}

function summarizeRetold(run: Run, model: Model): Promise<string> {
  const room = Math.min(model.contextWindow, run.history.likelyTokens);
  const parts = run.history.followedBy([]).flatMap(({ role, content }) => content.map((block) => retell(role, block)));
  const [task = '', ...rest] = parts.filter(Boolean);
  const text = `${cut(task, room / 4)}\n\n${cut(rest.map((part) => cut(part, 4000)).join('\n\n'), room)}`;
  const content = toBlocks(`${text}\n\n${instruction}`);
  return summarize(run, model, { messages: [{ role: 'user', content }] }, weigh(content));
}

/** Gives the empty text when there is no summary. */
async function summarize(
  run: Run,
  model: Model,
  { system = [], tools = [], messages }: Pick<ModelRequest, 'messages'> & Partial<ModelRequest>,
  bound: number,
): Promise<string> {
  const settings = settingsFor(model, SUMMARY_TOKENS, run.summary.effort, run.scope.agent().cacheTtl);
  const reply: Reply | undefined = await send(run, {
    model,
    request: { ...settings, system, tools },
    promptBound: () => bound + instruction.length,
    begin: () => messages,
    retries: run.shared.limits.retries,
    pay: payFor(run, 'Summary for compaction'),
  }).catch((error: unknown) => {
    if (error instanceof ModelError && ['too-long', 'stale-thinking'].includes(error.trouble)) return undefined;
    throw error;
  });
  return reply?.stopReason === 'end_turn' ? textOf(reply.content).trim() : '';
}

function retell(role: Message['role'], block: Block): string {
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
