import {
  closeSync,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { JOURNAL_VERSION, type RunEvent } from '../../protocol/events.ts';
import { UserError } from '../system/errors.ts';

const NEWLINE = 0x0a;

/**
 * The events of a journal. What follows its last line break is a write that was cut off, or is still under way.
 * A damaged line throws, unless `replace` gives an event to stand in its place.
 */
export function readJournal(path: string, replace?: (fault: string, before?: RunEvent) => RunEvent): RunEvent[] {
  const bytes = readFileSync(path);
  const events: RunEvent[] = [];
  for (let start = 0, end = bytes.indexOf(NEWLINE); end >= 0; start = end + 1, end = bytes.indexOf(NEWLINE, start)) {
    const event = parseEvent(bytes.toString('utf8', start, end));
    if (events.length === 0 && event && 'version' in event && event.version > JOURNAL_VERSION) {
      throw new UserError(
        `${path} was written by a newer Deputy (journal version ${event.version}; this one reads ${JOURNAL_VERSION}). Update Deputy to open it.`,
      );
    }
    if (event && (events.length === 0) === (event.type === 'started')) {
      events.push(event);
      continue;
    }
    const fault = `${path} is damaged at line ${events.length + 1}, so this run cannot go on. Restore the file, or start the task again.`;
    if (!replace) throw new UserError(fault);
    events.push(replace(fault, events.at(-1)));
  }
  return events;
}

function parseEvent(line: string): RunEvent | undefined {
  try {
    const event = JSON.parse(line) as RunEvent;
    return typeof event.type === 'string' && typeof event.at === 'number' ? event : undefined;
  } catch {
    return undefined;
  }
}

/** Appends to a journal. Each event is in the file when `append` returns, so a killed process loses none. */
export class JournalWriter {
  readonly #path: string;
  readonly #file: number;
  #size: number;

  constructor(path: string) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    this.#path = path;
    this.#file = openSync(path, 'a+', 0o600);
    this.#size = fstatSync(this.#file).size;
    const last = Buffer.alloc(1, NEWLINE);
    if (this.#size > 0) readSync(this.#file, last, 0, 1, this.#size - 1);
    if (last[0] !== NEWLINE) {
      this.#size = readFileSync(path).lastIndexOf(NEWLINE) + 1;
      truncateSync(this.#path, this.#size);
    }
  }

  append(json: string): void {
    const line = Buffer.from(`${json}\n`);
    try {
      writeFileSync(this.#file, line);
      this.#size += line.length;
    } catch (error) {
      // A full disk takes part of a line, which would spoil the next one.
      truncateSync(this.#path, this.#size);
      throw error;
    }
  }

  close(): void {
    closeSync(this.#file);
  }
}
