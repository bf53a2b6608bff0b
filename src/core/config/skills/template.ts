// The text of a command or skill as a template: its `!` lines, arguments and variables.

import { fillVariables, type Variables } from '../plugins.ts';

/** Plain text, or a command whose output takes its place. */
export type Part = { readonly text: string } | { readonly command: string };

export interface Filling {
  /** All that was typed after the name. */
  readonly args: string;
  readonly argumentNames: readonly string[];
  readonly variables: Variables;
}

const SHELL = /```![ \t]*\n([\s\S]*?)\n?[ \t]*```|(?<=^|\s)!`([^`]+)`/g;

function partsOf(body: string): Part[] {
  const parts: Part[] = [];
  let from = 0;
  for (const { 0: whole, 1: block, 2: line = '', index } of body.matchAll(SHELL)) {
    parts.push({ text: body.slice(from, index) }, { command: (block ?? line).trim() });
    from = index + whole.length;
  }
  return [...parts, { text: body.slice(from) }];
}

export function shellCommandsIn(body: string): string[] {
  return partsOf(body).flatMap((part) => ('command' in part ? part.command : []));
}

/** The commands are found before anything is filled in, so that no argument can add one. */
export function fillTemplate(body: string, filling: Filling): Part[] {
  const { fill, isUsed } = filler(filling);
  const parts = partsOf(body).map((part) =>
    'text' in part ? { text: fill(part.text) } : { command: fill(part.command) },
  );
  return filling.args && !isUsed() ? [...parts, { text: `\n\nARGUMENTS: ${filling.args}` }] : parts;
}

function filler({ args, argumentNames, variables }: Filling): {
  fill: (text: string) => string;
  isUsed: () => boolean;
} {
  const words = splitArguments(args);
  const named = argumentNames.filter((name) => /^[a-z_][\w-]*$/i.test(name)).sort((a, b) => b.length - a.length);
  const slots = new RegExp(
    String.raw`\$\{[\w.-]+\}|(\\{0,2})\$(?:ARGUMENTS(?:\[(\d+)\])?|(\d+)(?!\w)|(${named.join('|') || '(?!)'})(?![\w[]))`,
    'g',
  );
  let isUsed = false;
  const replace = (slot: string, slashes?: string, index?: string, digits?: string, name?: string): string => {
    if (slashes === undefined) return fillVariables(slot, variables);
    if (slashes.length === 1) return slot.slice(1);
    const position = index ?? digits;
    const byName = name === undefined ? args : (words[argumentNames.indexOf(name)] ?? '');
    const value = position === undefined ? byName : words[Number(position)];
    // A position with no argument may be a price, or a shell script's own `$1`.
    if (value === undefined) return slot;
    isUsed = true;
    return slashes + value;
  };
  return { fill: (text) => text.replace(slots, replace), isUsed: () => isUsed };
}

/** Splits on white space outside quotes. A quote inside a word, as in "it's", is part of the word. */
export function splitArguments(args: string): string[] {
  return Array.from(
    args.matchAll(/([^\s"'“=]+=)?(?:"((?:\\.|[^"\\])*)"|'([^']*)'|“([^”]*)”)(?=\s|$)|\S+/g),
    ([word, key = '', double, single, curly]) => {
      const quoted = double?.replace(/\\(["\\])/g, '$1') ?? single ?? curly;
      return quoted === undefined ? word : key + quoted;
    },
  );
}
