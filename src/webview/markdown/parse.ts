// Markdown as a tree of known elements. Pages build the DOM from it, so no model's text is ever parsed as HTML.
import MarkdownIt, { type Token } from 'markdown-it';

export interface FileLocation {
  readonly path: string;
  readonly line?: number;
}

export type MarkdownNode =
  | string
  | {
      readonly kind: 'element';
      readonly tag: string;
      readonly start?: number;
      readonly align?: string;
      readonly children: MarkdownNode[];
    }
  | { readonly kind: 'code'; readonly language: string; readonly text: string }
  | { readonly kind: 'web'; readonly href: string; readonly children: MarkdownNode[] }
  | ({ readonly kind: 'file'; readonly children: MarkdownNode[] } & FileLocation);

const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
// "main.rs" and "README.md" are files here, not hosts.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

const PATH = String.raw`(?:[A-Za-z]:)?[\p{L}\p{N}_@.~/\\-]{1,260}\.[A-Za-z]\w{0,9}`;
const LINES = String.raw`:(\d{1,7})(?:[:-]\d+)?`;
const PLACE_IN_TEXT = new RegExp(String.raw`(?<![\p{L}\p{N}_@.~/\\:-])(${PATH})${LINES}`, 'gu');
const PLACE = new RegExp(`^(${PATH})(?:${LINES})?$`, 'u');

export function parseMarkdown(text: string): MarkdownNode[] {
  return nodesOf(parser.parse(text, {}));
}

function nodesOf(tokens: readonly Token[]): MarkdownNode[] {
  const root: MarkdownNode[] = [];
  const open = [root];
  let inLink = false;
  for (const token of tokens) {
    if (token.hidden) continue;
    if (token.tag === 'a') inLink = token.nesting === 1;
    const siblings = open.at(-1) ?? root;
    if (token.nesting === -1) open.pop();
    else if (token.nesting === 0) for (const leaf of leavesOf(token, inLink)) siblings.push(leaf);
    else {
      const children: MarkdownNode[] = [];
      siblings.push(branchOf(token, children));
      open.push(children);
    }
  }
  return root;
}

function branchOf(token: Token, children: MarkdownNode[]): MarkdownNode {
  if (token.tag === 'a') return link(String(token.attrGet('href')), children);
  const start = token.attrGet('start');
  const align = /left|center|right/.exec(String(token.attrGet('style')))?.[0];
  return { kind: 'element', tag: token.tag, start: start === null ? undefined : Number(start), align, children };
}

function leavesOf(token: Token, inLink: boolean): MarkdownNode[] {
  switch (token.type) {
    case 'inline':
      return nodesOf(token.children ?? []);
    case 'fence':
    case 'code_block':
      return [
        { kind: 'code', language: /\S*/.exec(token.info.trim())?.[0] ?? '', text: token.content.replace(/\n$/, '') },
      ];
    case 'code_inline': {
      const code: MarkdownNode = { kind: 'element', tag: 'code', children: [token.content] };
      const [, path, line] = PLACE.exec(token.content) ?? [];
      // With neither a folder nor a line it is more often a property, as in `cart.total`.
      return [path && !inLink && (line || path.includes('/')) ? file(path, line, [code]) : code];
    }
    case 'image': {
      // An image is only ever a link: loading it would tell its server what the model chose to put in the address.
      const source = String(token.attrGet('src'));
      return [inLink ? token.content : link(source, [token.content || source])];
    }
    case 'softbreak':
    case 'hardbreak':
    case 'hr':
      return [{ kind: 'element', tag: token.tag, children: [] }];
    default:
      return inLink ? [token.content] : withPlaces(token.content);
  }
}

function link(href: string, children: MarkdownNode[]): MarkdownNode {
  if (/^(https?:\/\/|mailto:)/i.test(href)) return { kind: 'web', href, children };
  const [, path, line] =
    /^((?:[A-Za-z]:)?[^:#]+)(?:(?::|#L)(\d{1,7})[\dL:-]*|#.*)?$/.exec(parser.normalizeLinkText(href)) ?? [];
  return file(path, line, children);
}

/** A path on another machine is no link, since looking for the file would contact that machine. */
function file(path: string | undefined, line: string | undefined, children: MarkdownNode[]): MarkdownNode {
  if (!path || /^[/\\]{2}/.test(path)) return { kind: 'element', tag: 'span', children };
  return { kind: 'file', path, line: Number(line) || undefined, children };
}

function withPlaces(text: string): MarkdownNode[] {
  const nodes: MarkdownNode[] = [];
  let end = 0;
  for (const match of text.matchAll(PLACE_IN_TEXT)) {
    nodes.push(text.slice(end, match.index), file(match[1], match[2], [match[0]]));
    end = match.index + match[0].length;
  }
  return [...nodes, text.slice(end)];
}
