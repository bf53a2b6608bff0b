// As much of the `vscode` module as its language models need. The one model has the Messages stand-in answer, and
// throws where Copilot and other providers are known to.
import type { StandIn } from '../server.ts';
import { askStandIn, eventsOf, refuseIf } from './front.ts';
import { joined } from './openai.ts';

const partWith = (...fields: string[]) =>
  class {
    constructor(...values: unknown[]) {
      Object.assign(this, Object.fromEntries(fields.map((field, index) => [field, values[index]])));
    }
  };

export const LanguageModelTextPart = partWith('value');
export const LanguageModelToolCallPart = partWith('callId', 'name', 'input');
export const LanguageModelToolResultPart = partWith('callId', 'content');
export const LanguageModelDataPart = partWith('data', 'mimeType');
export const LanguageModelChatMessageRole = { User: 'user', Assistant: 'assistant' };
export const LanguageModelChatMessage = partWith('role', 'content');
export class LanguageModelError extends Error {}
export class CancellationTokenSource {
  readonly #abort = new AbortController();
  readonly token = { isCancellationRequested: false, signal: this.#abort.signal };
  cancel() {
    this.token.isCancellationRequested = true;
    this.#abort.abort();
  }
}
export const l10n = { t: (text: string, ...values: string[]) => text.replace(/\{(\d)\}/g, (_, at) => values[at]!) };

let models: object[] = [];
export const lm = { selectChatModels: async () => models };

function blockOf(part): object {
  if (part instanceof LanguageModelToolCallPart)
    return { type: 'tool_use', id: part.callId, name: part.name, input: part.input };
  if (part instanceof LanguageModelToolResultPart) {
    return { type: 'tool_result', tool_use_id: part.callId, content: part.content.map(blockOf) };
  }
  if (part.value !== undefined) return { type: 'text', text: part.value };
  return { type: 'image', source: { type: 'base64', media_type: part.mimeType, data: part.data.toString('base64') } };
}

async function* partsOf(answer: Response) {
  let [call, input] = [undefined, ''];
  for await (const { type, content_block: block, delta, error } of eventsOf(answer)) {
    refuseIf(error, error?.message);
    if (block) [call, input] = [block.type === 'tool_use' ? block : undefined, ''];
    input += delta?.partial_json ?? '';
    if (delta?.text) yield new LanguageModelTextPart(delta.text);
    if (type === 'content_block_stop' && call)
      yield new LanguageModelToolCallPart(call.id, call.name, JSON.parse(input));
  }
}

export function serveInEditor(api: StandIn): void {
  const sendRequest = async (sent, { tools }, { signal }) => {
    // Deputy sends its system prompt as a user's message of its own.
    const [system, ...messages] = sent[1]?.role === 'user' ? sent : [undefined, ...sent];
    refuseIf(tools.length > 128, 'Cannot have more than 128 tools per request.');
    for (const { content } of messages) {
      const results = content.filter((part) => part instanceof LanguageModelToolResultPart);
      refuseIf(results.length > 0 && results.length < content.length, 'A tool result must be alone in its message.');
    }
    const request = {
      model: 'one',
      max_tokens: 16_000,
      system: system?.content[0].value,
      tools: tools.map(({ name, description, inputSchema }) => ({ name, description, input_schema: inputSchema })),
      messages: joined(messages.map(({ role, content }) => [role, content.map(blockOf)])),
    };
    const answer = await askStandIn(api, request, signal);
    if (!answer.ok) throw new Error(await answer.text());
    return { stream: partsOf(answer) };
  };
  const countTokens = async (text: string) => Math.ceil(text.length / 4);
  models = [{ vendor: 'fake', id: 'one', family: 'fake', maxInputTokens: 128_000, sendRequest, countTokens }];
}
