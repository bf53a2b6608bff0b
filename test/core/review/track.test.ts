import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { lineTracker } from '../../../src/core/review/track.ts';

const CART = `function total(items) {
  let sum = 0;
  for (const item of items) {
    if (!item) {
      return null;
    }
    sum += item.price;
  }
  return sum;
}

function first(items) {
  if (!items.length) {
    return null;
  }
  return items[1];
}`;
const [TOTAL, FIRST] = CART.split('\n\n');
const follow = (after: string, start: number, end = start) =>
  lineTracker(CART.split('\n'), after.split('\n'))({ start, end });

test.each([
  ['lines are added above', `// a\n// b\n${CART}`, 7, 9, 'same'],
  ['spaces become tabs', CART.replaceAll('  ', '\t'), 5, 5, 'reformatted'],
  ['a variable is renamed', CART.replaceAll('sum', 'amountDue'), 7, 7, 'edited'],
  ['its function moves down', `${FIRST}\n\n${TOTAL}`, 5, 12, 'same'],
  ['its function moves up', `${FIRST}\n\n${TOTAL}`, 14, 3, 'same'],
  ['it moves and is renamed', `${FIRST}\n\n${TOTAL?.replace('total', 'subtotal')}`, 1, 8, 'edited'],
  ['a formatter breaks it up', CART.replace('sum += item', 'sum +=\n      item'), 7, 7, 'reformatted'],
  ['it is deleted', CART.replace('    sum += item.price;\n', ''), 7, 7, 'gone'],
  ['its function is deleted, and another has the same line', TOTAL ?? '', 14, 10, 'gone'],
])('follows a line when %s', (_name, after, line, start, state) => {
  expect(follow(after, line)).toMatchObject({ start, state });
});

test('a range grows with a line put into it', () => {
  expect(follow(CART.replace('    sum +=', '    log(item);\n    sum +='), 3, 8)).toEqual({
    start: 3,
    end: 9,
    state: 'edited',
  });
});

test('a place is inside the file, and the same only if it reads as before', async () => {
  const lines = fc.array(fc.constantFrom('a', 'b', 'c', ' a', '}', ''), { maxLength: 12 });
  const property = fc.property(
    lines,
    lines,
    fc.integer({ min: 1, max: 14 }),
    fc.nat(3),
    (before, after, start, more) => {
      const place = lineTracker(before, after)({ start, end: start + more });
      expect(1 <= place.start && place.start <= place.end && place.end <= Math.max(1, after.length)).toBe(true);
      if (place.state === 'same')
        expect(after.slice(place.start - 1, place.end)).toEqual(before.slice(start - 1, start + more));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

/** A line that remembers which it was at the review. */
interface Line {
  text: string;
  was?: number;
}

/** Functions that differ in a few lines, and share the others word for word. */
function program(count: number): Line[][] {
  let was = 0;
  return Array.from({ length: count }, (_, n) =>
    [
      `function step${n}(order) {`,
      '  let total = 0;',
      `  const rows = load${n}(order.id, LIMIT_${n});`,
      '  if (!rows) {',
      '    return null;',
      '  }',
      '  total += rows.length;',
      `  audit.record${n}(order, 'step ${n}');`,
      '  return total;',
      '}',
      '',
    ].map((text) => ({ text, was: ++was })),
  );
}

type Edit = (functions: Line[][], a: number, b: number) => void;
const rewrite = (lines: Line[] | undefined, from: RegExp, to: string) => {
  for (const line of lines ?? []) line.text = line.text.replace(from, to);
};
const EDITS: Record<string, Edit> = {
  tabs: (all) => rewrite(all.flat(), / {2}/g, '\t'),
  indent: (all, a) => rewrite(all[a % all.length], /^(?=.)/, '    '),
  rename: (all, a, b) => rewrite(all[a % all.length], /\btotal\b/g, `amount${b}`),
  renameEverywhere: (all) => rewrite(all.flat(), /\border\b/g, 'purchase'),
  move: (all, a, b) => all.splice(b % all.length, 0, ...all.splice(a % all.length, 1)),
  insert: (all, a, b) => all[a % all.length]?.splice(1 + (b % 7), 0, { text: `  // note ${a} on ${b}` }),
  deleteLine: (all, a, b) => {
    const lines = all[a % all.length] ?? [];
    const index = lines.findIndex(({ text }) => text.includes(['return null', '+= rows', 'audit'][b % 3] ?? ''));
    if (index >= 0) lines.splice(index, 1);
  },
  deleteFunction: (all, a) => all.length > 1 && all.splice(a % all.length, 1),
};

test('after random edits, each line is found where it went, or is said to be gone', async () => {
  const edit = fc.tuple(fc.constantFrom(...Object.keys(EDITS)), fc.nat(50), fc.nat(50));
  const property = fc.property(fc.integer({ min: 2, max: 5 }), fc.array(edit, { maxLength: 6 }), (count, edits) => {
    const functions = program(count);
    const before = functions.flat().map(({ text }) => text);
    for (const [name, a, b] of edits) EDITS[name]?.(functions, a, b);
    const after = functions.flat();
    const track = lineTracker(
      before,
      after.map(({ text }) => text),
    );
    const lines = [...before.keys()].filter((index) => /\w/.test(before[index] ?? '')).map((index) => index + 1);
    const found = lines
      .map((line) => track({ start: line, end: line }))
      .map(({ start, state }) => (state === 'gone' ? 0 : start));
    expect(found).toEqual(lines.map((line) => after.findIndex(({ was }) => was === line) + 1));
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('follows a line through a large file of which every line has changed its indentation', () => {
  const before = Array.from({ length: 30_000 }, (_, index) => `  value = ${index % 7};`);
  const after = ['// new', ...before.map((line) => line.trim())];
  expect(lineTracker(before, after)({ start: 20_000, end: 20_000 })).toMatchObject({
    start: 20_001,
    state: 'reformatted',
  });
});
