// A file as the user sees it now: the editor's unsaved text, or else what is on disk.
import { readFileSync, realpathSync, statSync } from 'node:fs';
import type { RunContext } from '../context/run-context.ts';
import { ifPresent, UserError } from '../system/errors.ts';
import { shownPath } from '../system/paths.ts';

const MAX_FILE_BYTES = 64 * 1024 * 1024;

export interface CurrentFile {
  /** With links resolved. */
  readonly path: string;
  readonly bytes: Buffer;
}

export function currentFile(context: RunContext, file: string): CurrentFile | undefined {
  const path = ifPresent(() => realpathSync.native(file));
  const unsaved = context.host.documents.unsaved(path ?? file);
  if (unsaved !== undefined) return { path: path ?? file, bytes: Buffer.from(unsaved) };
  if (path === undefined) return undefined;
  const stats = statSync(path);
  const refuse = (reason: string): UserError => new UserError(`${shownPath(context.cwd, file)} ${reason}`);
  if (stats.isDirectory()) throw refuse('is a folder. Glob lists its files.');
  if (!stats.isFile()) throw refuse('is a device, pipe or socket, not a file.');
  if (stats.size > MAX_FILE_BYTES) throw refuse('is larger than 64 MB. Grep can search it.');
  return { path, bytes: readFileSync(path) };
}

export function missing(context: RunContext, file: string): UserError {
  return new UserError(`${shownPath(context.cwd, file)} does not exist. The working folder is ${context.cwd}.`);
}
