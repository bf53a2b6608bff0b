import * as vscode from 'vscode';

/** Read-only Markdown that has no file: an agent's explanation, and the source of a built-in agent. */
export const PAGE_SCHEME = 'deputy-agent';

export function pageUri(page: 'explanation' | 'source', name: string): vscode.Uri {
  const path = `/${name.replaceAll('/', '-')}.md`;
  return vscode.Uri.from({ scheme: PAGE_SCHEME, authority: page, path, query: name });
}
