import { globSync, readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import { describe, expect, test } from 'vitest';
import { keyedManifest, translations } from '../scripts/generators/manifest.ts';

const CALL = /\bl10n\.t\(\s*('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|.*)/g;
/** Placeholders, icons and link targets. */
const FIXED = /\{\w+\}|\$\([\w~-]+\)|\]\([^)]+\)/g;

const calls = globSync('src/**/*.{ts,tsx}').flatMap((file) =>
  Array.from(readFileSync(file, 'utf8').matchAll(CALL), ([, text = '']) => text),
);
const literals = calls.filter((text) => /^['"]/.test(text));
const english = new Set<string>([
  ...literals.map((literal) => runInNewContext(literal)),
  ...Object.values(keyedManifest().english),
]);

test('every text to translate is a plain literal', () => {
  expect(calls).toEqual(literals);
});

test('there is a Korean translation', () => {
  expect(translations().map(([language]) => language)).toContain('ko');
});

describe.each(translations())('l10n/bundle.l10n.%s.json', (_language, texts) => {
  test('has every text', () => {
    expect([...english].filter((text) => !texts[text])).toEqual([]);
  });

  test('has no text that is unused', () => {
    expect(Object.keys(texts).filter((text) => !english.has(text))).toEqual([]);
  });

  test('keeps placeholders, icons and links', () => {
    const fixed = (text: unknown): string => (String(text).match(FIXED) ?? []).sort().join();
    expect(Object.keys(texts).filter((text) => fixed(text) !== fixed(texts[text]))).toEqual([]);
  });
});
