import * as vscode from 'vscode';
import { headline } from '../../protocol/format.ts';
import type { Services } from '../services.ts';
import { Connection } from './connection.ts';
import type { Live } from './live.ts';

/** The tabs that show runs in one way, as transcripts or as workflow graphs: one for each run. */
export class Transcripts {
  readonly #services: Services;
  readonly #live: Live;
  readonly #page: 'transcript' | 'workflow';
  readonly #tabs = new Map<vscode.WebviewPanel, Connection>();

  constructor(services: Services, live: Live, page: 'transcript' | 'workflow') {
    this.#services = services;
    this.#live = live;
    this.#page = page;
  }

  open(runId: string): void {
    const [open] = [...this.#tabs].find(([, connection]) => connection.runId === runId) ?? [];
    if (open) return open.reveal();
    const title = this.#page === 'workflow' ? vscode.l10n.t('Workflow') : vscode.l10n.t('Transcript');
    const panel = vscode.window.createWebviewPanel(`deputy.${this.#page}`, title, vscode.ViewColumn.Active, {
      retainContextWhenHidden: true,
    });
    void this.adopt(panel).show(runId);
  }

  /** Takes over a new tab, or one from before a reload, whose page remembers its run. */
  adopt(panel: vscode.WebviewPanel): Connection {
    const connection = new Connection(this.#services, this.#live, panel.webview, {
      page: this.#page,
      onRun: (run) => {
        if (run) panel.title = headline(run.kind === 'workflow' ? run.title : `${run.agent}: ${run.title}`, 40);
      },
      onDeleted: () => panel.dispose(),
    });
    panel.iconPath = new vscode.ThemeIcon(this.#page === 'workflow' ? 'type-hierarchy' : 'comment-discussion');
    panel.onDidDispose(() => {
      connection.dispose();
      this.#tabs.delete(panel);
    });
    this.#tabs.set(panel, connection);
    return connection;
  }

  /** Whether a tab on screen shows this run's prompts. */
  shows(runId: string): boolean {
    return [...this.#tabs].some(([panel, connection]) => panel.visible && connection.covers(runId));
  }
}
