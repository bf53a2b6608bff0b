// An edit that waits for approval, in the editor's own diff.
import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { ifPresent, UserError } from '../../core/system/errors.ts';
import type { Services } from '../services.ts';
import { editorDocuments, uriOf } from '../setup/documents.ts';
import type { Live } from './live.ts';

const SCHEME = 'deputy-proposal';

export class Proposals {
  readonly #services: Services;
  readonly #live: Live;
  /** By prompt id. */
  readonly #texts = new Map<string, Readonly<Record<string, string>>>();

  constructor(services: Services, live: Live) {
    this.#services = services;
    this.#live = live;
    services.context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        provideTextDocumentContent: ({ query, fragment }) => this.#texts.get(query)?.[fragment] ?? '',
      }),
    );
    live.onPrompts(() => this.#closeSettled());
    this.#closeSettled();
  }

  async open(promptId: string): Promise<void> {
    const prompt = this.#live.prompts.find(({ id }) => id === promptId);
    if (prompt?.kind !== 'permission' || prompt.path === undefined || prompt.diff === undefined) return;
    const { path, diff, chain } = prompt;
    const before = editorDocuments.unsaved(path) ?? (await savedText(path));
    const after = (await import('diff')).applyPatch(before, diff, { autoConvertLineEndings: false });
    if (after === false) {
      throw new UserError(vscode.l10n.t('{0} has changed since this edit was proposed.', basename(path)));
    }
    this.#texts.set(promptId, { before, after });
    const side = (fragment: string): vscode.Uri =>
      vscode.Uri.file(path).with({ scheme: SCHEME, query: promptId, fragment });
    const title = vscode.l10n.t('{0} (proposed by {1})', basename(path), chain.at(-1) ?? 'Deputy');
    await vscode.commands.executeCommand('vscode.diff', side('before'), side('after'), title);
  }

  /** Answers the request that a diff's tab shows. */
  async answer({ query }: vscode.Uri, choice: 'once' | 'refuse'): Promise<void> {
    const runId = this.#live.prompts.find(({ id }) => id === query)?.runId ?? '';
    const engine = await this.#services.engine();
    await engine.send({ type: 'answer', runId, promptId: query, answer: { kind: 'permission', choice } });
  }

  #closeSettled(): void {
    const waiting = new Set(this.#live.prompts.map(({ id }) => id));
    for (const id of this.#texts.keys()) if (!waiting.has(id)) this.#texts.delete(id);
    const isSettled = ({ input }: vscode.Tab): boolean =>
      input instanceof vscode.TabInputTextDiff &&
      input.modified.scheme === SCHEME &&
      !waiting.has(input.modified.query);
    const settled = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.filter(isSettled));
    if (settled.length > 0) void vscode.window.tabGroups.close(settled, true);
  }
}

/** As the file tools read it, since the patch was made from that. */
async function savedText(path: string): Promise<string> {
  const bytes = ifPresent(() => readFileSync(path)) ?? Buffer.of();
  return isUtf8(bytes) ? new TextDecoder().decode(bytes) : vscode.workspace.decode(bytes, { uri: uriOf(path) });
}
