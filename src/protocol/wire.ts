// The Messages API's own shapes. Journals store them verbatim, and other providers translate from them.
import type * as Api from '@anthropic-ai/sdk/resources/messages';

export type Block = Api.ContentBlockParam;
export type InputBlock = Api.TextBlockParam | Api.ImageBlockParam | Api.DocumentBlockParam;
export type ToolCall = Api.ToolUseBlockParam;
export type ToolSpec = Api.Tool;

export interface Message {
  readonly role: 'user' | 'assistant';
  readonly content: Block[];
}

export type Content = string | readonly InputBlock[];

export function toBlocks(content: Content): InputBlock[] {
  const blocks: readonly InputBlock[] = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  return blocks.filter(hasSubstance);
}

/** The API refuses a text block that holds only white space. */
export function hasSubstance(block: Block): boolean {
  return block.type !== 'text' || /\S/.test(block.text);
}

export function textOf(content: string | readonly Block[]): string {
  if (typeof content === 'string') return content;
  return content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n\n');
}

export function callsOf(content: readonly Block[]): ToolCall[] {
  return content.filter((block) => block.type === 'tool_use');
}

const isMedia = ({ type }: { type: string }): boolean => type === 'image' || type === 'document';

export function hasMedia({ content }: Message): boolean {
  return content.some(
    (block) =>
      isMedia(block) || (block.type === 'tool_result' && Array.isArray(block.content) && block.content.some(isMedia)),
  );
}

/** The message with a note in place of each image or PDF that a model does not take. */
export function withoutMedia(message: Message, isRefused: (block: { type: string }) => boolean = () => true): Message {
  const replace = <Part extends { type: string }>(block: Part): Part | Api.TextBlockParam => {
    if (!isMedia(block) || !isRefused(block)) return block;
    const what = block.type === 'image' ? 'An image' : 'A PDF';
    return {
      type: 'text',
      text: `[${what} is left out here, since this model does not take it. Say that you could not see it.]`,
    };
  };
  const content = message.content.map((block) =>
    block.type === 'tool_result' && Array.isArray(block.content)
      ? { ...block, content: block.content.map(replace) }
      : replace(block),
  );
  return { ...message, content };
}

/** A message's tool results, and then the rest of it, as two messages. One with only either stays as it is. */
export function resultsApart(message: Message): Message[] {
  const results = message.content.filter(({ type }) => type === 'tool_result');
  const rest = message.content.filter(({ type }) => type !== 'tool_result');
  return results.length > 0 && rest.length > 0
    ? [results, rest].map((content) => ({ ...message, content }))
    : [message];
}

/** A model calls a tool that is not in its request through this one. Journals have such a call under its own name. */
export const CALL_TOOL = 'CallTool';
