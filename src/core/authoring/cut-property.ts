// Takes a property out of JSON with comments. The JSON library's own `modify` deletes the comments around it.
import type { Node } from 'jsonc-parser';
import type { Span, TextEdit } from '../config/problem.ts';

const TOKEN = /"(?:[^"\\]|\\.)*"|\/\/.*|\/\*[\s\S]*?\*\/|[^\s]/g;

interface Token extends Span {
  readonly text: string;
}

/**
 * Gives the edits, and the lines of the property's own comments: those inside it, directly above it and after it on
 * its last line. An object that would be left with nothing in it goes too.
 */
export function cutProperty(text: string, property: Node): { edits: TextEdit[]; comments: string[] } {
  const tokens = [...text.matchAll(TOKEN)].map(({ 0: token, index: start }) => ({
    text: token,
    start,
    end: start + token.length,
  }));
  const own = withComments(text, tokens, spanOf(property));
  const comments = tokens.filter((token) => isComment(token) && contains(own, token)).flatMap(linesOf);
  const holder = property.parent?.parent;
  const isAllOfHolder =
    holder &&
    property.parent?.children?.length === 1 &&
    !tokens.some((token) => isComment(token) && contains(spanOf(holder), token) && !contains(own, token));
  return { edits: removal(text, tokens, isAllOfHolder ? spanOf(holder) : own), comments };
}

function withComments(text: string, tokens: readonly Token[], span: Span): Span {
  let { start, end } = span;
  for (const token of tokens.filter((each) => each.end <= span.start).reverse()) {
    const startsLine = text.slice(text.lastIndexOf('\n', token.start) + 1, token.start).trim() === '';
    if (!isComment(token) || !startsLine || /\n\s*\n/.test(text.slice(token.end, start))) break;
    start = token.start;
  }
  for (const token of tokens.filter((each) => each.start >= span.end)) {
    if (text.slice(end, token.start).includes('\n') || !(isComment(token) || token.text === ',')) break;
    end = token.end;
  }
  return { start, end };
}

/** Removes a span with one comma, and with its lines if it has them to itself. */
function removal(text: string, tokens: readonly Token[], span: Span): TextEdit[] {
  const code = tokens.filter((token) => !isComment(token));
  const hasComma = code.findLast((token) => contains(span, token))?.text === ',';
  const neighbours = [code.find(({ start }) => start >= span.end), code.findLast(({ end }) => end <= span.start)];
  const comma = hasComma ? undefined : neighbours.find((token) => token?.text === ',');
  const lineStart = text.lastIndexOf('\n', span.start) + 1;
  const rest = /^[ \t]*,?[ \t]*\r?\n/.exec(text.slice(span.end))?.[0];
  const hasLines = rest !== undefined && text.slice(lineStart, span.start).trim() === '';
  const whole = hasLines ? { start: lineStart, end: span.end + rest.length } : span;
  const spans = comma && !contains(whole, comma) ? [whole, comma] : [whole];
  return spans.map(({ start, end }) => ({ start, end, text: '' }));
}

function linesOf({ text }: Token): string[] {
  const body = text.startsWith('//') ? text.slice(2) : text.slice(2, -2).replace(/^[ \t]*\*+/gm, '');
  return body
    .trim()
    .split(/\r\n?|\n/)
    .map((line) => line.trim());
}

function isComment({ text }: Token): boolean {
  return text.startsWith('/');
}

function spanOf({ offset, length }: Node): Span {
  return { start: offset, end: offset + length };
}

function contains(outer: Span, inner: Span): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}
