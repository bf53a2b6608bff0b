// The user's named providers. Only the file in Deputy's home is read, so a project cannot add one or move a key.
import { applyEdits, modify } from 'jsonc-parser';
import * as z from 'zod';
import { APIS } from '../../protocol/choices.ts';
import { UserError } from '../system/errors.ts';
import { type JsonFile, readJsonFile } from '../system/json.ts';
import { didYouMean, nearest } from '../system/spelling.ts';
import { updateFile } from '../system/update.ts';
import { providersPath, type Workspace } from '../system/workspace.ts';

export const PROVIDER_NAME = /^[\p{L}\d][\p{L}\d_.-]{0,39}$/u;

const ADDRESS = 'must be an address such as http://localhost:11434, with no password in it';
const text = z.string('must be text').trim().min(1, 'must not be empty');

const FIELDS = {
  api: z.enum(APIS, `must be one of ${APIS.join(', ')}`),
  url: text
    .regex(/^https?:\/\/[^@/]+(\/|$)/i, ADDRESS)
    .refine((url) => URL.canParse(url), ADDRESS)
    .optional(),
  keyEnv: text.regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable, such as OPENAI_API_KEY').optional(),
  region: text.regex(/^[a-z\d-]+$/, 'must be a region, such as us-east-1').optional(),
  project: text.optional(),
  aliases: z.record(z.string(), text, 'must be a map of names to models').optional(),
};
const entrySchema = z.object(FIELDS, 'must be an object such as {"api": "openai-chat", "url": "…"}');

export type ProviderEntry = z.infer<typeof entrySchema>;

/** Throws while any of the file is unreadable, since a model of a lost provider would be sent to the default one. */
export function readProviders(workspace: Workspace): Map<string, ProviderEntry> {
  const file = readableFile(workspace);
  const fault = (where: string, message: string): UserError => new UserError(`${file?.path}: ${where} ${message}`);
  const entries = Object.entries(file?.data ?? {}).filter(([name]) => !isNote(name));
  return new Map(
    entries.map(([name, value]) => {
      if (!PROVIDER_NAME.test(name)) throw fault(`"${name}"`, 'cannot be a name. Use letters, digits and dashes.');
      const unknown = Object.keys(typeof value === 'object' ? { ...value } : {}).find(
        (key) => !(key in FIELDS) && !isNote(key),
      );
      const { data, error } = entrySchema.safeParse(value);
      if (unknown && !Array.isArray(value)) throw fault(name, `has no field "${unknown}".${adviceFor(unknown)}`);
      if (data) return [name, data];
      throw fault([name, ...(error.issues[0]?.path ?? [])].join('.'), `${error.issues[0]?.message}.`);
    }),
  );
}

/** Writes or, with no entry, removes one provider, and keeps the file's comments and layout. */
export function saveProvider(workspace: Workspace, name: string, entry?: ProviderEntry): void {
  readableFile(workspace);
  const change = (text: string | undefined): string => {
    const before = text?.trim() || '{}';
    const formattingOptions = { insertSpaces: true, tabSize: 2 };
    return `${applyEdits(before, modify(before, [name], entry, { formattingOptions }))}\n`;
  };
  updateFile(providersPath(workspace.deputyHome), change, 0o600);
}

function readableFile({ deputyHome }: Workspace): JsonFile | undefined {
  const file = readJsonFile(providersPath(deputyHome));
  if (file?.problem) throw new UserError(`${file.path}:${file.problem.line}: ${file.problem.message}. Fix the JSON.`);
  return file;
}

function isNote(key: string): boolean {
  return key.startsWith('$') || key.startsWith('//');
}

function adviceFor(field: string): string {
  if (/^(api_?)?key$|token/i.test(field)) return ' Put the key in a variable, and name that in "keyEnv".';
  return didYouMean(/url/i.test(field) ? 'url' : nearest(field, Object.keys(FIELDS))) || ' Remove it.';
}
