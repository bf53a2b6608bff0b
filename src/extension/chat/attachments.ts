import { realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import * as vscode from 'vscode';
import { activeAgents, readConfig } from '../../core/config/index.ts';
import { visibility } from '../../core/permissions/index.ts';
import { UserError } from '../../core/system/errors.ts';
import { isInside } from '../../core/system/paths.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { attachmentBlock } from '../../protocol/attachments.ts';
import type { Attachment } from '../../protocol/views.ts';
import type { InputBlock } from '../../protocol/wire.ts';
import { uriOf } from '../setup/documents.ts';

const MAX_TEXT_KB = 256;
const MAX_ATTACHMENTS = 20;
/** `@path`, without the punctuation that may follow it in a sentence, or `@"a path"`. */
const MENTION = /(?<=^|[\s(])@(?:"([^"\n]{1,1000})"|(\S{0,1000}[^\s.,;:!?)]))/g;

/** A message as the engine takes it: what the user typed, then the files that it mentions and what they attached. */
export async function contentOf(
  workspace: Workspace,
  text: string,
  attached: readonly Attachment[],
): Promise<InputBlock[]> {
  const files = mentionedFiles(workspace, text);
  if (files.length + attached.length > MAX_ATTACHMENTS) {
    throw new UserError(
      vscode.l10n.t('A message can carry {0} attachments. Remove some and send it again.', MAX_ATTACHMENTS),
    );
  }
  const mentioned = await Promise.all(files.map((file) => fileAttachment(workspace, file)));
  return [{ type: 'text', text }, ...[...mentioned, ...attached].map(attachmentBlock)];
}

/** The selected lines of the editor in front, or its whole text when nothing is selected. */
export function selectionAttachment(): Attachment {
  const editor = vscode.window.activeTextEditor ?? vscode.window.visibleTextEditors[0];
  if (!editor) throw new UserError(vscode.l10n.t('Open a file and select the text to attach.'));
  const { document, selection } = editor;
  const path = vscode.workspace.asRelativePath(document.uri);
  if (selection.isEmpty) return textAttachment(path, document.getText());
  const first = selection.start.line + 1;
  const last = selection.end.line + (selection.end.character > 0 ? 1 : 0);
  return textAttachment(`${path}:${first}${last > first ? `-${last}` : ''}`, document.getText(selection));
}

function mentionedFiles(workspace: Workspace, text: string): string[] {
  const names = new Set(Array.from(text.matchAll(MENTION), (match) => match[1] ?? match[2] ?? ''));
  if (names.size > 0) for (const agent of activeAgents(readConfig(workspace))) names.delete(agent.name);
  return [...names].filter((name) => isFile(resolve(workspace.root, name)));
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    // A word after an @ can be anything, such as too long for a path.
    return false;
  }
}

async function fileAttachment(workspace: Workspace, name: string): Promise<Attachment> {
  const path = resolve(workspace.root, name);
  const real = realpathSync.native(path);
  // Pasted text can hold a mention too, so a mention sends only what an agent could read without asking.
  if (!workspace.folders.some((folder) => isInside(folder, real)) || !visibility(readConfig(workspace))(path)) {
    throw new UserError(
      vscode.l10n.t(
        '{0} is outside the workspace, may hold secrets or is denied by a rule. Remove its @, or open it and attach the selection.',
        name,
      ),
    );
  }
  if (statSync(real).size > MAX_TEXT_KB * 1024) throw tooLarge(name);
  const document = await vscode.workspace.openTextDocument(uriOf(path)).then(undefined, () => {
    throw new UserError(vscode.l10n.t('{0} is not a text file. Remove its @, and an agent can read it instead.', name));
  });
  return textAttachment(name, document.getText());
}

function textAttachment(name: string, text: string): Attachment {
  if (Buffer.byteLength(text) > MAX_TEXT_KB * 1024) throw tooLarge(name);
  return { kind: 'text', name, text };
}

function tooLarge(name: string): UserError {
  return new UserError(
    vscode.l10n.t(
      '{0} is larger than {1} KB. Attach a part of it, or name it without @ for an agent to read.',
      name,
      MAX_TEXT_KB,
    ),
  );
}
