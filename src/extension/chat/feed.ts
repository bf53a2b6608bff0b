import type { Update } from '../../protocol/commands.ts';
import type { RunEvent } from '../../protocol/events.ts';
import { nextParts } from '../../protocol/parts.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import { type RunTree, runsOf, treeOf } from '../../protocol/tree.ts';
import type { HostMessage, Part } from '../../protocol/views.ts';

const BATCH_MS = 50;
/** A long run opens on its last events. The bulk of the earlier ones follows once those are on screen. */
const WHOLE_AT_FIRST = 400;
const BULK_AFTER_MS = 700;
/** The page lays out a whole reply again for each batch, so a long one comes in fewer of them. */
const CHARACTERS_PER_EXTRA_MS = 200;

/**
 * Gathers what a page needs of one run into a few messages a second. Of descendants it passes on only the newest
 * summary, so that the traffic does not grow with what they stream.
 */
export class Feed {
  readonly #runId: string;
  readonly #post: (message: HostMessage) => void;
  readonly #known = new Map<string, RunSummary>();
  readonly #changed = new Map<string, RunSummary>();
  #events: RunEvent[] = [];
  #parts: readonly Part[] = [];
  #eventCount = 0;
  #replyLength = 0;
  #started = false;
  #timer: NodeJS.Timeout | undefined;
  #bulkTimer: NodeJS.Timeout | undefined;

  constructor(runId: string, post: (message: HostMessage) => void) {
    this.#runId = runId;
    this.#post = post;
  }

  get tree(): RunTree | undefined {
    return treeOf(this.#runId, this.#known.values());
  }

  summary(runId: string): RunSummary | undefined {
    return this.#known.get(runId);
  }

  /** Sends the run as it stands. Updates taken before this are newer than the tree and the events. */
  start(tree: RunTree, events: readonly RunEvent[], parts: readonly Part[]): void {
    const newer = [...this.#changed.values()];
    this.#changed.clear();
    for (const { children: _children, total: _total, ...run } of runsOf(tree)) this.#note(run);
    for (const run of newer) this.#note(run);
    const earlier = events.slice(0, -WHOLE_AT_FIRST);
    if (earlier.length > 0)
      this.#bulkTimer = setTimeout(() => this.#post({ type: 'earlier', events: earlier }), BULK_AFTER_MS);
    this.#events = [...earlier.map(withoutBulk), ...events.slice(earlier.length), ...this.#events];
    this.#eventCount = this.#events.length;
    this.#parts = parts;
    this.#started = true;
    this.#flush();
  }

  take(update: Update): void {
    if (update.type === 'event') {
      this.#note(update.summary);
      // An event is repeated when only its run's summary has changed.
      if (update.summary.id === this.#runId && update.index >= this.#eventCount) {
        this.#eventCount = update.index + 1;
        this.#events.push(update.event);
        this.#replyLength = 0;
        this.#parts = nextParts(this.#parts, update);
      }
    } else if ((update.type === 'delta' || update.type === 'output') && update.runId === this.#runId) {
      this.#parts = nextParts(this.#parts, update);
      if (update.type === 'delta') this.#replyLength += update.text.length;
    } else return;
    const delay = BATCH_MS + this.#replyLength / CHARACTERS_PER_EXTRA_MS;
    if (this.#started) this.#timer ??= setTimeout(() => this.#flush(), delay);
  }

  dispose(): void {
    this.#started = false;
    clearTimeout(this.#timer);
    clearTimeout(this.#bulkTimer);
  }

  #note(run: RunSummary): void {
    this.#known.set(run.id, run);
    this.#changed.set(run.id, run);
  }

  #flush(): void {
    const changes = [...this.#events.map((event) => ({ type: 'event' as const, event })), ...this.#parts];
    this.#post({ type: 'changes', runs: [...this.#changed.values()], changes });
    this.#changed.clear();
    this.#events = [];
    this.#parts = [];
    this.#timer = undefined;
  }
}

/** Leaves out what a closed row does not show, so that no row moves when the rest arrives. */
function withoutBulk(event: RunEvent): RunEvent {
  if (event.type === 'tool_result') return { ...event, content: '…' };
  if (event.type !== 'reply') return event;
  return {
    ...event,
    content: event.content.map((block) => (block.type === 'thinking' ? { ...block, signature: '' } : block)),
  };
}
