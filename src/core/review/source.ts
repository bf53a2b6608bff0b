// Reading what is to be reviewed. Whatever is left out gets a reason that names the next step.
import { readFileSync, statSync } from 'node:fs';
import type { Documents, Host } from '../context/host.ts';
import { codeOf, messageOf } from '../system/errors.ts';
import type { Workspace } from '../system/workspace.ts';
import type { Excerpt } from './excerpt.ts';

export interface Sources {
  readonly workspace: Workspace;
  readonly host: Host;
  /** Whether every reviewer may see a file. */
  visible(path: string): boolean;
}

export interface Skipped {
  readonly file: string;
  /** Continues a sentence that begins with the file's name. */
  readonly reason: string;
}

/** Files are read one at a time, so that a review that is too large is refused before all of it has been read. */
export type Gathered = Iterable<Excerpt | Skipped>;
export type Text = string | Pick<Skipped, 'reason'>;

export const MAX_FILE_BYTES = 1024 * 1024;
export const MAX_FILES = 5000;

export const HIDDEN = {
  reason: 'may hold secrets, or a rule keeps the reviewer from reading it. Copy what is safe to send to another file.',
};
export const GENERATED = { reason: 'is generated. To review it, name it by itself.' };
export const TOO_LARGE = {
  reason: 'is larger than 1 MB. Select the part that matters in the editor, and review that.',
};
const BINARY = { reason: 'is binary. Review the source that it is made from, or save it as UTF-8 if it is text.' };

const GENERATED_NAME =
  /(^|\/)(package-lock\.json|pnpm-lock\.yaml|go\.sum)$|\.(lock|min\.js|min\.css|js\.map|css\.map)$/;

export function skippedText({ file, reason }: Skipped): string {
  return `${file} ${reason}`;
}

export function isGenerated(file: string): boolean {
  return GENERATED_NAME.test(file);
}

/** A file as the user sees it, unsaved edits included. */
export function presentText(documents: Documents, path: string): Text {
  const unsaved = documents.unsaved(path);
  if (unsaved !== undefined) return decode(Buffer.from(unsaved));
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return { reason: 'is not an ordinary file. Choose a source file.' };
    return stats.size > MAX_FILE_BYTES ? TOO_LARGE : decode(readFileSync(path));
  } catch (error) {
    return { reason: `cannot be read (${codeOf(error) ?? messageOf(error)}). Check that it is there and open to you.` };
  }
}

export function decode(bytes: Uint8Array): Text {
  if (bytes.length > MAX_FILE_BYTES) return TOO_LARGE;
  return bytes.includes(0) ? BINARY : new TextDecoder().decode(bytes);
}
