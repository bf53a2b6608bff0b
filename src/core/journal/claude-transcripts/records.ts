// The parts of Claude Code's files that Deputy reads. Their format is not documented, so anything else is passed over.
import * as z from 'zod';
import type { Block, InputBlock } from '../../../protocol/wire.ts';

const text = z.object({ type: z.literal('text'), text: z.string() });
const image = z.object({
  type: z.literal('image'),
  source: z.object({
    type: z.literal('base64'),
    media_type: z.enum(['image/jpeg', 'image/png', 'image/gif', 'image/webp']),
    data: z.string(),
  }),
});

/** A list of blocks, without the unknown ones. A string counts as one text block. */
function blocks<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z
    .union([z.string().transform((text): unknown[] => [{ type: 'text', text }]), z.array(z.unknown())])
    .transform((list) => list.flatMap((block) => item.safeParse(block).data ?? []));
}

const toolResult = z.object({
  type: z.literal('tool_result'),
  tool_use_id: z.string(),
  content: blocks<InputBlock>(z.union([text, image])).default([]),
  is_error: z.boolean().optional(),
});

const replyBlock: z.ZodType<Block> = z.union([
  text,
  z.object({ type: z.literal('thinking'), thinking: z.string(), signature: z.string().default('') }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.unknown() }),
]);

const tokens = z.number().nonnegative().catch(0);
const timestamp = z.string().transform(Date.parse).pipe(z.number());

const record = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('user'),
    timestamp,
    isMeta: z.boolean().optional(),
    message: z.object({ content: blocks(z.union([text, image, toolResult])) }),
  }),
  z.object({
    type: z.literal('assistant'),
    timestamp,
    isApiErrorMessage: z.boolean().optional(),
    promptCacheRequested: z.enum(['5m', '1h']).catch('5m'),
    message: z.object({
      id: z.string(),
      model: z.string(),
      content: blocks(replyBlock),
      stop_reason: z.string().nullish(),
      usage: z.object({
        input_tokens: tokens,
        output_tokens: tokens,
        cache_read_input_tokens: tokens,
        cache_creation_input_tokens: tokens,
      }),
    }),
  }),
]);

export type TranscriptRecord = z.infer<typeof record>;
export type RecordOf<Type> = Extract<TranscriptRecord, { type: Type }>;

export function parseRecord(line: string): TranscriptRecord | undefined {
  try {
    return record.safeParse(JSON.parse(line.trim())).data;
  } catch {
    return undefined;
  }
}

const optionalText = z.string().optional().catch(undefined);

/** What the `.meta.json` beside a subagent's transcript says. */
export const meta = z.object({
  agentType: optionalText,
  description: optionalText,
  toolUseId: optionalText,
  parentAgentId: optionalText,
  requestShape: optionalText,
  model: optionalText,
  finished: z.boolean().catch(false),
});
