import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { followSessions } from '../../core/journal/claude-transcripts/sessions.ts';
import { messageOf } from '../../core/system/errors.ts';
import { rescueWorktrees } from '../../core/worktrees/index.ts';
import { conversationOf } from '../../protocol/summary.ts';
import { type RunTree, runsOf } from '../../protocol/tree.ts';
import type { Services } from '../services.ts';
import { siteOf } from '../worktrees/target.ts';
import { editState } from './change-state.ts';
import { Conversations } from './conversations.ts';
import { runItem } from './item.ts';
import { isBusy } from './labels.ts';
import { repeat, throttled } from './timing.ts';

const PAGE = 100;
/** Finding a run's edits means reading its journals, so older conversations are not checked. */
const CHECKED_FOR_REVERT = 20;
const REDRAW_MS = 300;
const POLL_MS = 2000;
const MORE = 'more';

/** What the Runs view shows. Its elements are run ids, which is what the commands of its menus take. */
export interface RunList {
  childrenOf(id: string | undefined): string[];
  parentOf(id: string): string | undefined;
  itemOf(id: string): vscode.TreeItem;
  reload(): void;
  showMore(): void;
}

type Rows = Map<string | undefined, { readonly item: vscode.TreeItem; readonly children: string[] }>;

export async function openRunList(
  services: Services,
  view: vscode.TreeView<string>,
  changed: vscode.EventEmitter<undefined>,
): Promise<RunList> {
  const engine = await services.engine();
  const warn = (problem: unknown): void => services.log.warn(messageOf(problem));
  const own = new Conversations(engine);
  const sessions = followSessions(engine.workspace);
  let foreign: RunTree[] = [];
  let shown = PAGE;
  let rows: Rows = new Map();
  let wasWaiting: string[] = [];

  // A redraw closes the hover, so there is none unless something has changed.
  const redraw = (): void => {
    const all = [...own.trees, ...foreign].sort((a, b) => b.startedAt - a.startedAt);
    const page = all.filter((tree, index) => index < shown || isBusy(tree));
    const next: Rows = new Map();
    const recent = new Set(page.slice(0, CHECKED_FOR_REVERT).flatMap(runsOf));
    for (const run of page.flatMap(runsOf)) {
      const edits = recent.has(run) && !isBusy(run) ? editState(engine.workspace, run) : undefined;
      const item = runItem(engine.workspace, run, edits !== undefined && edits.reverted === edits.files);
      next.set(run.id, { item, children: run.children.map(({ id }) => id) });
    }
    const rest = all.length - page.length;
    if (rest > 0) next.set(MORE, { item: moreItem(rest), children: [] });
    next.set(undefined, { item: {}, children: [...page.map(({ id }) => id), ...(rest > 0 ? [MORE] : [])] });
    if (isDeepStrictEqual(rows, next)) return;
    rows = next;
    changed.fire(undefined);
    const waiting = page.flatMap(runsOf).flatMap(({ id, status }) => (status === 'waiting' ? id : []));
    const newlyWaiting = waiting.find((id) => !wasWaiting.includes(id));
    wasWaiting = waiting;
    if (newlyWaiting && view.visible) view.reveal(newlyWaiting, { select: false }).then(undefined, warn);
  };

  const stale = new Set<string>();
  const catchUp = throttled(REDRAW_MS, () => {
    if (!view.visible) return;
    own.read(stale);
    stale.clear();
    redraw();
  });
  const poll = async (): Promise<void> => {
    if (!view.visible) return;
    own.look();
    foreign = await sessions();
    redraw();
  };
  services.context.subscriptions.push(
    view.onDidChangeVisibility(catchUp),
    { dispose: repeat(POLL_MS, () => poll().catch(warn), 0) },
    {
      dispose: engine.subscribe((update) => {
        if (update.type !== 'event' && update.type !== 'deleted') return;
        stale.add(conversationOf(update.type === 'event' ? update.summary.id : update.runId));
        catchUp();
      }),
    },
  );
  if (vscode.workspace.isTrusted)
    siteOf(services)
      .then((site) => rescueWorktrees(site, warn))
      .catch(warn);

  redraw();
  return {
    childrenOf: (id) => rows.get(id)?.children ?? [],
    parentOf: (id) => [...rows].find(([, { children }]) => children.includes(id))?.[0],
    itemOf: (id) => rows.get(id)?.item ?? { label: id },
    reload() {
      own.look();
      redraw();
    },
    showMore() {
      shown += PAGE;
      redraw();
    },
  };
}

function moreItem(rest: number): vscode.TreeItem {
  const title = vscode.l10n.t('Show More');
  return {
    id: MORE,
    label: title,
    description: vscode.l10n.t('{0} older', rest),
    iconPath: new vscode.ThemeIcon('ellipsis'),
    command: { title, command: 'deputy.showMoreRuns' },
  };
}
