import { createReadStream, statSync } from 'node:fs';
import { type EventOf, JOURNAL_VERSION, type Outcome, type RunEvent } from '../../../protocol/events.ts';
import { headline } from '../../../protocol/format.ts';
import { firstSummary, nextSummary, type RunSummary } from '../../../protocol/summary.ts';
import { addSpend, NO_SPEND, totalTokens, type Usage } from '../../../protocol/usage.ts';
import { callsOf, textOf } from '../../../protocol/wire.ts';
import { resolveModel } from '../../model/models.ts';
import { spendOf } from '../../model/pricing.ts';
import type { Workspace } from '../../system/workspace.ts';
import type { TranscriptFile } from './files.ts';
import { parseRecord, type RecordOf, type TranscriptRecord } from './records.ts';

/** A transcript that has no ending and has not grown for this long was abandoned. */
const SILENCE_MS = 15 * 60_000;
const NEWLINE = 0x0a;

/** Turns a growing transcript into the events of a journal. Each byte is read once. */
export class TranscriptReader {
  readonly #workspace: Workspace;
  #offset = 0;
  #summary: RunSummary | undefined;
  #fresh: RunEvent[] = [];
  /** The reply being read. Each of its blocks is a record that repeats the usage so far. */
  #reply: { readonly id: string; readonly model: string; readonly usage: Usage } | undefined;
  #requests = 0;
  #lastText = '';
  /** How the run ended, if the last record is an ending. */
  #ending: Outcome | undefined;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  get summary(): RunSummary | undefined {
    const [run, reply] = [this.#summary, this.#reply];
    const context = reply && { model: reply.model, contextTokens: totalTokens(reply.usage) };
    return run && { ...run, ...context, requests: this.#requests, foreign: true };
  }

  /** The events since the last call. */
  async advance(file: TranscriptFile): Promise<RunEvent[]> {
    const stats = statSync(file.path, { throwIfNoEntry: false });
    if (!stats) return [];
    if (stats.size > this.#offset) {
      for await (const line of this.#newLines(file.path)) {
        const record = parseRecord(line);
        if (record) this.#take(record, file);
      }
    }
    const outcome = this.#ending ?? this.#cutShort(file, stats.mtimeMs);
    if (outcome && this.#summary?.status === 'running') {
      this.#emit({ type: 'outcome', at: this.#summary.updatedAt, result: this.#lastText, ...outcome });
    }
    return this.#fresh.splice(0);
  }

  /** A last line that is not yet a whole record is still being written. */
  async *#newLines(path: string): AsyncGenerator<string> {
    const pieces: Buffer[] = [];
    for await (const chunk of createReadStream(path, { start: this.#offset }) as AsyncIterable<Buffer>) {
      const end = chunk.lastIndexOf(NEWLINE) + 1;
      if (end > 0) {
        const whole = Buffer.concat([...pieces.splice(0), chunk.subarray(0, end)]);
        this.#offset += whole.length;
        yield* whole.toString().split('\n');
      }
      pieces.push(chunk.subarray(end));
    }
    const rest = Buffer.concat(pieces);
    if (!parseRecord(rest.toString())) return;
    this.#offset += rest.length;
    yield rest.toString();
  }

  #cutShort({ meta }: TranscriptFile, writtenAt: number): Outcome | undefined {
    if (meta.finished) return { status: 'partial', reason: 'Claude Code ended it before its last reply.' };
    if (Date.now() - writtenAt < SILENCE_MS) return undefined;
    return { status: 'cancelled', reason: 'Claude Code stopped writing this transcript.' };
  }

  #take(record: TranscriptRecord, file: TranscriptFile): void {
    if (record.type === 'user' && record.isMeta) return;
    if (!this.#summary) this.#emit(startOf(record, file));
    if (this.#summary?.status !== 'running') this.#emit({ type: 'status', status: 'running', at: record.timestamp });
    if (record.type === 'user') this.#takeInput(record, file);
    else this.#takeReply(record);
  }

  #takeInput({ message, timestamp: at }: RecordOf<'user'>, { parentId }: TranscriptFile): void {
    for (const block of message.content.filter((block) => block.type === 'tool_result')) {
      this.#emit({
        type: 'tool_result',
        at,
        callId: block.tool_use_id,
        content: block.content,
        isError: block.is_error,
      });
    }
    const content = message.content.filter((block) => block.type !== 'tool_result');
    if (content.length > 0) this.#emit({ type: 'message', at, from: parentId ? 'parent' : 'user', content });
    const isInterruption = textOf(content).startsWith('[Request interrupted');
    this.#ending = isInterruption ? { status: 'cancelled', reason: 'Interrupted in Claude Code.' } : undefined;
  }

  #takeReply({ message, timestamp: at, isApiErrorMessage, promptCacheRequested }: RecordOf<'assistant'>): void {
    const { id, model, content } = message;
    if (isApiErrorMessage) {
      this.#ending = { status: 'failed', reason: textOf(content) };
      return;
    }
    const usage = {
      inputTokens: message.usage.input_tokens,
      outputTokens: message.usage.output_tokens,
      cacheReadTokens: message.usage.cache_read_input_tokens,
      cacheWriteTokens: message.usage.cache_creation_input_tokens,
    };
    const earlier = this.#reply?.id === id ? this.#reply.usage : undefined;
    const unpaid = earlier ? { ...NO_SPEND.usage, outputTokens: usage.outputTokens - earlier.outputTokens } : usage;
    const resolved = resolveModel(this.#workspace, model, {}, () => undefined);
    const spend = spendOf(
      resolved.replaces ? { ...resolved, price: undefined } : resolved,
      unpaid,
      promptCacheRequested,
    );
    if (!earlier) this.#requests++;
    this.#reply = { id, model, usage };
    this.#lastText = textOf(content) || this.#lastText;

    const last = this.#fresh.at(-1);
    const reply = { type: 'reply', at, content, stopReason: message.stop_reason ?? '', ...spend } as const;
    this.#emit(reply);
    if (earlier && last?.type === 'reply') {
      this.#fresh.splice(-2, 2, { ...reply, ...addSpend(last, reply), content: [...last.content, ...content] });
    }
    const isLast = ['end_turn', 'stop_sequence'].includes(reply.stopReason) && callsOf(content).length === 0;
    this.#ending = isLast ? { status: 'completed' } : undefined;
  }

  #emit(event: RunEvent): void {
    this.#fresh.push(event);
    if (event.type === 'started') this.#summary = firstSummary(event);
    else if (this.#summary) this.#summary = nextSummary(this.#summary, event);
  }
}

function startOf(first: TranscriptRecord, { id, parentId, meta }: TranscriptFile): EventOf<'started'> {
  const words = first.message.content.find((block) => block.type === 'text')?.text ?? '';
  return {
    type: 'started',
    at: first.timestamp,
    version: JOURNAL_VERSION,
    id,
    parentId,
    key: meta.toolUseId,
    kind: parentId ? 'agent' : 'chat',
    agent: parentId ? (meta.agentType ?? 'subagent') : 'main',
    title: headline(meta.description ?? words.replace(/<\/?[\w-]+>/g, ' ')) || 'Claude Code',
    model: meta.model ?? '',
    modelSource: 'default',
    background: meta.requestShape === 'background',
  };
}
