import * as vscode from 'vscode';
import type { Engine, Host } from '../../core/engine.ts';
import type { Note, Result, Review, ReviewedFile, ReviewRecord, ReviewRequest } from '../../core/review/index.ts';
import { addFindings, FINDER, newRecord, rememberReview, resultOf, supersededNotes } from '../../core/review/index.ts';
import { isInAny, resolveLinks } from '../../core/system/paths.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { conversationOf, isLive, type RunSummary } from '../../protocol/summary.ts';
import { runsOf } from '../../protocol/tree.ts';
import type { Services } from '../services.ts';
import { editorHost } from '../setup/host.ts';
import { announce } from './announce.ts';
import { Findings } from './findings.ts';
import { settledWithProgress } from './progress.ts';
import { type Shown, textNow } from './threads.ts';

/** The window's reviews, from their start or their return after a reload until their findings are on the screen. */
export class Reviews {
  readonly services: Services;
  readonly workspace: Workspace;
  readonly host: Host;
  readonly findings: Findings;
  /** What was asked for in each review that this window started, so that it can be done again. */
  readonly requests = new Map<string, ReviewRequest>();
  /** Those of them that have no verdict yet. */
  readonly #unfinished = new Map<string, Review>();
  readonly #watched = new Set<string>();

  constructor(services: Services, workspace: Workspace) {
    this.services = services;
    this.workspace = workspace;
    this.host = editorHost(workspace, services.context);
    this.findings = new Findings(services, workspace);
    // A review, a question or a fix can be resumed from any view, and then ends in comments like a new one.
    services.onEngine((engine) =>
      engine.subscribe((update) => {
        if (update.type !== 'event' || update.event.type !== 'status' || !isLive(update.summary.status)) return;
        const { id } = update.summary;
        const review = this.findings.get(id);
        if (review && !review.complete) this.#watch(engine, review).catch(services.showError);
        const asked = this.findings.threads.all().find(({ note }) => note.discussionId === id || note.fixId === id);
        if (asked) this.answerInThread(asked, id).catch(services.showError);
      }),
    );
  }

  /** Takes on a review that has just started, and waits for its end. */
  async add(engine: Engine, runId: string, request: ReviewRequest, prepared: Review): Promise<void> {
    this.requests.set(runId, request);
    this.#unfinished.set(runId, prepared);
    await this.#watch(
      engine,
      this.findings.change(newRecord(this.workspace, runId, prepared), () => undefined),
    );
  }

  /** Shows the findings of any other run: a mention, a delegation, a workflow's step, or a follow-up to a review. */
  adopt({ id, key, agent, findings = [], worktree, test }: RunSummary): void {
    const runId = conversationOf(id);
    // The lines of a worktree or a test are not those in the user's editor.
    if (this.#watched.has(runId) || key?.startsWith(FINDER) || worktree || test) return;
    const result = { findings: findings.map((finding) => ({ finding, agent })), gaps: [] };
    this.#addFindings(this.findings.get(runId) ?? newRecord(this.workspace, runId), id, result);
  }

  /** Waits for a question or a fix that has started or resumed, and adds its answer to the thread. */
  async answerInThread({ review, note }: Shown, runId: string): Promise<void> {
    const { findings } = this;
    const engine = await this.services.engine();
    if (findings.isWorking(runId)) return;
    findings.setWorking(review, runId, engine.tree(runId).agent);
    try {
      const { agent, result, reason, caveat, worktree } = await settledWithProgress(engine, runId);
      const unapplied =
        worktree?.changedFiles?.length &&
        vscode.l10n.t('The changes wait in a worktree. Apply them from the Runs view.');
      const text = [result, reason && vscode.l10n.t('Not finished: {0}', reason), caveat, unapplied]
        .filter(Boolean)
        .join('\n\n');
      findings.changeNotes(review, [note], ({ replies }) => replies.push({ agent, text }));
    } finally {
      findings.setWorking(review, runId);
    }
  }

  async #watch(engine: Engine, started: ReviewRecord): Promise<void> {
    const { runId } = started;
    if (this.#watched.has(runId)) return;
    this.#watched.add(runId);
    const tree = await settledWithProgress(engine, runId).finally(() => this.#watched.delete(runId));
    const result = resultOf(tree);
    const prepared = this.#unfinished.get(runId);
    const complete = result.gaps.length === 0;
    if (complete) {
      const agents = new Set([...runsOf(tree), ...result.findings].map(({ agent }) => agent));
      for (const earlier of this.findings.all().filter(({ startedAt }) => startedAt < started.startedAt)) {
        this.findings.close(earlier, supersededNotes(earlier, started, agents));
      }
      this.#unfinished.delete(runId);
    }
    this.#addFindings(started, runId, result, complete);
    announce(this.services.log, tree, result, started.skipped, prepared);
    if (prepared) rememberReview(this.workspace, prepared.keys, result);
  }

  /** A finding that is open already, perhaps with a discussion, is not shown twice. */
  #addFindings(review: ReviewRecord, runId: string, result: Result, complete?: boolean): void {
    const identity = ({ path }: ReviewedFile, { agent, finding }: Note): string =>
      JSON.stringify([path, agent, finding.code, finding.summary]);
    const others = this.findings.threads.all().filter((shown) => shown.review.runId !== review.runId);
    const open = new Set(others.map(({ file, note }) => identity(file, note)));
    this.findings.change(review, (stored) => {
      addFindings(this.workspace, stored, runId, result, (path) => this.#projectText(path));
      for (const file of stored.files)
        file.notes = file.notes.filter((note) => note.replies.length > 0 || !open.has(identity(file, note)));
      stored.complete = complete ?? stored.complete;
    });
  }

  #projectText(path: string): string {
    return (isInAny(this.workspace.folders, resolveLinks(path)) && textNow(path)) || '';
  }
}
