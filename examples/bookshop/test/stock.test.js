import assert from 'node:assert/strict';
import { test } from 'node:test';
import { reserve } from '../src/stock.js';

test('reserving lowers the stock', async () => {
  const store = new Map([['0-14-044913-2', 3]]);
  await reserve(store, '0-14-044913-2', 2);
  assert.equal(store.get('0-14-044913-2'), 1);
});

test('more copies than there are cannot be reserved', async () => {
  await assert.rejects(reserve(new Map([['0-14-044913-2', 1]]), '0-14-044913-2', 2), /Only 1 left/);
});
