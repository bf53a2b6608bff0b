import type { Block, Message } from '../../../protocol/wire.ts';
import { textOf, toBlocks } from '../../../protocol/wire.ts';
import { fireHooks } from '../../hooks/fire.ts';
import { fireSessionStart } from '../../hooks/session.ts';
import type { History } from '../../journal/history.ts';
import { windowAdvice } from '../../model/local.ts';
import type { Model } from '../../model/provider.ts';
import { ModelError } from '../../model/provider.ts';
import type { PromptSize } from '../../model/tokens.ts';
import { addTokens, tokensOfBlocks, tokensOfText } from '../../model/tokens.ts';
import { Halt } from '../state/halt.ts';
import type { ModelClient } from '../state/model-client.ts';
import { settingsFor } from '../state/model-client.ts';
import type { Run } from '../state/run.ts';
import instruction from './compaction.md';

const SUMMARY_TOKENS = 16_384;
/** The part of the window at which the history is summarised. */
const THRESHOLD = 0.8;

export function canCompact({ history }: Run): boolean {
  return history.messages.some((message) => message.role === 'assistant');
}

export function nearsWindow(run: Run, model: Model): boolean {
  const window = Math.min(model.contextWindow, run.context.agent().autoCompactWindow ?? model.contextWindow);
  return run.history.tokens.likely > window * THRESHOLD && canCompact(run);
}

/** Replaces the history with the model's own summary of it. The journal keeps everything. */
export async function compact(run: Run, client: ModelClient, model: Model): Promise<void> {
  const { history, context } = run;
  await fireHooks(context, 'PreCompact', { trigger: 'auto', custom_instructions: '' });

  /** Gives the empty text when there is no summary. */
  const summarize = async (messages: Message[], size: PromptSize, prepared?: History['prepared']): Promise<string> => {
    const { system = [], tools = [] } = prepared ?? {};
    const room = Math.min(SUMMARY_TOKENS, Math.floor(model.contextWindow / 4));
    const request = { ...settingsFor(model, room, run.effort, context.agent().cacheTtl), system, tools };
    try {
      const reply = await client.sendAside(run, 'Summary for compaction', { model, request }, messages, size);
      return reply.stopReason === 'end_turn' ? textOf(reply.content).trim() : '';
    } catch (error) {
      if (error instanceof ModelError && ['too-long', 'stale-thinking', 'media'].includes(error.kind)) return '';
      throw error;
    }
  };

  // The unchanged history is cheapest, since it is in the cache. If it does not fit, a shortened transcript is sent.
  const { tokens } = history;
  const size = { ...tokens, ...addTokens(tokens, tokensOfText(instruction)) };
  const whole = history.followedBy(toBlocks(instruction));
  let summary = size.likely < model.contextWindow * 0.95 ? await summarize(whole, size, history.prepared) : '';
  if (!summary) {
    const content = toBlocks(`${shortened(history, model)}\n\n${instruction}`);
    summary = await summarize([{ role: 'user', content }], { ...tokensOfBlocks(content), least: 0 });
  }
  if (!summary) {
    throw new Halt({
      status: 'failed',
      reason: `The context is full and could not be summarised. ${windowAdvice(model)}`,
    });
  }
  run.record({
    type: 'compacted',
    tokensBefore: tokens.likely,
    summary: `Your own summary of the conversation so far:\n\n${summary}`,
  });
  await fireHooks(context, 'PostCompact', { trigger: 'auto', compact_summary: summary });
  // What these hooks said at the start has just been summarised away.
  if (run.summary.kind === 'chat') run.addMessage('hook', await fireSessionStart(context, 'compact'), { quiet: true });
}

/** The history as text. Its length in characters is the window's in tokens, so that it fits whatever the script. */
function shortened(history: History, model: Model): string {
  const room = Math.min(model.contextWindow, history.tokens.likely);
  const lines = history
    .followedBy([])
    .flatMap(({ role, content }) => content.map((block) => transcriptLine(role, block)));
  const [task = '', ...rest] = lines.filter(Boolean);
  return `${cut(task, room / 4)}\n\n${cut(rest.map((line) => cut(line, 4000)).join('\n\n'), room)}`;
}

function transcriptLine(role: Message['role'], block: Block): string {
  if (block.type === 'text') return `[${role}] ${block.text}`;
  if (block.type === 'tool_use') return `[call] ${block.name} ${JSON.stringify(block.input)}`;
  if (block.type !== 'tool_result') return '';
  const { content = '' } = block;
  return `[result] ${typeof content === 'string' ? content : textOf(content.filter((part) => part.type === 'text'))}`;
}

function cut(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length / 4)}\n[…]\n${text.slice((-length * 3) / 4)}`;
}
