export interface DiffLine {
  readonly kind: 'added' | 'removed' | 'context' | 'hunk';
  readonly text: string;
}

const KINDS: Record<string, DiffLine['kind']> = { '+': 'added', '-': 'removed', '@': 'hunk' };

/** A unified diff without its file header. */
export function diffLines(patch: string): DiffLine[] {
  const body = patch.slice(Math.max(0, patch.search(/^@@/m))).replace(/\r?\n$/, '');
  return body.split(/\r?\n/).map((text) => ({ kind: KINDS[text.charAt(0)] ?? 'context', text }));
}

/** Spells out the characters that could make a command or a diff read as something that it is not. */
export function unmasked(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `‹U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}›`,
  );
}
