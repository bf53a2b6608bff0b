// The JSON schema of a plugin's manifest. It gives completion and hover; the language server reports the mistakes.
import { MANIFEST_FIELDS } from '../../src/core/config/plugin-fields.ts';
import type { Generated } from '../generate.ts';

export function generate(): Generated {
  const properties = Object.fromEntries(
    MANIFEST_FIELDS.map(({ name, doc, expects }) => [name, { markdownDescription: `${doc}\n\nTakes ${expects}.` }]),
  );
  const schema = { $schema: 'http://json-schema.org/draft-07/schema#', type: 'object', properties };
  return { 'schemas/plugin.schema.json': `${JSON.stringify(schema, null, 2)}\n` };
}
