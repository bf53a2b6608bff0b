import assert from 'node:assert/strict';
import { test } from 'node:test';
import { applyCoupon, shipping, total } from '../src/cart.js';

test('a small order pays for shipping', () => {
  assert.equal(total([{ price: 1200, quantity: 1 }]), 1699);
});

test('a large order ships free', () => {
  assert.equal(shipping(8000), 0);
});

test('a coupon takes its percentage off', () => {
  assert.equal(applyCoupon(2000, 'READER'), 1500);
});
