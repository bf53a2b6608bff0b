// Turns a script's reply into the message that the service would give.
import { randomUUID } from 'node:crypto';
import type { InputUsage } from './cache.ts';
import { CHARACTERS_PER_TOKEN, signature, tokensIn } from './prompt.ts';
import type { Submission } from './rules.ts';
import type { Reply } from './script.ts';

/** A block whose `body` (thinking, text, or a call's input as JSON) arrives in deltas. */
export interface Part {
  readonly block: Readonly<Record<string, unknown>>;
  readonly body: string;
}

export interface Message {
  readonly id: string;
  readonly model: string;
  readonly parts: readonly Part[];
  readonly stopReason: string;
  readonly usage: InputUsage & { output_tokens: number };
}

const newId = (prefix: string): string => `${prefix}_${randomUUID().replaceAll('-', '').slice(0, 24)}`;

export function compose(reply: Reply, submission: Submission, input: InputUsage): Message {
  const { model, max_tokens: maxTokens } = submission.request;
  const wanted = partsOf(reply, submission);
  const parts: Part[] = [];
  let room = maxTokens;
  for (const { block, body } of wanted) {
    if (room > 0) parts.push({ block, body: body.slice(0, room * CHARACTERS_PER_TOKEN) });
    room -= tokensIn(body);
  }
  const stopReason = room < 0 ? 'max_tokens' : (reply.stopReason ?? (reply.calls?.length ? 'tool_use' : 'end_turn'));
  const counted = stopReason === 'max_tokens' ? maxTokens : Math.max(1, maxTokens - room);
  const usage = { ...input, ...reply.usage, output_tokens: Math.min(reply.usage?.output_tokens ?? counted, maxTokens) };
  return { id: newId('msg'), model, parts, stopReason, usage: usage as Message['usage'] };
}

function partsOf(reply: Reply, { request, model, chain }: Submission): Part[] {
  const parts: Part[] = [];
  const asked = request.thinking && request.thinking.type !== 'disabled' ? request.thinking : undefined;
  if (reply.thinking !== false && (reply.thinking || (asked && model.thinking.length > 0))) {
    const shown = asked && 'display' in asked && asked.display === 'summarized';
    const thinking = shown || !asked ? (reply.thinking ?? '') : '';
    parts.push({ block: { type: 'thinking', thinking, signature: signature(chain.at(-1), thinking) }, body: thinking });
  }
  for (const block of reply.blocks ?? []) parts.push({ block: { ...block }, body: '' });
  if (reply.text) parts.push({ block: { type: 'text', text: reply.text }, body: reply.text });
  for (const { id = newId('toolu'), name, input, json } of reply.calls ?? []) {
    parts.push({
      block: { type: 'tool_use', id, name, input, caller: { type: 'direct' } },
      body: json ?? JSON.stringify(input),
    });
  }
  return parts;
}
