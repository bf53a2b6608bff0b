import { distance } from 'fastest-levenshtein';

/** A word without its letter case and separators, so that `max_turns` equals `maxTurns`. */
export function folded(word: string): string {
  return word.toLowerCase().replace(/[-_\s]/g, '');
}

/** The candidate that a word is most likely a misspelling of. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  return nearestAmong(candidates)(word);
}

/** The same for many words, with the candidates prepared once. */
export function nearestAmong(candidates: Iterable<string>): (word: string) => string | undefined {
  const prepared = [...candidates].map((candidate) => ({ candidate, meant: folded(candidate) }));
  return (word) => closest(folded(word), prepared);
}

function closest(typed: string, candidates: readonly { candidate: string; meant: string }[]): string | undefined {
  let best: { candidate: string; slips: number } | undefined;
  for (const { candidate, meant } of candidates) {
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
