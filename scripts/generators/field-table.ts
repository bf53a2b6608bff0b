// Fills in the table of fields in the manual.
import { readFileSync } from 'node:fs';
import { FIELDS, type Field } from '../../src/core/config/agents/fields.ts';
import type { Generated } from '../generate.ts';

const PAGE = 'docs/agents.md';

function rows({ name, expects, doc, required, children }: Field, prefix = ''): string[] {
  if (children) return children.flatMap((child) => rows(child, `${name}.`));
  return [`| \`${prefix}${name}\`${required ? ' (required)' : ''} | ${expects} | ${doc} |`];
}

export function generate(): Generated {
  const table = ['| Field | Value | Meaning |', '|---|---|---|', ...FIELDS.flatMap((field) => rows(field))].join('\n');
  const page = readFileSync(PAGE, 'utf8');
  return { [PAGE]: page.replace(/(?<=<!-- fields.*-->\n)[^]*?(?=<!-- \/fields -->)/, () => `${table}\n`) };
}
