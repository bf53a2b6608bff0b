// The pieces of a reply, or of a tool's output, that are on their way and in no journal yet.
import type { Change, Part } from './views.ts';

/** Of a running tool's output only the end is kept. */
const OUTPUT_KEPT = 8000;
const REPLACES_REPLY = new Set(['request', 'reply', 'retry', 'outcome']);

const sourceOf = (part: Part): string => (part.type === 'delta' ? part.kind : part.callId);

/** A run's parts after a change: at most one for its thinking, one for its text and one for each running tool. */
export function nextParts(parts: readonly Part[], change: Change): readonly Part[] {
  if (change.type === 'event') {
    const { event } = change;
    if (event.type === 'tool_result') return parts.filter((part) => sourceOf(part) !== event.callId);
    return REPLACES_REPLY.has(event.type) ? [] : parts;
  }
  const earlier = parts.find((part) => sourceOf(part) === sourceOf(change));
  const text = (earlier?.text ?? '') + change.text;
  const joined = { ...change, text: change.type === 'output' ? text.slice(-OUTPUT_KEPT) : text };
  return earlier ? parts.map((part) => (part === earlier ? joined : part)) : [...parts, joined];
}
