import * as vscode from 'vscode';
import { readResolutions } from '../../core/review/index.ts';
import { statsOf } from '../../core/stats/stats.ts';
import { messageOf } from '../../core/system/errors.ts';
import { PERIODS, type StatsMessage } from '../../protocol/stats.ts';
import { loadPage } from '../chat/page.ts';
import type { Services } from '../services.ts';

const SETTLE_MS = 1000;

let open: vscode.WebviewPanel | undefined;

export function showStats(services: Services): void {
  if (open) open.reveal();
  else
    adoptStats(
      services,
      vscode.window.createWebviewPanel('deputy.stats', vscode.l10n.t('Agent Statistics'), vscode.ViewColumn.Active),
    );
}

/** Takes over a new tab, or one from before a reload. It is brought up to date when it shows and when a run ends. */
export function adoptStats(services: Services, panel: vscode.WebviewPanel): void {
  open = panel;
  let timer: NodeJS.Timeout | undefined;
  let isClosed = false;
  const update = async (): Promise<void> => {
    timer = undefined;
    if (isClosed || !panel.visible) return;
    const message = await readStats(services);
    if (!isClosed) await panel.webview.postMessage(message);
  };
  const updateSoon = (): void => {
    timer ??= setTimeout(() => void update(), SETTLE_MS);
  };
  const following = services.engine().then((engine) =>
    engine.subscribe((change) => {
      if (change.type === 'deleted' || (change.type === 'event' && change.event.type === 'outcome')) updateSoon();
    }),
  );

  panel.iconPath = new vscode.ThemeIcon('graph');
  // The page says only that it is ready, which it does again each time its tab comes to the front.
  panel.webview.onDidReceiveMessage(update);
  panel.onDidChangeViewState(updateSoon);
  panel.onDidDispose(async () => {
    isClosed = true;
    if (open === panel) open = undefined;
    (await following)();
  });
  loadPage(services.context, panel.webview, 'stats');
}

async function readStats(services: Services): Promise<StatsMessage> {
  try {
    const engine = await services.engine();
    const [conversations, resolutions] = [engine.conversations(), readResolutions(engine.workspace)];
    return { type: 'stats', stats: PERIODS.map((period) => statsOf(conversations, resolutions, new Date(), period)) };
  } catch (error) {
    return { type: 'stats', problem: messageOf(error) };
  }
}
