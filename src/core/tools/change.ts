// The one way in which tools change a file.

import { accessSync, constants, lstatSync, realpathSync } from 'node:fs';
import type * as z from 'zod';
import type { ToolResult } from '../../protocol/events.ts';
import type { Encoding } from '../context/host.ts';
import { saveBlob } from '../journal/blobs.ts';
import { ALL_LINES, type Seen } from '../journal/seen.ts';
import { HIDDEN_KEY } from '../model/provider.ts';
import { oneAtATime } from '../system/async.ts';
import { ifPresent, UserError } from '../system/errors.ts';
import { writeAtomically, writePinned } from '../system/files.ts';
import { resolveLinks, shownPath } from '../system/paths.ts';
import { clip, sha256, unifiedDiff } from '../system/text.ts';
import { grouped } from '../system/values.ts';
import { type CurrentFile, currentFile, locate, textOfFile, utf8 } from './files.ts';
import type { Tool, ToolContext } from './tool.ts';

const MAX_BYTES = 10 * 1024 * 1024;
const MAX_STORED_PATCH = 200_000;

interface Changer<Input> {
  readonly name: string;
  readonly description: string;
  readonly input: z.ZodType<Input>;
  /** How much of the file the model must have read. None, when the input itself shows what it replaces. */
  readonly needsRead: 'none' | 'some' | 'all';
  file(input: Input): string;
  /** The new text. The old one has no BOM, and is undefined when there is no such file. */
  revise(text: string | undefined, input: Input): string;
}

interface Plan {
  readonly path: string;
  readonly name: string;
  readonly file: CurrentFile | undefined;
  readonly before: string;
  readonly after: string;
  /** `after` in the file's own encoding. */
  readonly bytes: Uint8Array;
}

export function changeTool<Input>(changer: Changer<Input>): Tool<Input> {
  async function plan(input: Input, context: ToolContext): Promise<Plan> {
    const path = locate(context, changer.file(input));
    const name = shownPath(context.cwd, path);
    const file = currentFile(context, path, context.approvedFile);
    if (!file && ifPresent(() => lstatSync(path)))
      throw new UserError(`${name} is a link to a file that does not exist.`);
    if (file && file.bytes.length > MAX_BYTES) throw new UserError(`${name} is larger than 10 MB, too large to edit.`);
    const { text: before, encoding } = file ? await textOfFile(context, file) : { text: undefined, encoding: utf8() };
    if (!encoding)
      throw new UserError(`${name} is not UTF-8 text, and a change would damage it. It was left as it is.`);
    if (file) assertRead(file, name, context.seen.get(file.path), changer.needsRead);
    const after = withKeyRestored(changer.revise(before && context.redact(before), input), before ?? '', context);
    if (after.length > MAX_BYTES) throw new UserError(`${name} would be larger than 10 MB.`);
    return {
      path: file?.path ?? context.approvedFile ?? path,
      name,
      file,
      before: before ?? '',
      after,
      bytes: await encode(after, encoding, name),
    };
  }

  return {
    name: changer.name,
    description: changer.description,
    input: changer.input,
    access: (input, place) => ({ kind: 'write', path: locate(place, changer.file(input)) }),
    preview: async (input, context) => patchOf(await plan(input, context)),
    // Changes to one file take turns, so none is planned from a text that another run is replacing.
    run: (input, context) =>
      oneAtATime(resolveLinks(locate(context, changer.file(input))), async () =>
        apply(await plan(input, context), context),
      ),
  };
}

function assertRead(
  file: CurrentFile,
  name: string,
  seen: Seen | undefined,
  needs: Changer<unknown>['needsRead'],
): void {
  if (seen && seen.hash !== sha256(file.bytes)) {
    throw new UserError(`${name} has changed since you read it. Read it again, and keep what others changed.`);
  }
  if (needs === 'none' || file.bytes.length === 0) return;
  if (!seen) throw new UserError(`${name} exists and you have not read it. Read it first.`);
  const [first, last] = seen.unread[0] ?? [];
  if (needs === 'some' || first === undefined) return;
  const how = first === last ? `offset ${first} and limit 1` : `offset ${first}`;
  throw new UserError(
    `You have not read all of ${name}, so writing it whole would lose the rest. Change it with Edit, or first Read it with ${how}.`,
  );
}

/**
 * The model sees a placeholder in place of the API key, so each line that it left alone gets the key back. The key goes
 * into no other line: that would let a model send it anywhere.
 */
function withKeyRestored(revised: string, before: string, context: ToolContext): string {
  if (context.redact(before) === before) return revised;
  const hidden = before.split(/\r?\n/).filter((line) => context.redact(line) !== line);
  const originals = grouped(hidden, (line) => context.redact(line));
  return revised.replace(/[^\r\n]+/g, (line) => {
    const original = originals.get(line)?.shift();
    if (original !== undefined || !line.includes(HIDDEN_KEY) || before.includes(line)) return original ?? line;
    throw new UserError(
      `${HIDDEN_KEY} stands for a key that is hidden from you, and changing its line would lose it. Leave that line exactly as it is.`,
    );
  });
}

async function encode(text: string, encoding: Encoding, name: string): Promise<Uint8Array> {
  const bytes = await encoding.encode(text);
  const stored = encoding.name === 'UTF-8' ? text : await encoding.decode(bytes);
  if (stored === text) return bytes;
  const lost = text.split('').findIndex((character, index) => character !== stored[index]);
  const character = String.fromCodePoint(text.codePointAt(lost) ?? 0xfffd);
  throw new UserError(`${name} is in ${encoding.name}, which has no "${character}". Write it without that character.`);
}

async function apply(plan: Plan, context: ToolContext): Promise<ToolResult> {
  const { name, file, after, bytes } = plan;
  context.signal.throwIfAborted();
  if (file && after === plan.before) return { content: `${name} is already like that. Nothing was changed.` };
  const before = file ? saveBlob(context.blobDir, file.bytes) : null;
  // Renaming a new file into place would get past the old one's write protection.
  ifPresent(() => accessSync(plan.path, constants.W_OK));
  context.errors.beforeChange(plan.path);
  const isOpen = await context.host.documents.replace(plan.path, after);
  if (!isOpen) (context.approvedFile ? writePinned : writeAtomically)(plan.path, bytes);
  // The editor may format a file as it saves, or leave it unsaved.
  const now = isOpen ? currentFile(context, plan.path) : undefined;
  const path = now?.path ?? realpathSync.native(plan.path);
  const isUnsaved = context.host.documents.unsaved(path) !== undefined;
  const note = isUnsaved ? ' The user has unsaved edits in it, so commands still see the old text.' : '';
  return {
    content: `${file ? 'Changed' : 'Created'} ${name}.${note}`,
    details: {
      kind: 'change',
      path,
      before,
      after: saveBlob(context.blobDir, now?.bytes ?? bytes),
      patch: clip(await patchOf(plan), MAX_STORED_PATCH),
      unread: !file?.bytes.length || context.seen.get(file.path)?.unread.length === 0 ? undefined : [ALL_LINES],
    },
  };
}

function patchOf({ name, file, before, after }: Plan): Promise<string> {
  return unifiedDiff(name, file && before, after);
}
