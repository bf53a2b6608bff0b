// Ways to read a request, for scripts and assertions.
import type {
  ContentBlockParam,
  MessageCreateParamsBase,
  MessageParam,
  ToolResultBlockParam,
} from '@anthropic-ai/sdk/resources/messages';

export type Request = MessageCreateParamsBase;

export interface ToolResult {
  readonly id: string;
  /** The tool that was called. */
  readonly name: string;
  readonly text: string;
  readonly isError: boolean;
}

type Content = MessageParam['content'] | ToolResultBlockParam['content'];

export function blocksOf(content: Content): ContentBlockParam[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : ((content ?? []) as ContentBlockParam[]);
}

function textOf(content: Content): string {
  return blocksOf(content)
    .flatMap((block) => (block.type === 'text' ? [block.text] : []))
    .join('\n');
}

export function systemText(request: Request): string {
  return textOf(request.system);
}

export function toolNames(request: Request): string[] {
  return (request.tools ?? []).flatMap((tool) => ('name' in tool ? [tool.name] : []));
}

/** Which request of its run this is, counted from 1. */
export function turnOf(request: Request): number {
  return request.messages.filter((message) => message.role === 'assistant').length + 1;
}

/** The text of the first user message: the run's task. */
export function taskText(request: Request): string {
  return textOf(request.messages.find((message) => message.role === 'user')?.content);
}

/** What has been said since the model last spoke, without tool results. */
export function lastText(request: Request): string {
  return textOf(sinceLastReply(request));
}

/** The answers to the calls of the model's last reply. */
export function lastResults(request: Request): ToolResult[] {
  return resultsAmong(request, sinceLastReply(request));
}

/** The answers to every call so far. */
export function allResults(request: Request): ToolResult[] {
  return resultsAmong(request, allBlocks(request.messages));
}

function allBlocks(messages: readonly MessageParam[]): ContentBlockParam[] {
  return messages.flatMap((message) => blocksOf(message.content));
}

function sinceLastReply({ messages }: Request): ContentBlockParam[] {
  return allBlocks(messages.slice(messages.findLastIndex((message) => message.role === 'assistant') + 1));
}

function resultsAmong(request: Request, blocks: readonly ContentBlockParam[]): ToolResult[] {
  const calls = allBlocks(request.messages).filter((block) => block.type === 'tool_use');
  const names = new Map(calls.map((call) => [call.id, call.name]));
  return blocks
    .filter((block) => block.type === 'tool_result')
    .map(({ tool_use_id: id, content, is_error: isError = false }) => ({
      id,
      name: names.get(id) ?? '',
      text: textOf(content),
      isError,
    }));
}
