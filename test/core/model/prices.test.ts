import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { resolveModel } from '../../../src/core/model/models.ts';
import { spendOf } from '../../../src/core/model/pricing.ts';
import { chargeOf, NO_SPEND } from '../../../src/protocol/usage.ts';
import { makeProject } from '../../support/project.ts';

const { workspace } = makeProject(
  {},
  { home: { '.deputy/models.json': { 'gpt-4o': { price: { input: 1, output: 1, cacheRead: 0 } } } } },
);
const model = (name, aliases = {}) => resolveModel(workspace, name, { aliases });
const spend = (name, inputTokens = 100_000) =>
  spendOf(model(name), { ...NO_SPEND.usage, inputTokens, outputTokens: 100_000 }, undefined);

test('every model that the SDK lists has a price', () => {
  const types = readFileSync('node_modules/@anthropic-ai/sdk/resources/messages/messages.d.ts', 'utf8');
  const ids = /^export type Model = .*/m.exec(types)![0].match(/claude-[\w-]+/g)!;
  expect(ids.length).toBeGreaterThan(15);
  expect(ids.filter((id) => !model(id).price)).toEqual([]);
});

test.each([
  ['claude-fable-5', 'claude-fable-5', 6],
  ['sonnet[1m]', 'claude-sonnet-5-6', 1.2],
  ['claude-opus-4-6[1M]', 'claude-opus-4-6', 3],
  ['opusplan', 'claude-sonnet-5-6', 1.2],
  ['fast', 'claude-haiku-5-5', 0.06],
  ['anthropic/claude-sonnet-4.6', 'anthropic/claude-sonnet-4.6', 1.8],
  ['anthropic/claude-opus-4.1', 'anthropic/claude-opus-4.1', 9],
  ['global.anthropic.claude-opus-4-6-v1', 'global.anthropic.claude-opus-4-6-v1', 3],
  ['us.anthropic.claude-haiku-4-5-20251001-v1:0', 'us.anthropic.claude-haiku-4-5-20251001-v1:0', 0.66],
  ['claude-haiku-4-5@20251001', 'claude-haiku-4-5@20251001', 0.6],
  ['openai/gpt-5.5-2026-04-23', 'openai/gpt-5.5-2026-04-23', 3.5],
  ['gpt-4o', 'gpt-4o', 0.2],
])('%s is asked for as %s, and 100K tokens each way cost %d USD', (name, id, usd) => {
  expect(model(name).id).toBe(id);
  expect(spend(name).costUsd).toBeCloseTo(usd);
});

test('a long prompt raises the prices of input and output, each by its own factor', () => {
  expect(spend('gpt-5.5', 300_000).costUsd).toBeCloseTo(0.3 * 10 + 0.1 * 45);
});

test('the 4.x models have their real limits', () => {
  expect(model('claude-opus-4-8')).toMatchObject({ contextWindow: 1_000_000, maxOutput: 128_000 });
  expect(model('claude-sonnet-4-6').efforts).toEqual(['low', 'medium', 'high', 'max']);
  expect(model('claude-haiku-4-5-20251001')).toMatchObject({ contextWindow: 200_000, thinking: false, efforts: [] });
});

test.each([
  ['claude-next-9', 6],
  ['constructor', 6],
  ['deepseek-r1', 6],
  ['gpt-9', 21],
])('%s has no cost to show, and takes %d USD from the budget', (name, usd) => {
  expect(spend(name).costUsd).toBeNull();
  expect(chargeOf(spend(name))).toBeCloseTo(usd);
});

test('an unknown cost that Deputy 0.1 journalled is charged as it was then', () => {
  expect(chargeOf({ usage: { ...NO_SPEND.usage, inputTokens: 500_000 }, costUsd: null })).toBe(1);
});

test.each([
  ['claude-opus-5-6', { opus: 'qwen' }, 'qwen'],
  ['claude-opus-5-6', { opus: 'qwen', 'claude-opus-5-6': 'glm' }, 'glm'],
  ['claude-opus-5-6', { opus: 'claude-opus-4-8' }, 'claude-opus-5-6'],
  ['claude-3-opus-20240229', { opus: 'claude-opus-4-8' }, 'claude-opus-4-8'],
  ['opus', { opus: 'claude-sonnet-4-6[1m]', sonnet: 'qwen' }, 'claude-sonnet-4-6'],
  ['sonnet', { sonnet: 'sonnet' }, 'sonnet'],
  ['fast', { haiku: 'small' }, 'small'],
  ['fast', { haiku: 'small', fast: 'sonnet', sonnet: 'qwen' }, 'qwen'],
])('%s with the aliases %j is %s, which stays itself when looked up again', (name, aliases, id) => {
  expect([model(name, aliases).id, model(id, aliases).id]).toEqual([id, id]);
});

test('whatever the aliases, a journalled id stands for itself', async () => {
  const symbols = ['sonnet', 'opus', 'haiku', 'fast'];
  const name = fc.constantFrom(...symbols, 'qwen', 'local/qwen', 'claude-opus-4-8', 'claude-sonnet-4-5', 'sonnet[1m]');
  const property = fc.property(name, fc.dictionary(fc.constantFrom(...symbols), name), (wanted, aliases) => {
    const { id } = model(wanted, aliases);
    expect(model(id, aliases).id).toBe(id);
  });
  await fc.assert(property, { seed: 1, numRuns: 3000 });
});
