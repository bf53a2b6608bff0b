// Each feature declares its commands, menus, views and settings beside its code, in a manifest.json in plain English.
// VS Code wants keys in their place, and a file of texts for each language.
import { globSync, readdirSync, readFileSync } from 'node:fs';
import type { Generated } from '../generate.ts';

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;
const readJson = (file: string): Record<string, unknown> => JSON.parse(readFileSync(file, 'utf8'));
const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

function merge(into: unknown, from: unknown): unknown {
  if (Array.isArray(into) && Array.isArray(from)) return [...into, ...from];
  if (!isRecord(into) || !isRecord(from)) return from;
  return { ...into, ...Object.fromEntries(Object.entries(from).map(([key, value]) => [key, merge(into[key], value)])) };
}

/** The keys of the fields that users read. */
const SHOWN_FIELD =
  /\.(title|shortTitle|label|contents|altText|(markdownD|d)escription|enumDescriptions\.\d+)$|^views\..*\.name$/;

/** An item of a list is known by its id where it has one, so that its key outlasts a change of order or wording. */
function nameOf(item: unknown, index: number): string {
  const { command, id, view, when } = isRecord(item) ? item : {};
  const name = [command, id].find((each) => typeof each === 'string');
  if (typeof view !== 'string') return name ?? String(index);
  return [view, ...(String(when as string | undefined).match(/!?[\w.]+/g) ?? [])].join('.');
}

/** The features' manifests as one, with a key for each text, and the English text of each key. */
export function keyedManifest(): { manifest: unknown; english: Record<string, string> } {
  const english: Record<string, string> = {};
  const keyed = (value: unknown, path: readonly string[]): unknown => {
    if (Array.isArray(value)) return value.map((each, index) => keyed(each, [...path, nameOf(each, index)]));
    if (isRecord(value)) {
      return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, keyed(each, [...path, key])]));
    }
    const key = path
      .slice(1)
      .join('.')
      .replace(/(?<=\.)(deputy|properties|undefined)\./g, '');
    if (typeof value !== 'string' || value === 'Deputy' || !SHOWN_FIELD.test(key)) return value;
    if (key in english) throw new Error(`Two texts of the manifests have the key ${key}.`);
    english[key] = value;
    return `%${key}%`;
  };
  const features = [...new Set(['chat', ...readdirSync('src/extension').sort()])] // The chat is the side bar's first view.
    .flatMap((feature) => globSync(`src/extension/${feature}/manifest.json`))
    .map(readJson);
  return { manifest: keyed(features.reduce<unknown>(merge, { activationEvents: [], contributes: {} }), []), english };
}

export function generate(): Generated {
  const { manifest, english } = keyedManifest();
  return { 'package.json': json(Object.assign(readJson('package.json'), manifest)), 'package.nls.json': json(english) };
}
