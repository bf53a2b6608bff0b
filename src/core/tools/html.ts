// A web page as Markdown, in one pass. Converters that build a DOM take quadratic time on long lists and tables.
import { setImmediate } from 'node:timers/promises';
import { type Handler, Parser } from 'htmlparser2';
import { UserError } from '../system/errors.ts';

const MAX_DEPTH = 2000;
const MAX_INDENT = 10;
/** The thread is given back after each piece of this length. */
const PIECE = 32_768;

const HIDDEN = /^(script|style|noscript|template|iframe|svg)$/;
const PARAGRAPH =
  /^(p|h[1-6]|pre|blockquote|table|dl|hr|title|figure|section|article|header|footer|nav|main|aside|form)$/;
const LINE = /^(div|br|li|tr|dt|dd|caption|summary|option)$/;
const MARKS: Readonly<Record<string, string>> = { b: '**', strong: '**', i: '_', em: '_', code: '`' };

export async function markdownOf(html: string, base: string, signal: AbortSignal): Promise<string> {
  const writer = new MarkdownWriter(base);
  const parser = new Parser(writer);
  for (let start = 0; start < html.length; start += PIECE) {
    parser.write(html.slice(start, start + PIECE));
    await setImmediate(undefined, { signal });
  }
  parser.end();
  return writer.text();
}

class MarkdownWriter implements Partial<Handler> {
  readonly #base: string;
  readonly #parts: string[] = [];
  /** For each open element, what to do at its end. */
  readonly #closers: ((() => void) | undefined)[] = [];
  /** For each open list, its next number, or undefined for bullets. */
  readonly #lists: (number | undefined)[] = [];
  /** Line breaks, a space and opening marks wait for the next text, so that an empty element leaves nothing. */
  #breaks = 0;
  #hasSpace = false;
  #marks: string[] = [];
  #hidden = 0;
  #code = 0;
  #cells = 0;

  constructor(base: string) {
    this.#base = base;
  }

  text(): string {
    return this.#parts.join('').trim();
  }

  onopentag(name: string, attributes: Record<string, string>): void {
    if (this.#closers.length === MAX_DEPTH) throw new UserError(`The page has elements more than ${MAX_DEPTH} deep.`);
    if (this.#hidden > 0) return void this.#closers.push(undefined);
    this.#breakAt(name);
    this.#closers.push(this.#open(name, attributes));
  }

  onclosetag(name: string): void {
    this.#closers.pop()?.();
    if (this.#hidden === 0) this.#breakAt(name);
  }

  ontext(text: string): void {
    if (this.#hidden > 0) return;
    if (this.#code > 0) return this.#write(text);
    const words = text.trim().replace(/\s+/g, ' ');
    this.#hasSpace ||= /^\s/.test(text);
    if (words === '') return;
    this.#write(words);
    this.#hasSpace = /\s/.test(text.slice(-1));
  }

  #open(name: string, { href = '#', alt = '', start }: Record<string, string>): (() => void) | undefined {
    if (HIDDEN.test(name)) {
      this.#hidden++;
      return () => this.#hidden--;
    }
    if (this.#code > 0) {
      if (name === 'br') this.#write('\n');
      return undefined;
    }
    if (/^h[1-6]$/.test(name)) return this.#wrap(`${'#'.repeat(Number(name[1]))} `, '');
    switch (name) {
      case 'a': {
        const leads = !href.startsWith('#') && URL.canParse(href, this.#base);
        return leads ? this.#wrap('[', `](${new URL(href, this.#base).href})`) : undefined;
      }
      case 'img':
        this.ontext(alt);
        return undefined;
      case 'blockquote':
        return this.#wrap('> ', '');
      case 'pre':
        this.#write('```\n');
        this.#code++;
        return () => {
          this.#code--;
          this.#write(this.#parts.at(-1)?.endsWith('\n') ? '```' : '\n```');
        };
      case 'ul':
      case 'ol':
        this.#lists.push(name === 'ol' ? Number.parseInt(start ?? '', 10) || 1 : undefined);
        return () => this.#lists.pop();
      case 'li':
        return this.#wrap(this.#nextBullet(), '');
      case 'tr':
        this.#write('|');
        return undefined;
      case 'td':
      case 'th':
        this.#cells++;
        this.#hasSpace = true;
        return () => {
          this.#cells--;
          this.#hasSpace = true;
          this.#write('|');
        };
      default:
        return Object.hasOwn(MARKS, name) ? this.#wrap(MARKS[name] ?? '', MARKS[name] ?? '') : undefined;
    }
  }

  #nextBullet(): string {
    const number = this.#lists.at(-1);
    if (number !== undefined) this.#lists[this.#lists.length - 1] = number + 1;
    const indent = '   '.repeat(Math.min(Math.max(this.#lists.length - 1, 0), MAX_INDENT));
    return `${indent}${number === undefined ? '-' : `${number}.`} `;
  }

  #wrap(before: string, after: string): () => void {
    const marks = this.#marks;
    marks.push(before);
    return () => (marks === this.#marks ? marks.pop() : this.#parts.push(after));
  }

  #breakAt(name: string): void {
    const isList = name === 'ul' || name === 'ol';
    const breaks = PARAGRAPH.test(name) || (isList && this.#lists.length === 0) ? 2 : LINE.test(name) ? 1 : 0;
    if (breaks === 0 || this.#code > 0) return;
    // A row of a table stays on one line, unless the table only lays out the page.
    if (this.#cells > 0 && /^(p|div|br)$/.test(name)) this.#hasSpace = true;
    else this.#breaks = Math.max(this.#breaks, breaks);
  }

  #write(text: string): void {
    this.#parts.push(('\n'.repeat(this.#breaks) || (this.#hasSpace ? ' ' : '')) + this.#marks.join('') + text);
    this.#breaks = 0;
    this.#hasSpace = false;
    this.#marks = [];
  }
}
