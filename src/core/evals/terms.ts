// The keys and values that may stand at a place in a case's file, read from its schema.
import * as z from 'zod';
import { once } from '../system/values.ts';
import { type FileKind, SCHEMAS } from './format.ts';

export interface CaseTerm {
  readonly name: string;
  readonly doc: string;
  readonly isKey: boolean;
  /** A key of a mapping that is an item of a list. */
  readonly inList?: boolean;
}

type Schema = z.core.JSONSchema.BaseSchema;

const jsonSchemas = once(
  () =>
    new Map(
      Object.entries(SCHEMAS).map(([kind, schema]) => [
        kind,
        z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }),
      ]),
    ),
);

/** `graderType` narrows a grader's keys to those of its type. */
export function termsAt(kind: FileKind, path: readonly string[], graderType?: string): CaseTerm[] {
  let schemas: unknown[] = [jsonSchemas().get(kind)];
  for (const key of path) schemas = schemas.flatMap(choicesOf).flatMap(({ properties }) => properties?.[key] ?? []);
  const inList = schemas.some((schema) => (schema as Schema).type === 'array');
  const choices = schemas.flatMap(choicesOf);
  const ofType = choices.filter(
    ({ properties }) => graderType && (properties?.type as Schema | undefined)?.const === graderType,
  );
  const isUntyped = ofType.length === 0 && choices.filter(({ properties }) => properties?.type).length > 1;
  if (isUntyped) return [{ name: 'type', doc: 'The kind of check.', isKey: true, inList }];

  return (ofType.length > 0 ? ofType : choices).flatMap((schema): CaseTerm[] => {
    const values = schema.type === 'boolean' ? [true, false] : (schema.enum ?? (schema.const ? [schema.const] : []));
    return [
      ...values.map((value) => ({ name: String(value), doc: schema.description ?? '', isKey: false })),
      ...Object.entries(schema.properties ?? {}).map(([name, inner]) => ({
        name,
        doc: (inner as Schema).description ?? '',
        isKey: true,
        inList,
      })),
    ];
  });
}

/** A schema's alternatives. Those of a list are its items'. */
function choicesOf(given: unknown): Schema[] {
  const schema = given as Schema;
  const inner = schema.oneOf ?? schema.anyOf ?? (schema.items && [schema.items]);
  return inner ? inner.flatMap(choicesOf) : [schema];
}
