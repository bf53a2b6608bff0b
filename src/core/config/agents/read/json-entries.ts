import { findNodeAtLocation, getNodeValue, type Node } from 'jsonc-parser';
import { type Problem, problem, type Span } from '../../problem.ts';
import type { Entry } from './entry.ts';

/** The properties of a JSON object as entries, each with the node of its value. */
export function jsonEntries(text: string, object: Node | undefined): (Entry & { readonly node: Node })[] {
  return (object?.type === 'object' ? (object.children ?? []) : []).flatMap((property) => {
    const [key, node] = property.children ?? [];
    if (!key || !node) return [];
    const span = spanOf(property);
    const valueSpan = spanOf(node);
    return {
      node,
      key: String(key.value),
      span,
      keySpan: { start: key.offset + 1, end: key.offset + key.length - 1 },
      valueSpan,
      source: text.slice(valueSpan.start, valueSpan.end),
      read: () => ({ value: getNodeValue(node) }),
      locate(path, part) {
        const found = findNodeAtLocation(node, [...path]);
        return spanOf((part === 'key' ? found?.parent?.children?.[0] : found) ?? key);
      },
      rewrite(fields) {
        const written = JSON.stringify(fields).slice(1, -1);
        const comma = written ? '' : (/^\s*,\s*/.exec(text.slice(span.end))?.[0] ?? '');
        return { start: span.start, end: span.end + comma.length, text: written };
      },
    };
  });
}

export function invalidJson(text: string, { line, message }: { line: number; message: string }): Problem {
  const start = text.split('\n', line - 1).reduce((length, each) => length + each.length + 1, 0);
  const span = { start, end: start + text.slice(start).search(/\r?\n|$/) };
  return problem('error', 'invalid-json', span, `This is not valid JSON (${message}).`);
}

function spanOf({ offset, length }: Node): Span {
  return { start: offset, end: offset + length };
}
