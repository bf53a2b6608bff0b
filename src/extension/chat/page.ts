import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';

const escapeHtml = (text: string): string => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

/**
 * Loads `src/webview/<name>/main.tsx` and its styles into a webview, where it renders into `#page`. The policy lets
 * nothing in but the extension's own files, so even markup that slipped through could run and fetch nothing.
 */
export function loadPage(context: vscode.ExtensionContext, webview: vscode.Webview, name: string): void {
  const folder = vscode.Uri.joinPath(context.extensionUri, 'dist', 'webview');
  const address = (file: string): string =>
    escapeHtml(webview.asWebviewUri(vscode.Uri.joinPath(folder, file)).toString());
  const nonce = randomUUID();
  const policy = [
    "default-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    'img-src data:',
  ].join('; ');
  webview.options = { enableScripts: true, localResourceRoots: [folder] };
  webview.html = `<!DOCTYPE html>
<html lang="${escapeHtml(vscode.env.language)}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="translations" content="${escapeHtml(JSON.stringify(vscode.l10n.bundle ?? {}))}">
<title>Deputy</title>
<link rel="stylesheet" href="${address(`${name}.css`)}">
</head>
<body>
<main id="page"></main>
<script type="module" nonce="${nonce}" src="${address(`${name}.js`)}"></script>
</body>
</html>`;
}
