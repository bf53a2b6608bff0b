import * as vscode from 'vscode';

export const CONTENT_SCHEME = 'deputy-content';

/** A version of a file: a git blob, a blob of a run's conversation, or with neither an empty file. */
export function contentUri(path: string, blob = '', runId = ''): vscode.Uri {
  return vscode.Uri.file(path).with({ scheme: CONTENT_SCHEME, query: `${blob}:${runId}` });
}
