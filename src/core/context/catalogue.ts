// Every request pays for the lists of agents, skills and tools. So a long list has short descriptions, and the model
// looks up the rest with ToolSearch.

import { clip } from '../system/text.ts';

export interface Entry {
  readonly name: string;
  readonly description: string;
}

/** The characters that one list may take. Names are never left out, so a very long list takes more. */
const ROOM = 14_000;
/** Few lengths, so that a new entry seldom changes the lines of the others. */
const LENGTHS = [2000, 1000, 500, 250, 160, 100, 60, 40];

export function listOf(entries: readonly Entry[]): { lines: string[]; isShortened: boolean } {
  const texts = entries.map(({ description }) => description.replace(/\s+/g, ' ').trim());
  const sizeAt = (length: number): number =>
    entries.reduce((sum, { name }, index) => sum + name.length + 5 + Math.min(length, texts[index]?.length ?? 0), 0);
  const length = LENGTHS.find((each) => sizeAt(each) <= ROOM);
  return {
    lines: entries.map(({ name }, index) => (length ? `- ${name}: ${clip(texts[index] ?? '', length)}` : `- ${name}`)),
    isShortened: length !== LENGTHS[0],
  };
}

export function nameIn(line: string): string {
  return line.slice(2).replace(/: .*/, '');
}
