import { globSync, readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import { describe, expect, test } from 'vitest';
import { keyedManifest } from '../scripts/generators/manifest.ts';

const CALL = /\bl10n\.t\(\s*('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|.*)/g;
/** Placeholders, icons and link targets. */
const FIXED = /\{\w+\}|\$\([\w~-]+\)|\]\([^)]+\)/g;

const calls = globSync('src/**/*.{ts,tsx}').flatMap((file) =>
  Array.from(readFileSync(file, 'utf8').matchAll(CALL), ([, text = '']) => text),
);
const literals = calls.filter((text) => /^['"]/.test(text));
const inCode = literals.map((literal): string => runInNewContext(literal));

/** Each file of translations, with the English text for each key that it must have. */
const files = [
  ...globSync('l10n/bundle.l10n.*.json').map(
    (file) => [file, Object.fromEntries(inCode.map((text) => [text, text]))] as const,
  ),
  ...globSync('package.nls.*.json').map((file) => [file, keyedManifest().english] as const),
];

test('every text to translate is a plain literal', () => {
  expect(calls).toEqual(literals);
});

test('there is a Korean translation', () => {
  expect(files.map(([file]) => file.split('.').at(-2))).toEqual(['ko', 'ko']);
});

describe.each(files)('%s', (file, english) => {
  const texts = JSON.parse(readFileSync(file, 'utf8'));

  test('has every text', () => {
    expect(Object.keys(english).filter((key) => !texts[key])).toEqual([]);
  });

  test('has no text that is unused', () => {
    expect(Object.keys(texts).filter((key) => !(key in english))).toEqual([]);
  });

  test('keeps placeholders, icons and links', () => {
    const fixed = (text: unknown): string => (String(text).match(FIXED) ?? []).sort().join();
    expect(Object.keys(texts).filter((key) => fixed(english[key]) !== fixed(texts[key]))).toEqual([]);
  });
});
