// A suggestion is applied with one click, so it is made to fit its lines, or it is not offered.
import { hasWords, type Lines, linesOf, type Span, similarity, squeezed, textAt, tokensOf } from './lines.ts';
import { bareCode } from './listing.ts';

export interface Fitted extends Span {
  /** The lines that replace the span. None deletes it. */
  readonly lines: readonly string[];
}

/** A line this much like another is taken for a rewriting of it. */
const ALIKE = 0.6;
const MAX_LINES = 200;
const NOT_CODE = /^\s*(```|~~~|(\/\/|#|\/\*)?\s*(\.\.\.|…)( .*|\*\/)?$)/;
const SENTENCE = /^\p{Lu}\p{Ll}+( \S+){2,}[^;{}(),:]$|^\p{Script=Hangul}.*[.다요]$/u;

/** `quote` is the finding's code as the model wrote it, which shows how it treats indentation and parts of lines. */
export function fitSuggestion(file: Lines, given: Span, suggestion: string, quote?: string): Fitted | undefined {
  const old = (span: Span): string[] => linesOf(`${textAt(file, span)}\n`);
  let span = given;
  let lines = withoutDiffMarks(
    linesOf(
      bareCode(suggestion)
        .replace(/^\s*\n/, '')
        .trimEnd(),
    ),
    old(span),
  );
  // A file that is not UTF-8 was shown garbled, and the suggestion would write that back.
  if (suggestion.includes('\uFFFD')) return undefined;
  if (lines.length > MAX_LINES || isProse(lines, old(span))) return undefined;
  if (lines.length > 0) {
    lines = completed(lines, old(span), quote);
    span = { start: span.start - repeatedAbove(file, span, lines), end: span.end };
    lines = indented(lines, old(span), span.start === given.start ? quote : undefined);
    span = { start: span.start, end: span.end + repeatedBelow(file, span, lines) };
  }
  const [before, after] = [textAt(file, span), lines.join('\n')];
  const isKnown = Array.from(file.slice(span.start - 1, span.end)).every((line) => line !== undefined);
  const fits = isKnown && balance(before) === balance(after) && !rewritesNeighbour(file, span, lines);
  return fits && (before !== after || lines.length === 0) ? { ...span, lines } : undefined;
}

function withoutDiffMarks(lines: string[], old: readonly string[]): string[] {
  const olds = new Set(old.map(squeezed));
  const isOld = (line: string): boolean => line.startsWith('-') && olds.has(squeezed(line.slice(1)));
  const isMarked = lines.some(isOld) || lines.every((line) => line.startsWith('+'));
  if (!isMarked || old.some((line) => /^\s*[+-]/.test(line))) return lines;
  return lines.filter((line) => !/^(-|@@|\+\+\+ )/.test(line)).map((line) => line.replace(/^[+ ]/, ''));
}

/** Advice in words, or code with gaps in it. */
function isProse(lines: readonly string[], old: readonly string[]): boolean {
  const [first = ''] = lines;
  const isAdvice = SENTENCE.test(first.trim()) && alike(first, old.join('\n')) < ALIKE;
  return isAdvice || (lines.some((line) => NOT_CODE.test(line)) && !old.some((line) => NOT_CODE.test(line)));
}

/** Where the quote is part of a line, and the suggestion replaces only that part, the rest of the line is kept. */
function completed(lines: string[], old: readonly string[], quote = ''): string[] {
  const [line = ''] = old;
  const [part, replacement] = [quote.trim(), lines.join('\n').trim()];
  const at = line.indexOf(part);
  if (old.length > 1 || lines.length > 1 || !part || at < 0 || part === line.trim()) return lines;
  const [head, tail] = [line.slice(0, at), line.slice(at + part.length)];
  const hasRest =
    (head.trim() && replacement.startsWith(head.trim())) || (tail.trim() && replacement.endsWith(tail.trim()));
  return hasRest || alike(replacement, line) > alike(replacement, part) ? lines : [head + replacement + tail];
}

/** How many of the lines above the span the suggestion begins with. */
function repeatedAbove(file: Lines, { start }: Span, lines: readonly string[]): number {
  if (squeezed(lines[0] ?? '') === squeezed(file[start - 1] ?? '')) return 0;
  for (let count = Math.min(lines.length - 1, start - 1); count > 0; count--) {
    const above = textAt(file, { start: start - count, end: start - 1 });
    if (hasWords(above) && squeezed(above) === squeezed(lines.slice(0, count).join(''))) return count;
  }
  return 0;
}

/** How many of the lines below the span the suggestion goes on to cover, as it does when `endLine` is missing. */
function repeatedBelow(file: Lines, { start, end }: Span, lines: readonly string[]): number {
  const last = lines.at(-1)?.trimEnd();
  for (let count = 1; count < lines.length; count++) {
    const line = file[end + count - 1];
    if (line === undefined || (line.trim() && !lines.slice(1).some((each) => alike(each, line) >= ALIKE))) break;
    const isWhole = balance(textAt(file, { start, end: end + count })) === balance(lines.join('\n'));
    if (isWhole && line.trimEnd() === last && file[end - 1]?.trimEnd() !== last) return count;
  }
  return 0;
}

/** Whether it seems to hold a version of the line above or below, which applying it would double. */
function rewritesNeighbour(file: Lines, span: Span, lines: readonly string[]): boolean {
  const old = linesOf(textAt(file, span));
  if (lines.length <= old.length) return false;
  const closest = (line: string): number => Math.max(0, ...old.map((each) => alike(line, each)));
  return [file[span.start - 2] ?? '', file[span.end] ?? '']
    .filter(hasWords)
    .some((next) =>
      lines.some(
        (line) => indentOf(line) === indentOf(next) && alike(line, next) >= ALIKE && alike(line, next) > closest(line),
      ),
    );
}

/** Moves the lines to the depth of those that they replace, in the file's own kind of indentation. */
function indented(given: string[], old: readonly string[], quote: string | undefined): string[] {
  const oldFirst = old.find((line) => line.trim()) ?? '';
  const wanted = indentOf(oldFirst);
  const lines = wanted.includes('\t') ? withTabs(given) : given;
  const [first = '', ...rest] = lines;
  const has = indentOf(first);
  // A model that copies indentation faithfully means the depth that it writes.
  const isMeant = has !== '' && ((quote && indentOf(quote) === wanted) || first.trim() === oldFirst.trim());
  if (has === wanted || (isMeant && lines === given)) return lines;

  const later = rest.filter((line) => line.trim());
  const opensBlock = /[:{([]\s*$/.test(first);
  const isRestInPlace =
    later.every((line) => line.startsWith(wanted)) && !(opensBlock && indentOf(later[0] ?? '') === wanted);
  if (has === '' && isRestInPlace) return [wanted + first, ...rest];
  return lines.map((line) => {
    const depth = Math.max(0, indentOf(line).length - has.length + wanted.length);
    return line.trim() ? (wanted[0] ?? has.charAt(0)).repeat(depth) + line.trimStart() : '';
  });
}

function withTabs(lines: string[]): string[] {
  const widths = lines.map((line) => /^ +(?=[^\s*])/.exec(line)?.[0].length ?? 0).filter(Boolean);
  if (widths.length === 0) return lines;
  const unit = ' '.repeat(widths.every((width) => width % 4 === 0) ? 4 : 2);
  return lines.map((line) => line.replace(/^ +/, (spaces) => spaces.replaceAll(unit, '\t')));
}

function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? '';
}

function alike(a: string, b: string): number {
  return similarity(tokensOf(a), tokensOf(b));
}

/** Opening brackets less closing ones. A replacement that changes this leaves the file broken. */
function balance(code: string): number {
  return code.split(/[([{]/).length - code.split(/[)\]}]/).length;
}
