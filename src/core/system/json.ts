import { statSync } from 'node:fs';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { ifPresent, messageOf } from './errors.ts';
import { readRegularFile } from './files.ts';
import { isRecord } from './values.ts';

export interface JsonFile {
  readonly path: string;
  readonly text: string;
  /** Empty when there is a problem. */
  readonly data: Readonly<Record<string, unknown>>;
  readonly problem?: { readonly line: number; readonly message: string };
}

/** Claude Code's own `.claude.json` grows to tens of megabytes. */
const MAX_MEGABYTES = 100;

const parsed = new Map<string, { readonly stamp: string; readonly file: JsonFile }>();

/** Reads JSON with comments. An unchanged file gives the same object again, for the price of one `stat`. */
export function readJsonFile(path: string): JsonFile | undefined {
  try {
    const stats = ifPresent(() => statSync(path, { throwIfNoEntry: false }));
    if (!stats) return undefined;
    const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
    const known = parsed.get(path);
    if (known?.stamp === stamp) return known.file;
    const file = parseJsonFile(path, new TextDecoder().decode(readRegularFile(path, MAX_MEGABYTES)));
    parsed.set(path, { stamp, file });
    return file;
  } catch (error) {
    return { path, text: '', data: {}, problem: { line: 1, message: messageOf(error) } };
  }
}

/** Strict JSON has no comments, so people write them as strings, such as "// --- private ---". */
export function isComment(value: unknown): boolean {
  return typeof value === 'string' && /^\s*(\/[/*]|#|<!--|[-=_~─━═]{2}|\*\*[* ]|[_$]?comment\b|_comment)/i.test(value);
}

export function parseJsonFile(path: string, text: string): JsonFile {
  const errors: ParseError[] = [];
  const data: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [error] = errors;
  if (!error && isRecord(data)) return { path, text, data };
  const line = text.slice(0, error?.offset ?? 0).split('\n').length;
  const words = error ? printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&') : 'an object expected';
  return { path, text, data: {}, problem: { line, message: words.toLowerCase() } };
}
