// Fills in the tables of fields in the manual.
import { readFileSync } from 'node:fs';
import { FIELDS, type Field } from '../../src/core/config/agents/fields.ts';
import { SKILL_FIELDS } from '../../src/core/config/skills/fields.ts';
import type { Generated } from '../generate.ts';

function rows({ name, expects, doc, required, children }: Field, prefix = ''): string[] {
  if (children) return children.flatMap((child) => rows(child, `${name}.`));
  return [`| \`${prefix}${name}\`${required ? ' (required)' : ''} | ${expects} | ${doc} |`];
}

function withTable(page: string, fields: readonly Field[]): Generated {
  const table = ['| Field | Value | Meaning |', '|---|---|---|', ...fields.flatMap((field) => rows(field))].join('\n');
  const text = readFileSync(page, 'utf8');
  return { [page]: text.replace(/(?<=<!-- fields.*-->\n)[^]*?(?=<!-- \/fields -->)/, () => `${table}\n`) };
}

export function generate(): Generated {
  return { ...withTable('docs/agents.md', FIELDS), ...withTable('docs/commands.md', SKILL_FIELDS) };
}
