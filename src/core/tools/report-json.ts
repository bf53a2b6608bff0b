import * as z from 'zod';
import { messageOf, UserError } from '../system/errors.ts';
import { withRegExpLimit } from '../system/patterns.ts';
import { defineTool, type Tool } from './tool.ts';

/** Hands in a value that fits a JSON schema. A tool's input must be a plain object, so any other goes in `value`. */
export function reportJson(schema: Record<string, unknown>): Tool {
  const { $schema: _dialect, $defs, definitions, ...shape } = schema;
  const isPlainObject = shape.type === 'object' && !shape.anyOf && !shape.oneOf && !shape.allOf;
  const root = isPlainObject ? shape : { properties: { value: shape }, required: ['value'] };
  const value = validator(schema);
  return defineTool<unknown>({
    name: 'ReportResult',
    description: 'Hands in your result and ends your work.',
    input: isPlainObject ? value : z.object({ value }),
    jsonSchema: { ...root, $defs, definitions, type: 'object' },
    isImplicit: true,
    access: () => ({ kind: 'none' }),
    async run(input) {
      const output = isPlainObject ? input : (input as { value: unknown }).value;
      return { content: 'Result recorded.', product: { result: JSON.stringify(output, null, 2), output } };
    },
  });
}

function validator(schema: Record<string, unknown>): z.ZodType {
  try {
    const type = z.fromJSONSchema(schema);
    return JSON.stringify(schema).includes('"pattern') ? timeLimited(type) : type;
  } catch (error) {
    throw new UserError(`The JSON schema of the result cannot be used: ${messageOf(error)}`);
  }
}

function timeLimited(type: z.ZodType): z.ZodType {
  const isQuick = z.unknown().superRefine((value, issues) => {
    try {
      withRegExpLimit('A `pattern` in the schema', () => type.safeParse(value));
    } catch (error) {
      issues.addIssue(messageOf(error));
    }
  });
  return isQuick.pipe(type);
}
