// A server's input schema in a form that the model's API takes. One schema that it refuses fails every request.
import type { ToolSpec } from '../../../protocol/wire.ts';
import { attempt } from '../../system/errors.ts';
import { grouped, isRecord, recordOf } from '../../system/values.ts';

type Schema = Record<string, unknown>;

const MAX_NODES = 10_000;
const MAX_DEPTH = 64;
const MAX_NAME_LENGTH = 64;
const VALID_NAME = /^[\w.-]{1,64}$/;
const DEFINITION = /^#\/(\$defs|definitions)\/[^/]+$/;
const TYPES = new Set(['string', 'number', 'integer', 'boolean', 'object', 'array', 'null']);
const ONE_SCHEMA = /^(items|additionalProperties|contains|propertyNames|not|if|then|else)$/;
const SCHEMA_LIST = /^(anyOf|oneOf|allOf|prefixItems)$/;
const SCHEMA_MAP = /^(\$defs|definitions|patternProperties|dependentSchemas)$/;

export interface PlainSchema {
  readonly schema: ToolSpec['input_schema'];
  /** Gives a call's input the property names that the server knows. */
  readonly restore: (input: unknown) => unknown;
}

/** Throws when the schema is too large or too deep. */
export function plainSchema(given: unknown): PlainSchema {
  const root = recordOf(given);
  const names = new PropertyNames(JSON.stringify(root));
  let nodes = 0;

  /** `path` holds the schemas that this one is inside. */
  const clean = (schema: unknown, path: readonly unknown[]): unknown => {
    if (++nodes > MAX_NODES) throw new Error(`its schema has more than ${MAX_NODES} parts`);
    if (path.length > MAX_DEPTH) throw new Error(`its schema is more than ${MAX_DEPTH} levels deep`);
    if (!isRecord(schema) || path.includes(schema)) return typeof schema === 'boolean' ? schema : {};
    const inner = (each: unknown): unknown => clean(each, [...path, schema]);
    const { $ref, ...own } = schema;
    const kept = Object.entries(own).flatMap(([key, value]) => {
      const cleaned = cleanKeyword(key, value, inner, names);
      return cleaned === undefined ? [] : [[key, cleaned] as const];
    });
    const target = targetOf($ref, root);
    // Only definitions stay where they are, so whatever else a reference leads to is copied in.
    const referred = target && (DEFINITION.test(String($ref)) ? { $ref } : recordOf(inner(target)));
    return { ...referred, ...Object.fromEntries(kept) };
  };

  const { $defs, definitions, description, additionalProperties } = root;
  const { properties, required } = flatten(root, root, new Set());
  const choices = [...grouped(properties, ([name]) => name)].map(([name, pairs]) => {
    const unlike = [...new Map(pairs.map(([, value]) => [JSON.stringify(value), value])).values()];
    return [name, unlike.length > 1 ? { anyOf: unlike } : unlike[0]];
  });
  const flat = { description, properties: Object.fromEntries(choices), additionalProperties, $defs, definitions };
  const schema = recordOf(clean({ ...flat, required: required.length > 0 ? required : undefined }, []));
  return { schema: { type: 'object', ...schema }, restore: (input) => names.restore(input) };
}

/** Gives undefined for a keyword that is not valid in today's JSON Schema. */
function cleanKeyword(key: string, value: unknown, clean: (schema: unknown) => unknown, names: PropertyNames): unknown {
  const cleanAll = (rename: (name: string) => string): Schema =>
    Object.fromEntries(Object.entries(recordOf(value)).map(([name, each]) => [rename(name), clean(each)]));
  if (value === undefined || /^(\$schema|\$?id)$/.test(key)) return undefined;
  if (key === 'properties') return cleanAll((name) => names.validFor(name));
  if (SCHEMA_MAP.test(key)) return cleanAll((name) => name);
  if (SCHEMA_LIST.test(key)) return Array.isArray(value) && value.length > 0 ? value.map(clean) : undefined;
  // Older drafts list a tuple's members under `items`.
  if (ONE_SCHEMA.test(key)) return clean(Array.isArray(value) ? { anyOf: value } : value);
  if (key === 'required') return Array.isArray(value) ? namesIn(value).map((name) => names.validFor(name)) : undefined;
  if (key === 'type') return [value].flat().every((type) => TYPES.has(type as string)) ? value : undefined;
  if (key === 'enum' || key === 'examples') return Array.isArray(value) ? value : undefined;
  if (/^(description|title|pattern|format)$/.test(key)) return typeof value === 'string' ? value : undefined;
  if (/^(min|max|exclusiveM|multipleOf)/.test(key)) return typeof value === 'number' ? value : undefined;
  return value;
}

/** The API refuses alternatives at a schema's root, so their properties are offered side by side. */
function flatten(
  schema: unknown,
  root: Schema,
  seen: Set<unknown>,
): { properties: [string, unknown][]; required: string[] } {
  if (!isRecord(schema) || seen.has(schema)) return { properties: [], required: [] };
  seen.add(schema);
  const flattenAll = (parts: unknown[]): ReturnType<typeof flatten>[] =>
    parts.flat().map((part) => flatten(part, root, seen));
  const all = flattenAll([targetOf(schema.$ref, root), schema.allOf]);
  const either = flattenAll([schema.anyOf, schema.oneOf]);
  return {
    properties: [
      ...Object.entries(recordOf(schema.properties)),
      ...[...all, ...either].flatMap((part) => part.properties),
    ],
    required: namesIn([schema.required, ...all.map((part) => part.required)].flat()),
  };
}

function targetOf(reference: unknown, root: Schema): Schema | undefined {
  if (typeof reference !== 'string' || !/^#(\/|$)/.test(reference)) return undefined;
  const steps = (attempt(() => decodeURIComponent(reference)) ?? reference).split('/').slice(1);
  const target = steps.reduce<unknown>(
    (holder, step) => (Object(holder) as Schema)[step.replaceAll('~1', '/').replaceAll('~0', '~')],
    root,
  );
  return isRecord(target) ? target : undefined;
}

function namesIn(list: readonly unknown[]): string[] {
  return [...new Set(list.filter((name) => typeof name === 'string'))];
}

/** Stand-ins for property names that the API refuses, such as `filter[name]`. */
class PropertyNames {
  readonly #taken: Set<string>;
  readonly #validByName = new Map<string, string>();
  readonly #nameByValid = new Map<string, string>();

  constructor(schemaText: string) {
    this.#taken = new Set(schemaText.split('"'));
  }

  validFor(name: string): string {
    const known = VALID_NAME.test(name) ? name : this.#validByName.get(name);
    if (known !== undefined) return known;
    const stem = (name.match(/[\w.-]+/g)?.join('_') ?? 'property').slice(0, MAX_NAME_LENGTH - 6);
    const valid = this.#taken.has(stem) ? this.#numbered(stem) : stem;
    this.#taken.add(valid);
    this.#validByName.set(name, valid);
    this.#nameByValid.set(valid, name);
    return valid;
  }

  restore(input: unknown): unknown {
    if (Array.isArray(input)) return input.map((item) => this.restore(item));
    if (!isRecord(input)) return input;
    return Object.fromEntries(
      Object.entries(input).map(([key, value]) => [this.#nameByValid.get(key) ?? key, this.restore(value)]),
    );
  }

  #numbered(stem: string): string {
    let number = this.#validByName.size + 1;
    while (this.#taken.has(`${stem}_${number}`)) number++;
    return `${stem}_${number}`;
  }
}
