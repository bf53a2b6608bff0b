import * as z from 'zod';
import { workflowSchema } from '../../src/core/workflows/format.ts';
import type { Generated } from '../generate.ts';

export function generate(): Generated {
  const schema = z.toJSONSchema(workflowSchema, { io: 'input', target: 'draft-7' });
  // Most validators of JSON schemas know no Unicode classes.
  const text = JSON.stringify(
    schema,
    (key, value) => (key === 'pattern' && String(value).includes('\\p') ? undefined : value),
    2,
  );
  return { 'schemas/workflow.schema.json': `${text}\n` };
}
