import { dirname } from 'node:path';
import * as vscode from 'vscode';
import type { Changes, Span, Target } from '../../core/review/index.ts';
import { UserError } from '../../core/system/errors.ts';
import { pathOf, unsavedDocuments } from '../setup/documents.ts';

/** The git extension marks a staged file with this `resourceGroupType`. */
const INDEX_GROUP = 1;
type ChangedFile = vscode.SourceControlResourceState & { readonly resourceGroupType?: number };

/** What the user pointed at, from the arguments that each kind of menu gives its commands. */
export function targetOf(args: readonly unknown[]): Target {
  const [first, second] = args;
  const changed = args.flatMap(changedFilesIn);
  if (changed[0]) {
    const of = changed.every((file) => file.resourceGroupType === INDEX_GROUP) ? 'staged' : 'uncommitted';
    return changesTarget(
      dirname(changed[0].resourceUri.fsPath),
      of,
      changed.map((file) => file.resourceUri.fsPath),
    );
  }
  if (args.some(isGroup)) throw new UserError(vscode.l10n.t('This group has no changes to review.'));

  const editor = vscode.window.activeTextEditor ?? vscode.window.visibleTextEditors[0];
  const uri = first instanceof vscode.Uri ? first : editor?.document.uri;
  if (uri?.scheme !== 'file')
    throw new UserError(vscode.l10n.t('Open a saved file to review, or right-click one in the Explorer.'));
  // The Explorer and a tab's menu give a second argument. Only the editor's own menu means its selection.
  if (second === undefined && editor?.document.uri.toString() === uri.toString()) {
    const spans = editor.selections.filter(({ isEmpty }) => !isEmpty).map(linesIn);
    if (spans.length > 0) return { kind: 'selection', path: uri.fsPath, text: editor.document.getText(), spans };
  }
  const chosen = Array.isArray(second) ? second.filter((each) => each instanceof vscode.Uri) : [];
  return { kind: 'files', paths: (chosen.length > 0 ? chosen : [uri]).map(({ fsPath }) => fsPath) };
}

export function changesTarget(folder: string, of: Changes['of'], paths: readonly string[] = []): Target {
  return { kind: 'changes', folder, of, paths, unsaved: unsavedDocuments().map(({ uri }) => pathOf(uri)) };
}

/** All that a commit changed, in the repository that holds a file. */
export function commitTarget(commits: string, file: vscode.Uri): Target {
  return changesTarget(dirname(file.fsPath), { commits });
}

function changedFilesIn(arg: unknown): ChangedFile[] {
  if (isGroup(arg)) return arg.resourceStates;
  return typeof arg === 'object' && arg !== null && 'resourceUri' in arg ? [arg as ChangedFile] : [];
}

function isGroup(arg: unknown): arg is vscode.SourceControlResourceGroup {
  return typeof arg === 'object' && arg !== null && 'resourceStates' in arg;
}

/** A selection of whole lines ends at the start of the next. */
function linesIn({ start, end }: vscode.Selection): Span {
  return { start: start.line + 1, end: end.character === 0 ? end.line : end.line + 1 };
}
