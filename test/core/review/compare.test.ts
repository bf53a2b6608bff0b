import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compare, lineTracker } from '../../../src/core/review/compare.ts';

const lines = fc.array(fc.constantFrom('a', 'b', 'c', ''), { maxLength: 12 });

test('a comparison holds both texts', async () => {
  const property = fc.property(lines, lines, (before, after) => {
    const without = (kind: string) => compare(before, after).flatMap((each) => (each.kind === kind ? [] : each.lines));
    expect([without('added'), without('removed')]).toEqual([before, after]);
  });
  await fc.assert(property, { seed: 1 });
});

test('a place is inside the file, and intact only if it reads as before', async () => {
  const property = fc.property(
    lines,
    lines,
    fc.integer({ min: 1, max: 14 }),
    fc.nat(3),
    (before, after, start, more) => {
      const place = lineTracker(before, after)({ start, end: start + more });
      expect(1 <= place.start && place.start <= place.end && place.end <= Math.max(1, after.length)).toBe(true);
      if (place.intact) expect(after.slice(place.start - 1, place.end)).toEqual(before.slice(start - 1, start + more));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each([
  ['lines are added above', 'x y a b c', { start: 4, end: 4, intact: true }],
  ['a line above is removed', 'b c', { start: 1, end: 1, intact: true }],
  ['it is edited', 'x a B c', { start: 3, end: 3, intact: false }],
  ['it is removed', 'a c', { start: 2, end: 2, intact: false }],
])('follows a line when %s', (_name, after, place) => {
  expect(lineTracker(['a', 'b', 'c'], after.split(' '))({ start: 2, end: 2 })).toEqual(place);
});
