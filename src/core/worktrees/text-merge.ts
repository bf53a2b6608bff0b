// Merging a file as it is on disk, line by line, so that every line that a change does not touch keeps its bytes.
import { diffArrays } from 'diff';
import { lineEndOf } from '../system/text.ts';

const PATIENCE_MS = 1000;

/** Replaces the old lines from `start` up to `end`. */
interface Hunk {
  readonly start: number;
  readonly end: number;
  readonly lines: readonly string[];
}

/** Makes the change from `from` to `to` in `onto`. Gives undefined if `onto` differs there too, or is not text. */
export function carryChange(from: Buffer, to: Buffer, onto: Buffer): Buffer | undefined {
  if (onto.equals(from) || onto.equals(to)) return to;
  if (from.equals(to)) return onto;
  if ([from, to, onto].some((content) => content.includes(0))) return undefined;
  const [old, present] = [linesOf(from), linesOf(onto)];
  const [wanted, others] = [hunksBetween(old, linesOf(to)), hunksBetween(old.map(plain), present.map(plain))];
  if (!wanted || !others) return undefined;

  const lineEnd = lineEndOf(present.join(''));
  const ended = (line: string): string =>
    lineEnd === lineEndOf(old.join('')) ? line : line.replace(/\r?\n$/, lineEnd);
  const parts: (readonly string[])[] = [];
  let [copied, shift, next] = [0, 0, 0];
  for (const hunk of wanted) {
    let other = others[next];
    for (; other && other.end <= hunk.start && !overlap(hunk, other); other = others[++next]) {
      shift += other.lines.length - (other.end - other.start);
    }
    if (other && isSameHunk(hunk, other)) continue;
    if (other && overlap(hunk, other)) return undefined;
    parts.push(present.slice(copied, hunk.start + shift), hunk.lines.map(ended));
    copied = hunk.end + shift;
  }
  const lines = [...parts, present.slice(copied)].flat();
  // A last line with no line end must not run into the lines that now follow it.
  return lines.slice(0, -1).every((line) => line.endsWith('\n')) ? Buffer.from(lines.join(''), 'latin1') : undefined;
}

/** Whether `merged` still has the base's lines at a place that both sides changed, and so has lost both changes. */
export function leavesConflict(base: Buffer, yours: Buffer, agents: Buffer, merged: Buffer): boolean {
  const old = linesOf(base).map(plain);
  const [first, second, chosen] = [yours, agents, merged].map((side) => hunksBetween(old, linesOf(side).map(plain)));
  if (!first || !second || !chosen) return merged.equals(base);
  return first.some((a) =>
    second.some((b) => touch(a, b) && !isSameHunk(a, b) && !chosen.some((hunk) => touch(hunk, a) || touch(hunk, b))),
  );
}

/** Latin-1 keeps each byte as one character, whatever the file's encoding. */
function linesOf(content: Buffer): string[] {
  return content.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function plain(line: string): string {
  return line.replace(/\r\n$/, '\n');
}

function hunksBetween(from: string[], to: string[]): Hunk[] | undefined {
  const parts = diffArrays(from, to, { timeout: PATIENCE_MS });
  if (!parts) return undefined;
  const hunks: Hunk[] = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    const end = added ? at : at + value.length;
    if (added || removed) {
      const { start = at, lines = [] } = (hunks.at(-1)?.end === at && hunks.pop()) || {};
      hunks.push({ start, end, lines: added ? value : lines });
    }
    at = end;
  }
  return hunks;
}

function isSameHunk(a: Hunk, b: Hunk): boolean {
  return a.start === b.start && a.end === b.end && a.lines.map(plain).join('') === b.lines.map(plain).join('');
}

/** Two insertions at one place overlap too, since their order is not known. */
function overlap(a: Hunk, b: Hunk): boolean {
  return (a.start < b.end && b.start < a.end) || (a.start === b.start && a.end === b.end);
}

function touch(a: Hunk, b: Hunk): boolean {
  return a.start <= b.end && b.start <= a.end;
}
