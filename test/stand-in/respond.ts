import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Message, Part } from './message.ts';
import type { Reply } from './script.ts';

interface Event {
  readonly type: string;
  readonly [field: string]: unknown;
}

export function sendJson(response: ServerResponse, status: number, body: object, headers: Reply['headers'] = {}): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

/** The message as a request without `stream` gets it. */
export function wholeMessage({ id, model, parts, stopReason, usage }: Message): object {
  const content = parts.map((part) => part.block);
  return {
    id,
    type: 'message',
    role: 'assistant',
    model,
    content,
    stop_reason: stopReason,
    stop_sequence: null,
    usage,
  };
}

export async function streamMessage(
  response: ServerResponse,
  message: Message,
  reply: Reply,
  onCall?: () => unknown,
): Promise<void> {
  const { fault, wordDelayMs, until } = reply;
  // Events gather here between pauses, so that an instant reply is one write.
  let pending = '';
  const emit = (event: Event): void => {
    pending += `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
  };
  const flush = (): Promise<unknown> => {
    const events = pending;
    pending = '';
    return new Promise((resolve) => response.write(events, resolve));
  };

  response.writeHead(200, { 'content-type': 'text/event-stream', 'request-id': `req_${message.id}`, ...reply.headers });
  const opening = {
    content: [],
    stop_reason: null,
    usage: reply.uncounted ? undefined : { ...message.usage, output_tokens: 1 },
  };
  emit({ type: 'message_start', message: { ...wholeMessage(message), ...opening } });
  emit({ type: 'ping' });
  for (const [index, part] of message.parts.entries()) {
    const { start, deltas } = takeApart(part, wordDelayMs === undefined ? inHalves : inWords);
    emit({ type: 'content_block_start', index, content_block: start });
    for (const delta of deltas) {
      emit({ type: 'content_block_delta', index, delta });
      if (wordDelayMs === undefined) continue;
      await Promise.all([flush(), sleep(wordDelayMs)]);
      if (response.destroyed) return;
    }
    emit({ type: 'content_block_stop', index });
    if (part.block.type === 'tool_use') onCall?.();
  }
  if (until) await Promise.all([flush(), until]);

  if (fault?.kind === 'cut' || fault?.kind === 'silence') {
    await flush();
    if (fault.kind === 'cut') response.socket?.end();
    return;
  }
  if (fault) {
    emit({ type: 'error', error: fault.error });
  } else {
    const delta = { stop_reason: message.stopReason, stop_sequence: null, stop_details: reply.stopDetails ?? null };
    emit({ type: 'message_delta', delta, usage: reply.uncounted ? undefined : message.usage });
    emit({ type: 'message_stop' });
  }
  response.end(pending);
}

const inWords = (text: string): string[] => text.split(/(?<=\s)(?=\S)/);
const inHalves = (text: string): string[] => {
  const middle = text.indexOf(' ', text.length / 2);
  return middle > 0 ? [text.slice(0, middle), text.slice(middle)] : [text];
};

function takeApart({ block, body }: Part, split: (text: string) => string[]): { start: object; deltas: object[] } {
  const pieces = body === '' ? [] : split(body);
  if (block.type === 'thinking') {
    const deltas = pieces.map((thinking) => ({ type: 'thinking_delta', thinking }));
    return {
      start: { ...block, thinking: '', signature: '' },
      deltas: [...deltas, { type: 'signature_delta', signature: block.signature }],
    };
  }
  if (body === '') return { start: block, deltas: [] };
  return block.type === 'text'
    ? { start: { ...block, text: '' }, deltas: pieces.map((text) => ({ type: 'text_delta', text })) }
    : {
        start: { ...block, input: {} },
        deltas: pieces.map((json) => ({ type: 'input_json_delta', partial_json: json })),
      };
}
