import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { wholeFile } from '../../../src/core/review/excerpt.ts';
import { linesOf } from '../../../src/core/tools/findings/lines.ts';
import { listingOf, listingsIn } from '../../../src/core/tools/findings/listing.ts';
import { placeFinding } from '../../../src/core/tools/findings/place.ts';
import type { Finding } from '../../../src/protocol/findings.ts';

const JS = `function total(items) {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
    count++;
  }
  return sum;
}`;
const PYTHON = `def mean(xs):
    total = 0
    for x in xs:
        total += x
        return total
    return 0`;

const place = (text: string, finding: Partial<Finding>) =>
  placeFinding({ file: 'a', summary: 'Wrong.', severity: 'high', ...finding }, linesOf(text));

/** The text after Apply Suggestion, or undefined when none is offered. */
function applied(text: string, finding: Partial<Finding>): string | undefined {
  const { line = 0, endLine = line, suggestion } = place(text, finding) ?? {};
  return suggestion === undefined
    ? undefined
    : linesOf(text)
        .toSpliced(line - 1, endLine - line + 1, ...linesOf(suggestion))
        .join('\n');
}

describe('a finding is placed', () => {
  test.each<[string, Partial<Finding>, number, number?]>([
    ['by its quote, whatever its line says', { line: 400, code: 'sum += item.price;' }, 4],
    ['by a quote with a row number and fences', { code: '```js\n+4\t    sum += item.price;\n```' }, 4],
    ['by part of a line', { line: 1, code: 'item.price' }, 4],
    ['by several lines joined into one', { code: 'sum += item.price; count++;' }, 4, 5],
    ['by the start of a quote with a gap', { code: 'for (const item of items) { ... }' }, 3],
    ['on the nearest of equal places', { line: 6, code: 'sum' }, 7],
    ['on its range, moved to its quote', { line: 10, endLine: 13, code: 'for (const item of items) {' }, 3, 6],
    ['by its line when it has no quote', { line: 2 }, 2],
  ])('%s', (_name, finding, line, endLine) => {
    const code = linesOf(JS)
      .slice(line - 1, endLine ?? line)
      .join('\n');
    expect(place(JS, finding)).toMatchObject({ line, endLine, code });
  });

  test.each([{ line: 500 }, { line: 4, code: 'total += item.cost;' }])('nowhere for %j', (finding) => {
    expect(place(JS, finding)).toBeUndefined();
  });
});

describe('a suggestion', () => {
  const FIX = 'sum += item.price * item.quantity;';
  test.each<[string, Partial<Finding>]>([
    ['in fences', { line: 4, suggestion: `\`\`\`js\n    ${FIX}\n\`\`\`\n` }],
    ['in backticks', { line: 4, suggestion: `\`${FIX}\`` }],
    ['with no indentation', { line: 4, suggestion: FIX }],
    ['with its row number', { line: 4, suggestion: `+4\t    ${FIX}` }],
    ['as a diff', { line: 4, suggestion: `-    sum += item.price;\n+    ${FIX}` }],
    ['that goes on to the next line', { line: 4, suggestion: `    ${FIX}\n    count++;` }],
    ['with the whole loop around it', { line: 4, suggestion: `for (const item of items) {\n  ${FIX}\n  count++;\n}` }],
    ['for the quoted part of the line', { code: 'item.price', suggestion: 'item.price * item.quantity' }],
    ['for the whole line, of which part is quoted', { code: 'item.price', suggestion: FIX }],
    ['for the quoted line of a longer range', { line: 3, endLine: 6, code: 'sum += item.price;', suggestion: FIX }],
  ])('%s fits', (_name, finding) => {
    expect(applied(JS, finding)).toBe(JS.replace('sum += item.price;', FIX));
  });

  test.each([
    ['if x:\n    total += x', '        if x:\n            total += x'],
    ['if x:\n            total += x', '        if x:\n            total += x'],
    ['total += x\n        n = len(xs)', '        total += x\n        n = len(xs)'],
    ['total += x\nn = len(xs)', '        total += x\n        n = len(xs)'],
  ])('of Python %j gets the depth of its lines', (suggestion, fitted) => {
    expect(applied(PYTHON, { line: 4, suggestion })).toBe(PYTHON.replace('        total += x', fitted));
  });

  test('keeps a change of depth that is the fix, and uses tabs where the file does', () => {
    expect(applied(PYTHON, { line: 5, suggestion: '    return total' })).toBe(
      PYTHON.replace('        return', '    return'),
    );
    const tabbed = PYTHON.replaceAll('    ', '\t');
    expect(applied(tabbed, { line: 4, suggestion: 'if x:\n    total += x' })).toBe(
      tabbed.replace('\t\ttotal', '\t\tif x:\n\t\t\ttotal'),
    );
  });

  test('that wraps its line keeps the bracket below', () => {
    const wrapped = '    if (item) {\n      count++;\n    }';
    expect(applied(JS, { line: 5, suggestion: wrapped })).toBe(JS.replace('    count++;', wrapped));
  });

  test('that is empty deletes', () => {
    expect(applied(JS, { line: 5, suggestion: '' })).toBe(JS.replace('    count++;\n', ''));
  });

  test.each<[string, Partial<Finding>]>([
    ['is advice', { line: 4, suggestion: 'Multiply the price by the quantity.' }],
    ['has code and advice', { line: 4, suggestion: `Use this:\n\`\`\`js\n${FIX}\n\`\`\`` }],
    ['has a gap', { line: 4, suggestion: `${FIX}\n// ... the rest` }],
    ['copies garbled text', { line: 4, suggestion: `${FIX} // \uFFFD` }],
    ['changes nothing', { line: 4, suggestion: 'sum += item.price;' }],
    ['leaves a bracket open', { line: 4, suggestion: `if (item) {\n${FIX}` }],
    ['rewrites the next line too', { line: 4, suggestion: `${FIX}\ncount += 1;\ncount++; // all` }],
    ['reaches past the end', { line: 7, endLine: 500, suggestion: 'return 1;\n}' }],
    ['deletes a line of which only part is quoted', { code: 'item.price', suggestion: '' }],
  ])('that %s is not offered', (_name, finding) => {
    expect(place(JS, finding)).toMatchObject({ suggestion: undefined });
  });
});

test('a listing reads back as its file, whatever the file holds', async () => {
  const line = fc.oneof(fc.string(), fc.constantFrom('</file>', '<file path="b">', '-\tx', '7\ty'));
  const property = fc.property(fc.string({ minLength: 1 }), fc.array(line, { minLength: 1 }), (file, lines) => {
    const excerpt = wholeFile(file, `${lines.join('\n')}\n`);
    expect([...listingsIn(listingOf(excerpt, excerpt.rows))]).toEqual([[file, { lines, removed: [] }]]);
  });
  await fc.assert(property, { seed: 1 });
});
