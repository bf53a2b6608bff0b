import type { Finding } from '../../../protocol/findings.ts';
import { type Lines, type Span, similarity, textAt, tokensOf } from './lines.ts';
import { bareCode } from './listing.ts';
import { findQuote } from './quote.ts';
import { fitSuggestion } from './suggestion.ts';

/** Puts a finding where its quote stands, or with no quote on its lines. Undefined when the text has neither. */
export function placeFinding(finding: Finding, lines: Lines): Finding | undefined {
  const { line, endLine = 0, code, suggestion } = finding;
  // Of a quote with a gap in it, the start is enough to find the place.
  const quote = code && (findQuote(lines, code).length > 0 ? code : bareCode(code).split(/\.\.\.|…/)[0]);
  const stated = line === undefined ? undefined : { start: line, end: Math.max(line, endLine) };
  const quoted = quote ? findQuote(lines, quote, line)[0] : undefined;
  const first = code ? quoted : stated;
  if (!first || lines[first.start - 1] === undefined) return undefined;

  // A model may quote one line of the range that it names, or name a range around what its suggestion replaces.
  const within = stated && stated.start <= first.start && first.end <= stated.end ? stated : undefined;
  const wide = within ?? {
    start: first.start,
    end: Math.max(first.end, first.start + (stated ? stated.end - stated.start : 0)),
  };
  const fit = (span: Span): number => similarity(tokensOf(textAt(lines, span)), tokensOf(suggestion ?? ''));
  const chosen = suggestion === undefined || fit(wide) > fit(first) ? wide : first;
  const span = { start: chosen.start, end: Math.min(chosen.end, lines.length) };

  const deletesTooMuch = suggestion?.trim() === '' && quoted?.whole === false;
  const isSure = suggestion !== undefined && chosen.end === span.end && !deletesTooMuch;
  const fitted = isSure ? fitSuggestion(lines, span, suggestion, quote) : undefined;
  const { start, end } = fitted ?? span;
  return {
    ...finding,
    line: start,
    endLine: end > start ? end : undefined,
    code: textAt(lines, { start, end }),
    suggestion: fitted?.lines.join('\n'),
  };
}
