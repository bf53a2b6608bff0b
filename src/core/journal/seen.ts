// What a run's model knows of the files that it has read or changed.
import type { LineRange, ToolDetails } from '../../protocol/events.ts';

export const ALL_LINES: LineRange = [1, Number.MAX_SAFE_INTEGER];

export interface Seen {
  /** Of the content as the run last read or wrote it. */
  readonly hash: string;
  /** The lines of that content that the model has not been shown whole. */
  readonly unread: readonly LineRange[];
}

export class SeenFiles {
  readonly #files = new Map<string, Seen>();

  get(path: string): Seen | undefined {
    return this.#files.get(path);
  }

  /** Reads of the same content add up. */
  add(details: ToolDetails | undefined): void {
    if (details?.kind !== 'read' && details?.kind !== 'change') return;
    const hash = details.kind === 'read' ? details.hash : details.after;
    const { path, unread = [] } = details;
    const earlier = this.#files.get(path);
    this.#files.set(path, { hash, unread: earlier?.hash === hash ? overlap(earlier.unread, unread) : unread });
  }

  /** A summary has replaced the history, and with it the files' text. */
  forgetTexts(): void {
    for (const [path, { hash }] of this.#files) this.#files.set(path, { hash, unread: [ALL_LINES] });
  }
}

function overlap(some: readonly LineRange[], others: readonly LineRange[]): LineRange[] {
  return some
    .flatMap(([first, last]) => others.map(([from, to]): LineRange => [Math.max(first, from), Math.min(last, to)]))
    .filter(([first, last]) => first <= last);
}
