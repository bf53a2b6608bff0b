import { expect, test } from 'vitest';
import { spansOf, timeAxis } from '../../src/webview/transcript/time-axis.ts';

test('an hour between two turns takes no room', () => {
  const chat = spansOf([0, 10, 3_600_000], 3_600_010);
  const child = spansOf([2, 8], 3_600_010);
  const placeOf = timeAxis([...chat, ...child]);
  expect([...chat, ...child].flat().map(placeOf)).toEqual([0, 0.5, 0.5, 1, 0.1, 0.4]);
});
