export interface DiffBlock {
  readonly kind: 'added' | 'removed' | 'context' | 'hunk';
  readonly lines: string[];
}

const KINDS: Record<string, DiffBlock['kind']> = { '+': 'added', '-': 'removed', '@': 'hunk' };

/** A unified diff without its file header, with neighbouring lines of one kind together. */
export function diffBlocks(patch: string): DiffBlock[] {
  const blocks: DiffBlock[] = [];
  const body = patch.slice(Math.max(0, patch.search(/^@@/m))).replace(/\r?\n$/, '');
  for (const line of body.split(/\r?\n/)) {
    const kind = KINDS[line.charAt(0)] ?? 'context';
    const last = blocks.at(-1);
    if (last?.kind === kind) last.lines.push(line);
    else blocks.push({ kind, lines: [line] });
  }
  return blocks;
}

export function countLines(blocks: readonly DiffBlock[], kind: DiffBlock['kind']): number {
  return blocks.reduce((count, block) => count + (block.kind === kind ? block.lines.length : 0), 0);
}

/** Spells out the characters that could make a command or a diff read as something that it is not. */
export function unmasked(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `‹U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}›`,
  );
}
