import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { ifPresent, UserError } from '../errors.ts';
import { writeAtomically } from '../tools/atomic.ts';

const VERSION = 1;

export function readStored<Value>(path: string, schema: z.ZodType<Value>): Value | undefined {
  const text = ifPresent(() => readFileSync(path, 'utf8'));
  if (text === undefined) return undefined;
  try {
    const data: unknown = JSON.parse(text);
    if (z.object({ version: z.int() }).parse(data).version <= VERSION) return schema.parse(data);
  } catch {
    throw new UserError(`${path} is damaged. Delete it to go on without it.`);
  }
  throw new UserError(`A newer Deputy wrote ${path}. Update Deputy to read it.`);
}

export function writeStored(path: string, value: object): void {
  writeAtomically(path, JSON.stringify({ version: VERSION, ...value }), 0o600);
}
