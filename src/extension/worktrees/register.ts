import * as vscode from 'vscode';
import { type RunArgument, runIdOf } from '../runs/argument.ts';
import type { Services } from '../services.ts';
import { CONTENT_SCHEME } from './uris.ts';

type Action = (services: Services, runId: string | undefined) => Promise<void>;

const ACTIONS: Record<string, () => Promise<Action>> = {
  'deputy.reviewChanges': async () => (await import('./review.ts')).reviewChanges,
  'deputy.applyChanges': async () => (await import('./apply.ts')).applyAll,
  'deputy.applyChosenChanges': async () => (await import('./apply.ts')).applyChosen,
  'deputy.commitToBranch': async () => (await import('./branch.ts')).branch,
  'deputy.undoApply': async () => (await import('./apply.ts')).undo,
  'deputy.openWorktree': async () => (await import('./folder.ts')).openWorktree,
  'deputy.discardChanges': async () => (await import('./folder.ts')).discard,
  'deputy.recoverChanges': async () => (await import('./folder.ts')).recover,
  'deputy.revertEdits': async () => (await import('./revert.ts')).revert,
};

export function register(services: Services): void {
  for (const [id, load] of Object.entries(ACTIONS)) {
    services.command(id, async (run: RunArgument) => (await load())(services, runIdOf(run)));
  }
  services.command('deputy.completeMerge', async (draft: vscode.Uri) =>
    (await import('./merge-editor.ts')).completeMerge(draft),
  );

  // A file system, because a text provider could not show images or other encodings.
  const readFile = async (uri: vscode.Uri): Promise<Uint8Array> =>
    (await import('./content.ts')).readContent(services, uri);
  const refuse = (): never => {
    throw vscode.FileSystemError.NoPermissions();
  };
  const files: vscode.FileSystemProvider = {
    onDidChangeFile: () => vscode.Disposable.from(),
    watch: () => vscode.Disposable.from(),
    stat: async (uri) => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: (await readFile(uri)).length }),
    readFile,
    readDirectory: refuse,
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  services.context.subscriptions.push(
    vscode.workspace.registerFileSystemProvider(CONTENT_SCHEME, files, { isReadonly: true, isCaseSensitive: true }),
  );
}
