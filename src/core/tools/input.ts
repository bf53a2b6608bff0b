// Reads a call's input as the model meant it. Each refusal costs a request, and a small model may never get it right.

import type * as z from 'zod';
import { attempt } from '../system/errors.ts';
import { folded } from '../system/spelling.ts';

/** A value can need mending at several levels, as a list that is given as its JSON text does. */
const MAX_PASSES = 4;

/** Validates an input after mending each value that has one plain meaning, such as `"2"` for 2 or null for nothing. */
export function parseInput<Input>(schema: z.ZodType<Input>, given: unknown): z.ZodSafeParseResult<Input> {
  let parsed = schema.safeParse(given);
  const input = parsed.success ? given : structuredClone(given);
  for (let pass = 0; pass < MAX_PASSES && !parsed.success; pass++) {
    for (const issue of parsed.error.issues) mend(input, issue);
    parsed = schema.safeParse(input);
  }
  return parsed;
}

function mend(input: unknown, issue: z.core.$ZodIssue): void {
  const fieldsOf = (value: unknown): Record<PropertyKey, unknown> => Object(value);
  const holder = fieldsOf(issue.path.slice(0, -1).reduce((value, key) => fieldsOf(value)[key], input));
  const key = issue.path.at(-1);
  if (key === undefined || !Object.hasOwn(holder, key)) return;
  if (holder[key] === null) delete holder[key];
  else holder[key] = meaningOf(holder[key], issue) ?? holder[key];
}

function meaningOf(value: unknown, issue: z.core.$ZodIssue): unknown {
  const text = typeof value === 'string' ? value.trim() : undefined;
  if (issue.code === 'invalid_value') {
    return issue.values.find((allowed) => text !== undefined && folded(String(allowed)) === folded(text));
  }
  if (issue.code !== 'invalid_type') return undefined;
  const parsed =
    text === undefined
      ? undefined
      : attempt((): unknown => JSON.parse(/^(true|false)$/i.test(text) ? text.toLowerCase() : text));
  switch (issue.expected) {
    case 'string':
      return typeof value === 'number' || typeof value === 'boolean' ? String(value) : undefined;
    case 'array':
      // A text that looks like a list and is no valid one is not an item.
      if (Array.isArray(parsed)) return parsed;
      return text === '' || text?.startsWith('[') ? undefined : [value];
    default:
      return parsed;
  }
}
