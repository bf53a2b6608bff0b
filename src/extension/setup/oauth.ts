import * as vscode from 'vscode';
import type { OAuthHost } from '../../core/engine.ts';

export function editorOAuth(secrets: vscode.SecretStorage): OAuthHost {
  return {
    secrets,
    reachable: async (url) => (await vscode.env.asExternalUri(vscode.Uri.parse(url))).toString(true),
    async openBrowser(url) {
      // A Uri would decode the query and encode it in another way. VS Code opens a string as it is.
      if (!(await vscode.env.openExternal(url as unknown as vscode.Uri))) throw new Error('the browser was not opened');
    },
  };
}
