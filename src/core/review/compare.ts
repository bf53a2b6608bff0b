import { diffArrays } from 'diff';

export interface Stretch {
  readonly kind: 'same' | 'added' | 'removed';
  readonly lines: readonly string[];
}

/** A diff takes quadratic time. Beyond this many differences, all between the first and the last counts as new. */
const MAX_DIFFERENCES = 2000;

export function compare(before: readonly string[], after: readonly string[]): Stretch[] {
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  while (head < shortest && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const removed = before.slice(head, before.length - tail);
  const added = after.slice(head, after.length - tail);
  const changes =
    removed.length > 0 && added.length > 0 && diffArrays(removed, added, { maxEditLength: MAX_DIFFERENCES });
  const middle: Stretch[] = changes
    ? changes.map((change) => ({
        kind: change.added ? 'added' : change.removed ? 'removed' : 'same',
        lines: change.value,
      }))
    : [
        { kind: 'removed', lines: removed },
        { kind: 'added', lines: added },
      ];
  const all: Stretch[] = [
    { kind: 'same', lines: before.slice(0, head) },
    ...middle,
    { kind: 'same', lines: before.slice(before.length - tail) },
  ];
  return all.filter(({ lines }) => lines.length > 0);
}
