import type { Engine, Host } from '../../core/engine.ts';
import type { Result, ReviewRecord } from '../../core/review/index.ts';
import {
  addFindings,
  isSpent,
  presentText,
  readRecord,
  resultOf,
  saveRecord,
  supersededNotes,
} from '../../core/review/index.ts';
import { recordedReviews } from '../../core/review/record-files.ts';
import { isInside } from '../../core/system/paths.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { isLive } from '../../protocol/summary.ts';
import type { Services } from '../services.ts';
import { editorHost } from '../setup/host.ts';
import { announce } from './announce.ts';
import { settledWithProgress } from './progress.ts';
import { Threads } from './threads.ts';

/** The window's reviews, from their start or their return after a reload until their findings are on the screen. */
export class Reviews {
  readonly services: Services;
  readonly workspace: Workspace;
  readonly host: Host;
  readonly threads: Threads;
  readonly #records = new Map<string, ReviewRecord>();
  readonly #watched = new Set<string>();

  constructor(services: Services, workspace: Workspace) {
    this.services = services;
    this.workspace = workspace;
    this.host = editorHost(workspace, services.context);
    this.threads = new Threads(services.context, workspace);
    // A review can be resumed from any view, and then ends in comments like a new one.
    services.onEngine((engine) =>
      engine.subscribe((update) => {
        const review = update.type === 'event' && isLive(update.summary.status) && this.#records.get(update.summary.id);
        if (review) this.#watch(engine, review).catch(services.showError);
      }),
    );
  }

  restore(): void {
    for (const runId of recordedReviews(this.workspace)) {
      try {
        const review = readRecord(this.workspace, runId);
        if (!review) continue;
        if (isSpent(review)) saveRecord(this.workspace, review);
        else this.#records.set(runId, review);
        this.threads.show(review);
      } catch (error) {
        this.services.showError(error);
      }
    }
  }

  /** Takes on a review that has just started, and waits for its end. */
  async add(engine: Engine, review: ReviewRecord): Promise<void> {
    this.#records.set(review.runId, review);
    saveRecord(this.workspace, review);
    await this.#watch(engine, review);
  }

  async #watch(engine: Engine, review: ReviewRecord): Promise<void> {
    if (this.#watched.has(review.runId)) return;
    this.#watched.add(review.runId);
    const tree = await settledWithProgress(engine, review.runId).finally(() => this.#watched.delete(review.runId));
    const result = resultOf(tree);
    this.#present(
      review,
      result,
      new Set(tree.kind === 'review' ? tree.children.map(({ agent }) => agent) : [tree.agent]),
    );
    await announce(this.services.log, tree, result, review.skipped);
  }

  #present(review: ReviewRecord, result: Result, agents: ReadonlySet<string>): void {
    addFindings(this.workspace, review, result, (path) => this.#projectText(path));
    review.complete = result.gaps.length + result.answers.length === 0;
    for (const [runId, earlier] of this.#records) {
      if (review.complete && earlier.startedAt < review.startedAt)
        this.threads.close(supersededNotes(earlier, review, agents));
      if (isSpent(earlier)) this.#records.delete(runId);
    }
    this.threads.show(review);
    saveRecord(this.workspace, review);
  }

  /** A model can name any path. Outside the project it has no text, and so no suggestion that applies. */
  #projectText(path: string): string {
    const text =
      this.workspace.folders.some((folder) => isInside(folder, path)) && presentText(this.host.documents, path);
    return typeof text === 'string' ? text : '';
  }
}
