// The requests that the Messages API answers with 400. Each rule gives its complaint, or nothing.
import type { ContentBlockParam } from '@anthropic-ai/sdk/resources/messages';
import type { ServedModel } from './models.ts';
import { type Link, signature } from './prompt.ts';
import { blocksOf, type Request, toolNames } from './request.ts';

export interface Submission {
  readonly request: Request;
  readonly model: ServedModel;
  readonly chain: readonly Link[];
  /** The digests of the prompts that were answered with `pause_turn`. */
  readonly paused: ReadonlySet<string>;
}

type Rule = (submission: Submission) => string | undefined;

const nothingIsEmpty: Rule = ({ request, chain }) => {
  if (request.messages.length === 0) return 'messages: at least one message is required';
  const empty = request.messages.findIndex(({ role, content }) => role !== 'system' && content.length === 0);
  if (empty >= 0) return `messages.${empty}: all messages must have non-empty content`;
  const isBlank = (block: Link['block']): boolean =>
    (block.type === 'text' && String(block.text).trim() === '') ||
    (block.type === 'tool_result' && Array.isArray(block.content) && block.content.some(isBlank));
  return chain.some(({ block }) => isBlank(block)) ? 'text content blocks must be non-empty' : undefined;
};

const callsAreAnswered: Rule = ({ request }) => {
  const seen = new Set<string>();
  const waiting = new Set<string>();
  const blocks = request.messages.flatMap(({ role, content }) => blocksOf(content).map((block) => ({ role, block })));
  const unanswered = (): string =>
    `tool_use ids were found without tool_result blocks immediately after: ${[...waiting].join(', ')}`;
  let previous: ContentBlockParam | undefined;
  for (const { role, block } of blocks) {
    if (block.type === 'tool_result') {
      if (!waiting.delete(block.tool_use_id)) return `unexpected tool_use_id in tool_result: ${block.tool_use_id}`;
    } else if (waiting.size > 0 && (role !== 'assistant' || previous?.type === 'tool_result')) {
      return unanswered();
    } else if (block.type === 'tool_use') {
      if (seen.has(block.id)) return `tool_use ids must be unique: ${block.id}`;
      seen.add(block.id);
      waiting.add(block.id);
    }
    previous = block;
  }
  return waiting.size > 0 ? unanswered() : undefined;
};

const endsWithUser: Rule = ({ chain, paused }) => {
  const asked = chain.findLast((link) => link.role !== 'assistant');
  if (asked === chain.at(-1) || paused.has(asked?.digest ?? '')) return undefined;
  return 'This model does not support assistant message prefill. The conversation must end with a user message.';
};

const settingsFitModel: Rule = ({ request, model }) => {
  const { max_tokens: maxTokens, thinking, tool_choice: choice } = request;
  const sampling = ['temperature', 'top_p', 'top_k'].find((name) => name in request);
  const effort = request.output_config?.effort;
  if (sampling) return `${sampling} is not supported for this model`;
  if (!(Number.isInteger(maxTokens) && maxTokens >= 1 && maxTokens <= model.maxOutput)) {
    return `max_tokens: ${maxTokens} is not a whole number from 1 to ${model.maxOutput}`;
  }
  if (thinking && !model.thinking.includes(thinking.type)) {
    return `thinking.type: ${thinking.type} is not supported for this model`;
  }
  if (effort && !model.efforts.includes(effort)) return `effort: ${effort} is not supported for this model`;
  const forced = choice?.type === 'any' || choice?.type === 'tool';
  return forced && !model.forcedTools ? `tool_choice: ${choice.type} is not supported for this model` : undefined;
};

const thinkingIsBound: Rule = ({ chain }) =>
  chain.some(
    ({ block }, at) => block.type === 'thinking' && block.signature !== signature(chain[at - 1], block.thinking),
  )
    ? 'Invalid `signature` in `thinking` block. The block is bound to a different conversation.'
    : undefined;

const breakpointsAreLegal: Rule = ({ chain }) => {
  const lifetimes = chain.flatMap((link) => link.ttl ?? []);
  if (lifetimes.length > 4)
    return `A maximum of 4 blocks with cache_control may be provided. Found ${lifetimes.length}.`;
  return lifetimes.join().includes('5m,1h') ? "a ttl='1h' cache_control must not come after a ttl='5m' one" : undefined;
};

const toolsAreLegal: Rule = ({ request }) => {
  const names = toolNames(request);
  if (new Set(names).size < names.length) return 'tools: Tool names must be unique.';
  const illegal = names.find((name) => !/^[a-zA-Z0-9_-]{1,64}$/.test(name));
  if (illegal !== undefined) return `tools: the name "${illegal}" should match pattern '^[a-zA-Z0-9_-]{1,64}$'`;
  const schemas = (request.tools ?? []).flatMap((tool) => ('input_schema' in tool ? [tool.input_schema] : []));
  if (schemas.some((schema) => 'anyOf' in schema || 'oneOf' in schema || 'allOf' in schema)) {
    return 'input_schema does not support oneOf, allOf, or anyOf at the top level';
  }
  return schemas.some((schema) => schema.type !== 'object') ? "input_schema.type: should be 'object'" : undefined;
};

const isWellFormed: Rule = ({ request }) =>
  /(?<!\\)\\ud[89a-f]/.test(JSON.stringify(request))
    ? 'The request body is not valid JSON: no low surrogate'
    : undefined;

const fitsWindow: Rule = ({ chain, model }) => {
  const tokens = chain.at(-1)?.tokens ?? 0;
  return tokens > model.contextWindow
    ? `prompt is too long: ${tokens} tokens > ${model.contextWindow} maximum`
    : undefined;
};

/** A local server checks the shape of a conversation and ignores the settings that it does not know. */
const EVERYWHERE = [isWellFormed, nothingIsEmpty, callsAreAnswered, fitsWindow];
const HOSTED = [...EVERYWHERE, endsWithUser, settingsFitModel, toolsAreLegal, breakpointsAreLegal, thinkingIsBound];

export function complaintAbout(submission: Submission, local: boolean): string | undefined {
  for (const rule of local ? EVERYWHERE : HOSTED) {
    const complaint = rule(submission);
    if (complaint) return complaint;
  }
  return undefined;
}
