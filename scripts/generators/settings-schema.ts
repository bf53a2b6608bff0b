// What editors need to complete and explain `namedSubagents` in a settings file.
import * as z from 'zod';
import { FIELDS, type Field } from '../../src/core/config/agents/fields.ts';
import { TOOL_NAMES } from '../../src/core/config/agents/tool-names.ts';
import type { Generated } from '../generate.ts';

const choices = (values: NonNullable<Field['values']>): object => ({
  enum: values.map(({ value }) => value),
  markdownEnumDescriptions: values.map(({ doc }) => doc),
});

const TOOL = { anyOf: [choices(TOOL_NAMES.map(({ name, doc }) => ({ value: name, doc }))), { type: 'string' }] };
const TOOL_LIST = { type: ['array', 'string'], items: TOOL };

function schemaOf({ name, doc, schema, values, children }: Field): object {
  const { $schema: _, ...plain } = z.toJSONSchema(schema, { io: 'input', target: 'draft-7' });
  const shape = (): object => {
    if (children) return { type: 'object', properties: propertiesOf(children) };
    if (name === 'disallowedTools') return TOOL_LIST;
    if (name === 'tools')
      return { ...TOOL_LIST, type: [...TOOL_LIST.type, 'object'], properties: { allow: TOOL_LIST, deny: TOOL_LIST } };
    if (!values || plain.type === 'boolean') return plain;
    return plain.enum ? choices(values) : { anyOf: [choices(values), plain] };
  };
  return { markdownDescription: doc, ...shape() };
}

function propertiesOf(fields: readonly Field[]): object {
  return Object.fromEntries(
    fields.flatMap((field) => [field.name, ...(field.aliases ?? [])].map((key) => [key, schemaOf(field)])),
  );
}

export function generate(): Generated {
  const agent = {
    type: 'object',
    required: ['description'],
    properties: {
      systemPrompt: { type: 'string', markdownDescription: 'Its prompt. The default is that of `general-purpose`.' },
      ...propertiesOf(FIELDS.filter(({ name }) => name !== 'name')),
    },
    defaultSnippets: [
      { label: 'Agent', body: { description: '$1', systemPrompt: '$2', allowedTools: ['Read', 'Grep', 'Glob'] } },
    ],
  };
  const namedSubagents = {
    type: 'object',
    markdownDescription: 'Agents by name. Deputy loads them; Claude Code does not.',
    additionalProperties: agent,
  };
  const schema = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    type: 'object',
    allowComments: true,
    allowTrailingCommas: true,
    properties: { namedSubagents },
  };
  return { 'schemas/settings.schema.json': `${JSON.stringify(schema, null, 2)}\n` };
}
