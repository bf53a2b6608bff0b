import { readFileSync, realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import * as vscode from 'vscode';
import type { Documents } from '../../core/engine.ts';
import { ifPresent, UserError } from '../../core/system/errors.ts';
import { isInside } from '../../core/system/paths.ts';

export const editorDocuments: Documents = {
  unsaved: (path) =>
    unsavedDocuments()
      .find((document) => pathOf(document.uri) === path)
      ?.getText(),

  unsavedPaths: () => unsavedDocuments().map(({ uri }) => pathOf(uri)),

  async encoding(path, isAscii) {
    const uri = uriOf(path);
    // Opening a document applies the user's `files.autoGuessEncoding` and any byte order mark. It fails for a binary file.
    const document = isAscii
      ? openDocument(path)
      : await vscode.workspace.openTextDocument(uri).then(undefined, () => {});
    const encoding = document?.encoding ?? vscode.workspace.getConfiguration('files', uri).get('encoding', 'utf8');
    if (encoding.startsWith('utf8')) return undefined;
    return {
      name: encoding,
      decode: async (bytes) => vscode.workspace.decode(bytes, { encoding }),
      encode: async (text) => vscode.workspace.encode(text, { encoding }),
    };
  },

  async replace(path, text) {
    const document = openDocument(path);
    if (!document) return false;
    const wasUnsaved = document.isDirty;
    if (!wasUnsaved && !(await savesExactly(document, path, text)) && !document.isDirty) return false;
    if (document.isDirty !== wasUnsaved)
      throw new UserError(`The user is typing in ${path}. Read it again, then retry.`);

    const edit = new vscode.WorkspaceEdit();
    edit.set(document.uri, [smallestEdit(document, text.replace(/^\uFEFF/, ''))]);
    // `save` also gives false when auto save came first.
    const done =
      (await vscode.workspace.applyEdit(edit)) && (wasUnsaved || (await document.save()) || !document.isDirty);
    if (!done) throw new UserError(`The editor could not change ${path}. Read the file again, then retry.`);
    return true;
  },
};

/** A file's path as the core knows it, with links resolved. */
export function pathOf(uri: vscode.Uri): string {
  return ifPresent(() => realpathSync.native(uri.fsPath)) ?? uri.fsPath;
}

/** The reverse. A folder that was opened through a link must not get a second tab for each of its files. */
export function uriOf(path: string): vscode.Uri {
  const folder = vscode.workspace.workspaceFolders?.find(({ uri }) => isInside(pathOf(uri), path))?.uri;
  const plain = vscode.Uri.file(folder ? join(folder.fsPath, relative(pathOf(folder), path)) : path);
  return openDocument(path)?.uri ?? plain;
}

export function unsavedDocuments(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter(({ uri, isDirty }) => isDirty && uri.scheme === 'file');
}

export function openDocument(path: string): vscode.TextDocument | undefined {
  const documents = vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === 'file' && pathOf(uri) === path);
  return documents.find(({ isDirty }) => isDirty) ?? documents[0];
}

/** A run reads the file, so unsaved edits to it are saved first, as they are before debugging. */
export async function saveBeforeRun(file: string | undefined): Promise<void> {
  const document = file === undefined ? undefined : openDocument(pathOf(vscode.Uri.file(file)));
  if (document?.isDirty && !(await document.save())) throw new vscode.CancellationError();
}

/** False when the editor has not caught up with the disk, or would change the text's line endings as it saves. */
async function savesExactly(document: vscode.TextDocument, path: string, text: string): Promise<boolean> {
  const foreignEnding = document.eol === vscode.EndOfLine.CRLF ? /(?<!\r)\n|\r(?!\n)/ : /\r/;
  const bytes = ifPresent(() => readFileSync(path));
  const saved = bytes && (await vscode.workspace.decode(bytes, { encoding: document.encoding }));
  return saved === document.getText() && !foreignEnding.test(text);
}

/** Leaves equal lines at both ends alone, so that the cursor, folds and comments there stay put. */
function smallestEdit(document: vscode.TextDocument, text: string): vscode.TextEdit {
  const before = document.getText().split(/\r?\n/);
  const after = text.split(/\r?\n/);
  const most = Math.min(before.length, after.length) - 1;
  let head = 0;
  while (head < most && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const range = new vscode.Range(new vscode.Position(head, 0), document.lineAt(before.length - 1 - tail).range.end);
  return vscode.TextEdit.replace(range, after.slice(head, after.length - tail).join('\n'));
}
