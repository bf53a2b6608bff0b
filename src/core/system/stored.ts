// Small JSON files that Deputy keeps. Each states its format's version.
import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { ifPresent, UserError } from './errors.ts';
import { writeAtomically } from './files.ts';
import { updateFile } from './update.ts';

export interface StoredFormat<Value> {
  readonly version: number;
  readonly schema: z.ZodType<Value>;
}

/** `advice` is the next step if the file is damaged. */
export function readStored<Value>(
  path: string,
  { version, schema }: StoredFormat<Value>,
  advice = 'Delete it to go on without it.',
): Value | undefined {
  const text = ifPresent(() => readFileSync(path, 'utf8'));
  if (text === undefined) return undefined;
  try {
    const data: unknown = JSON.parse(text);
    if (z.object({ version: z.int() }).parse(data).version <= version) return schema.parse(data);
  } catch {
    throw new UserError(`${path} is damaged. ${advice}`);
  }
  throw new UserError(`A newer Deputy wrote ${path}. Update Deputy to read it.`);
}

export function writeStored(path: string, { version }: StoredFormat<unknown>, value: object): void {
  writeAtomically(path, JSON.stringify({ version, ...value }), 0o600);
}

/** Changes the value as it is stored now, so that what another window wrote meanwhile is kept. No value removes it. */
export function updateStored<Value extends object>(
  path: string,
  format: StoredFormat<Value>,
  change: (value: Value | undefined) => Value | undefined,
): void {
  const changed = (): string | undefined => {
    const value = change(readStored(path, format));
    return value && JSON.stringify({ version: format.version, ...value });
  };
  updateFile(path, changed, 0o600);
}
