// Each feature declares its commands, menus, views and settings beside its code, in a manifest.json.
import { globSync, readFileSync } from 'node:fs';
import type { Generated } from '../generate.ts';

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;
const readJson = (file: string): Record<string, unknown> => JSON.parse(readFileSync(file, 'utf8'));

function merge(into: unknown, from: unknown): unknown {
  if (Array.isArray(into) && Array.isArray(from)) return [...into, ...from];
  if (!isRecord(into) || !isRecord(from)) return from;
  return { ...into, ...Object.fromEntries(Object.entries(from).map(([key, value]) => [key, merge(into[key], value)])) };
}

export function generate(): Generated {
  const features = globSync('src/extension/*/manifest.json').sort().map(readJson);
  const merged = features.reduce<unknown>(merge, { activationEvents: [], contributes: {} });
  return { 'package.json': `${JSON.stringify(Object.assign(readJson('package.json'), merged), null, 2)}\n` };
}
