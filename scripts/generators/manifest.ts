// Each feature declares its commands, menus, views and settings beside its code, in a manifest.json in plain English.
// VS Code wants keys in their place, and a file of texts for each language.
import { createHash } from 'node:crypto';
import { globSync, readdirSync, readFileSync } from 'node:fs';
import type { Generated } from '../generate.ts';

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;
const readJson = (file: string): Record<string, unknown> => JSON.parse(readFileSync(file, 'utf8'));
const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** The paths, with their indexes left out, of the fields that users read. */
const SHOWN_FIELD =
  /\.(title|shortTitle|label|contents|altText|(markdownD|d)escription|enumDescriptions|views\.\w+\.name)$/;

function merge(into: unknown, from: unknown): unknown {
  if (Array.isArray(into) && Array.isArray(from)) return [...into, ...from];
  if (!isRecord(into) || !isRecord(from)) return from;
  return { ...into, ...Object.fromEntries(Object.entries(from).map(([key, value]) => [key, merge(into[key], value)])) };
}

function keyOf(text: string): string {
  const words = text.toLowerCase().match(/[a-z]+/g) ?? [];
  return [...words.slice(0, 5), createHash('sha256').update(text).digest('hex').slice(0, 4)].join('.');
}

/** The features' manifests as one, with a key for each text, and the English text of each key. */
export function keyedManifest(): { manifest: unknown; english: Record<string, string> } {
  const english: Record<string, string> = {};
  const keyed = (value: unknown, path: string): unknown => {
    if (Array.isArray(value)) return value.map((each) => keyed(each, path));
    if (isRecord(value))
      return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, keyed(each, `${path}.${key}`)]));
    if (typeof value !== 'string' || value === 'Deputy' || !SHOWN_FIELD.test(path)) return value;
    english[keyOf(value)] = value;
    return `%${keyOf(value)}%`;
  };
  const features = [...new Set(['chat', ...readdirSync('src/extension').sort()])] // The chat is the side bar's first view.
    .flatMap((feature) => globSync(`src/extension/${feature}/manifest.json`))
    .map(readJson);
  return { manifest: keyed(features.reduce<unknown>(merge, { activationEvents: [], contributes: {} }), ''), english };
}

/** Each language's translations by their English text: the manifests', the extension's and the pages' in one file. */
export function translations(): [language: string, texts: Record<string, unknown>][] {
  return globSync('l10n/bundle.l10n.*.json').map((file) => [file.split('.').at(-2) ?? '', readJson(file)]);
}

export function generate(): Generated {
  const { manifest, english } = keyedManifest();
  const translated = translations().map(([language, texts]) => [
    `package.nls.${language}.json`,
    json(Object.fromEntries(Object.entries(english).map(([key, text]) => [key, texts[text] ?? text]))),
  ]);
  return {
    'package.json': json(Object.assign(readJson('package.json'), manifest)),
    'package.nls.json': json(english),
    ...Object.fromEntries(translated),
  };
}
