import { distance } from 'fastest-levenshtein';

/** A word without its letter case and separators, so that `max_turns` equals `maxTurns`. */
export function folded(word: string): string {
  return word.toLowerCase().replace(/[-_\s]/g, '');
}

/** The candidate that a word is most likely a misspelling of. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = folded(word);
  let best: { candidate: string; slips: number } | undefined;
  for (const candidate of candidates) {
    const meant = folded(candidate);
    const allowed = meant.length < 7 ? 1 : 2;
    if (Math.abs(typed.length - meant.length) > allowed) continue;
    const edits = distance(typed, meant);
    // Two letters that changed places are one slip.
    const slips = edits === 2 && sorted(typed) === sorted(meant) ? 1 : edits;
    if (slips <= allowed && slips < (best?.slips ?? Infinity)) best = { candidate, slips };
  }
  return best?.candidate;
}

export function didYouMean(meant: string | undefined): string {
  return meant === undefined ? '' : ` Did you mean ${meant}?`;
}

function sorted(word: string): string {
  return word.split('').sort().join('');
}
