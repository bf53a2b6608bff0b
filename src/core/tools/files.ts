// A file as the user sees it now: the editor's unsaved text, or else what is on disk.

import { isAscii, isUtf8 } from 'node:buffer';
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Encoding } from '../context/host.ts';
import type { RunContext } from '../context/run-context.ts';
import { attempt, ifPresent, UserError } from '../system/errors.ts';
import { pinned, redirected } from '../system/files.ts';
import { isInside, resolveLinks, resolveWritten, shownPath } from '../system/paths.ts';
import type { PathBase } from './tool.ts';

const MAX_FILE_BYTES = 64 * 1024 * 1024;
const BOM = '\uFEFF';

/** The absolute path that a model means. `~` is the home folder. */
export function locate({ cwd, workspace }: PathBase, given = '.'): string {
  return asStored(resolveWritten(workspace.home, cwd, given));
}

/** A Mac may have stored a name with its letters decomposed. It looks the same, and models type it composed. */
function asStored(path: string): string {
  // Looking up a network path on Windows would send the user's credentials to that host.
  if (!/[^ -~]/.test(path) || path.startsWith('\\\\') || path.length > 4096 || existsSync(path)) return path;
  const [folder, name] = [asStored(dirname(path)), basename(path)];
  const names = attempt(() => readdirSync(folder)) ?? [];
  const stored = names.includes(name) ? name : names.find((each) => each.normalize() === name.normalize());
  return join(folder, stored ?? name);
}

export interface CurrentFile {
  /** With links resolved. */
  readonly path: string;
  readonly bytes: Buffer;
  readonly isUnsaved?: boolean;
}

export function currentFile(context: RunContext, file: string, approved?: string): CurrentFile | undefined {
  const path = ifPresent(() => realpathSync.native(file));
  if (approved && path && path !== approved) throw redirected(file);
  const unsaved = context.host.documents.unsaved(path ?? file);
  if (unsaved !== undefined) return { path: path ?? file, bytes: Buffer.from(unsaved), isUnsaved: true };
  if (path === undefined) return undefined;
  const stats = statSync(path);
  const refuse = (reason: string): UserError => new UserError(`${shownPath(context.cwd, file)} ${reason}`);
  if (stats.isDirectory()) throw refuse('is a folder. Glob lists its files.');
  if (!stats.isFile()) throw refuse('is a device, pipe or socket, not a file.');
  if (stats.size > MAX_FILE_BYTES) throw refuse('is larger than 64 MB. Grep can search it.');
  return { path, bytes: approved ? pinned(path, (same) => readFileSync(same)) : readFileSync(path) };
}

export interface FileText {
  /** With no byte order mark. */
  readonly text: string;
  /** How to write it back unharmed. Absent when the text is garbled, or the file is binary. */
  readonly encoding?: Encoding;
}

/** UTF-8, or else the encoding that the editor has for the file. Plain ASCII fits both, so the editor decides. */
export async function textOfFile({ host }: RunContext, { path, bytes, isUnsaved }: CurrentFile): Promise<FileText> {
  const isPlain = isUtf8(bytes) && !bytes.includes(0);
  const other = isUnsaved || (isPlain && !isAscii(bytes)) ? undefined : await host.documents.encoding?.(path, isPlain);
  const decoded = await other?.decode(bytes).catch(() => undefined);
  if (other && decoded !== undefined && bytes.equals(await other.encode(decoded)))
    return { text: decoded, encoding: other };
  const text = new TextDecoder().decode(bytes);
  return { text, encoding: isPlain ? utf8(bytes.toString('utf8', 0, 3) === BOM ? BOM : '') : undefined };
}

export function utf8(bom = ''): Encoding {
  return {
    name: 'UTF-8',
    decode: async (bytes) => new TextDecoder().decode(bytes),
    encode: async (text) => Buffer.from(bom + text),
  };
}

/** The files in or below a path that have unsaved edits. */
export function unsavedBelow({ host }: RunContext, target: string): string[] {
  const real = resolveLinks(target);
  const paths = host.documents.unsavedPaths?.() ?? [];
  return paths.filter((path) => isInside(real, path)).map((path) => join(target, relative(real, path)));
}

export function missing(context: RunContext, file: string): UserError {
  return new UserError(`${shownPath(context.cwd, file)} does not exist. The working folder is ${context.cwd}.`);
}
