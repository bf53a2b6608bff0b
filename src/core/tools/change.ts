// The one way in which tools change a file.

import { isUtf8 } from 'node:buffer';
import { accessSync, constants, lstatSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type * as z from 'zod';
import type { ToolResult } from '../../protocol/events.ts';
import { saveBlob } from '../journal/blobs.ts';
import { oneAtATime } from '../system/async.ts';
import { ifPresent, UserError } from '../system/errors.ts';
import { writeAtomically } from '../system/files.ts';
import { resolveLinks, shownPath } from '../system/paths.ts';
import { clip, sha256, unifiedDiff } from '../system/text.ts';
import { type CurrentFile, currentFile } from './files.ts';
import type { Tool, ToolContext } from './tool.ts';

const MAX_BYTES = 10 * 1024 * 1024;
const MAX_STORED_PATCH = 200_000;
const BOM = '\uFEFF';

interface Changer<Input> {
  readonly name: string;
  readonly description: string;
  readonly input: z.ZodType<Input>;
  /** False when the input itself proves that the model knows what it replaces. */
  readonly needsRead: boolean;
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
  readonly bom: string;
}

export function changeTool<Input>(changer: Changer<Input>): Tool<Input> {
  const pathOf = (input: Input, cwd: string): string => resolve(cwd, changer.file(input));

  function plan(input: Input, context: ToolContext): Plan {
    const path = pathOf(input, context.cwd);
    const name = shownPath(context.cwd, path);
    const file = currentFile(context, path);
    if (file) assertChangeable(file, name, context.seen.get(file.path), changer.needsRead);
    else if (ifPresent(() => lstatSync(path))) throw new UserError(`${name} is a link to a file that does not exist.`);
    const whole = file?.bytes.toString();
    const bom = whole?.startsWith(BOM) ? BOM : '';
    const before = whole?.slice(bom.length);
    const after = changer.revise(before, input);
    if (after.length > MAX_BYTES) throw new UserError(`${name} would be larger than 10 MB.`);
    return { path: file?.path ?? path, name, file, before: before ?? '', after, bom };
  }

  return {
    name: changer.name,
    description: changer.description,
    input: changer.input,
    access: (input, cwd) => ({ kind: 'write', path: pathOf(input, cwd) }),
    preview: async (input, context) => patchOf(plan(input, context)),
    // No change may be planned from a text that another run is replacing.
    run: (input, context) =>
      oneAtATime(resolveLinks(pathOf(input, context.cwd)), () => apply(plan(input, context), context)),
  };
}

function assertChangeable(file: CurrentFile, name: string, seen: string | undefined, needsRead: boolean): void {
  if (file.bytes.length > MAX_BYTES) throw new UserError(`${name} is larger than 10 MB, too large to edit.`);
  if (!isUtf8(file.bytes) || file.bytes.includes(0)) {
    throw new UserError(`${name} is not UTF-8 text, and a change would damage it. It was left as it is.`);
  }
  if (seen === undefined && needsRead && file.bytes.length > 0) {
    throw new UserError(`${name} exists and you have not read it. Read it first.`);
  }
  if (seen !== undefined && seen !== sha256(file.bytes)) {
    throw new UserError(`${name} has changed since you read it. Read it again, and keep what others changed.`);
  }
}

async function apply(plan: Plan, context: ToolContext): Promise<ToolResult> {
  const { name, file, after, bom } = plan;
  context.signal.throwIfAborted();
  if (file && after === plan.before) return { content: `${name} is already like that. Nothing was changed.` };
  const before = file ? saveBlob(context.blobDir, file.bytes) : null;
  // Renaming a new file into place would get past the old one's write protection.
  ifPresent(() => accessSync(plan.path, constants.W_OK));
  const isOpen = await context.host.documents.replace(plan.path, after);
  if (!isOpen) writeAtomically(plan.path, bom + after);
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
      after: saveBlob(context.blobDir, now?.bytes ?? bom + after),
      patch: clip(await patchOf(plan), MAX_STORED_PATCH),
    },
  };
}

function patchOf({ name, file, before, after }: Plan): Promise<string> {
  return unifiedDiff(name, file && before, after);
}
