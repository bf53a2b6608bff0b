import { realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import * as vscode from 'vscode';
import { activeAgents, readConfig } from '../../core/config/index.ts';
import { visibility } from '../../core/permissions/index.ts';
import { UserError } from '../../core/system/errors.ts';
import { isInside } from '../../core/system/paths.ts';
import { clip } from '../../core/system/text.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { attachmentBlock } from '../../protocol/attachments.ts';
import { findingsText } from '../../protocol/findings.ts';
import { type RunTree, runsOf } from '../../protocol/tree.ts';
import type { Attachment } from '../../protocol/views.ts';
import type { InputBlock } from '../../protocol/wire.ts';
import { isBusy } from '../runs/labels.ts';
import { uriOf } from '../setup/documents.ts';
import { fileMentions } from './file-mentions.ts';
import { projectFiles } from './suggestions.ts';

const MAX_TEXT_KB = 256;
const MAX_ATTACHMENTS = 20;

/** A message as the engine takes it: what the user typed, then the files that it mentions and what they attached. */
export async function contentOf(
  workspace: Workspace,
  text: string,
  attached: readonly Attachment[],
): Promise<InputBlock[]> {
  const files = await mentionedFiles(workspace, text);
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

/** What a workflow or a review came to, for the chat that goes on from it. */
export function resultAttachment(run: RunTree): Attachment {
  if (isBusy(run)) {
    throw new UserError(
      vscode.l10n.t('{0} is still running. Send this when it has ended, or start a new chat.', run.agent),
    );
  }
  const worktrees = runsOf(run).flatMap(({ id, title, worktree }) =>
    worktree?.ownerId === id && worktree.changedFiles?.length ? `${title} (${id}) worked in ${worktree.path}.` : [],
  );
  const parts = [
    `${run.title}: ${run.status}`,
    run.reason,
    run.caveat,
    worktrees.join('\n'),
    run.result || (run.findings && findingsText(run.findings)),
  ];
  const text = clip(parts.filter(Boolean).join('\n\n'), MAX_TEXT_KB * 1024);
  return { kind: 'text', name: vscode.l10n.t('Result of {0}', run.agent), text };
}

async function mentionedFiles(workspace: Workspace, text: string): Promise<string[]> {
  if (!text.includes('@')) return [];
  const agents = activeAgents(readConfig(workspace)).map(({ name }) => name);
  const { files, missing } = await fileMentions(workspace.root, text, agents, () => projectFiles(workspace));
  if (!missing) return files;
  throw new UserError(
    missing.meant
      ? vscode.l10n.t('There is no file {0}. Did you mean {1}?', missing.name, missing.meant)
      : vscode.l10n.t('There is no file {0}. Correct the path, or remove its @.', missing.name),
  );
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
