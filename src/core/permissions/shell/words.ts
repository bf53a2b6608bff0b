// A shell word, reduced to what can be known of its value before it runs.
import type { Word as Syntax, WordPart } from 'unbash';

export type Piece =
  | { readonly kind: 'text' | 'glob'; readonly text: string }
  | { readonly kind: 'variable'; readonly name: string; readonly quoted: boolean }
  | { readonly kind: 'unknown' };

export interface Word {
  /** As it was typed. */
  readonly source: string;
  readonly pieces: readonly Piece[];
}

const UNKNOWN: Piece = { kind: 'unknown' };
const SIMPLE_BRACES = /^\{[\w./-]*(,[\w./-]*)+\}$/;
const MAX_ALTERNATIVES = 256;

export function plainWord(text: string): Word {
  return { source: text, pieces: [{ kind: 'text', text }] };
}

export function unknownWord(source: string): Word {
  return { source, pieces: [UNKNOWN] };
}

/** The value of a word that has no expansion in it. */
export function literalOf(word: Word | undefined): string | undefined {
  const texts = word?.pieces.map((piece) => (piece.kind === 'text' ? piece.text : undefined));
  return texts?.includes(undefined) ? undefined : texts?.join('');
}

/** One word, or several after brace expansion. */
export function wordsOf(syntax: Syntax): Word[] {
  const { text, value, pos, end } = syntax;
  const parts = syntax.parts ?? [{ type: 'Literal', text, value, pos, end }];
  let alternatives: Piece[][] = [[]];
  for (const part of parts) {
    if (part.type === 'BraceExpansion' && SIMPLE_BRACES.test(part.text)) {
      const texts = part.text.slice(1, -1).split(',');
      if (alternatives.length * texts.length > MAX_ALTERNATIVES) return [unknownWord(syntax.text)];
      alternatives = alternatives.flatMap((pieces) =>
        texts.map((text): Piece[] => [...pieces, { kind: 'text', text }]),
      );
    } else for (const pieces of alternatives) pieces.push(...piecesOf(part, false));
  }
  const words = alternatives.map((pieces) => ({ source: syntax.text, pieces: withHome(syntax.text, pieces) }));
  if (words.length === 1) return words;
  // The shell drops an empty alternative, and expands a tilde that one uncovers.
  const isOdd = (word: Word): boolean => /^(~|$)/.test(literalOf(word) ?? 'x');
  if (words.some(isOdd)) return [unknownWord(syntax.text)];
  return words.map((word) => ({ ...word, source: /^[\w./-]+$/.exec(literalOf(word) ?? '')?.[0] ?? word.source }));
}

function withHome(source: string, pieces: readonly Piece[]): readonly Piece[] {
  const [first, ...rest] = pieces;
  if (!source.startsWith('~')) return pieces;
  if (first?.kind !== 'text' || !/^~(\/|$)/.test(source)) return [UNKNOWN];
  return [{ kind: 'variable', name: 'HOME', quoted: true }, { kind: 'text', text: first.text.slice(1) }, ...rest];
}

function piecesOf(part: WordPart, quoted: boolean): Piece[] {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      // The shell cuts a string at a NUL.
      return [part.value.includes('\0') ? UNKNOWN : { kind: 'text', text: part.value }];
    case 'DoubleQuoted':
      return part.parts.flatMap((child) => piecesOf(child, true));
    case 'Glob':
      return [/^(\*+|\?|\[[!^]?[\w.-]+\])$/.test(part.text) ? { kind: 'glob', text: part.text } : UNKNOWN];
    case 'SimpleExpansion':
    case 'ParameterExpansion': {
      const name = /^\$\{?(\w+)\}?$/.exec(part.text)?.[1];
      return [name === undefined ? UNKNOWN : { kind: 'variable', name, quoted }];
    }
    case 'ProcessSubstitution':
      // It stands for a pipe, and the commands at its other end are judged by themselves.
      return [{ kind: 'text', text: '/dev/stdin' }];
    default:
      return [UNKNOWN];
  }
}
