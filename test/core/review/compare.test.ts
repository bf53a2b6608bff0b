import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compare } from '../../../src/core/review/compare.ts';

const lines = fc.array(fc.constantFrom('a', 'b', 'c', ''), { maxLength: 12 });

test('a comparison holds both texts', async () => {
  const property = fc.property(lines, lines, (before, after) => {
    const without = (kind: string) => compare(before, after).flatMap((each) => (each.kind === kind ? [] : each.lines));
    expect([without('added'), without('removed')]).toEqual([before, after]);
  });
  await fc.assert(property, { seed: 1 });
});
