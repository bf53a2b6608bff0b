// Keeps results small enough for a model's context.

import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { RunContext } from '../context/run-context.ts';
import type { Search } from '../system/ripgrep.ts';
import { clip } from '../system/text.ts';

export const MAX_RESULT_CHARACTERS = 30_000;
const MAX_SAVED_CHARACTERS = 20_000_000;
const HEAD = MAX_RESULT_CHARACTERS / 3;
const TAIL = MAX_RESULT_CHARACTERS - HEAD;

/** Collects output of any length. Its start and end are kept for the model, and the whole goes to a file. */
export class Output {
  readonly id = randomBytes(5).toString('hex');
  readonly #path: string;
  #head = '';
  #tail = '';
  #length = 0;
  #saved = false;

  constructor(context: Pick<RunContext, 'outputDir'>) {
    this.#path = join(context.outputDir, `${this.id}.txt`);
  }

  /** The file, once there is one. */
  get file(): string | undefined {
    return this.#saved ? this.#path : undefined;
  }

  add(text: string): void {
    if (this.#length + text.length > MAX_RESULT_CHARACTERS) this.save();
    if (this.#saved && this.#length < MAX_SAVED_CHARACTERS) {
      appendFileSync(this.#path, text.slice(0, MAX_SAVED_CHARACTERS - this.#length));
    }
    const room = HEAD - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail = (this.#tail + text.slice(room)).slice(-TAIL);
    this.#length += text.length;
  }

  /** Writes to the file from now on. */
  save(): string {
    if (!this.#saved) {
      mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
      appendFileSync(this.#path, this.#head + this.#tail, { mode: 0o600 });
      this.#saved = true;
    }
    return this.#path;
  }

  text(): string {
    const omitted = this.#length - MAX_RESULT_CHARACTERS;
    if (omitted <= 0) return this.#head + this.#tail;
    const part = this.#length > MAX_SAVED_CHARACTERS ? 'The first 20 million are' : 'The whole output is';
    const gap = `[${omitted} characters left out. ${part} in ${this.#path}]`;
    return `${clip(this.#head, HEAD - 1)}\n${gap}\n${this.#tail.replace(/^[\uDC00-\uDFFF]/, '')}`;
  }
}

export function bounded(context: Pick<RunContext, 'outputDir'>, text: string): string {
  const output = new Output(context);
  output.add(text);
  return output.text();
}

/** One page of results. It takes no more results than it shows. */
export function page(results: Iterable<string>, search: Pick<Search, 'stopped'>, limit: number, offset = 0): string {
  const shown: string[] = [];
  let skipped = 0;
  let size = 0;
  for (const result of results) {
    if (skipped++ < offset) continue;
    size += result.length + 1;
    if (shown.length === limit || size > MAX_RESULT_CHARACTERS) {
      shown.push(`[There is more. Narrow the search, or continue with offset ${offset + shown.length}.]`);
      break;
    }
    shown.push(result);
  }
  if (search.stopped) shown.push('[The search was too large to finish. Narrow it.]');
  return shown.join('\n') || 'No matches. Files that git ignores are searched only when the path names their folder.';
}
