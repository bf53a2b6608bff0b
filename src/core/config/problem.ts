/** A part of a text, in UTF-16 offsets. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface TextEdit extends Span {
  readonly text: string;
}

export interface Fix {
  readonly title: string;
  readonly edits: readonly TextEdit[];
  /** The fix does not change what the agent does, so it can be applied unseen. Other fixes are guesses. */
  readonly safe: boolean;
}

export interface Problem extends Span {
  /** An error means that the agent cannot run as written. */
  readonly severity: 'error' | 'warning' | 'info';
  readonly code: string;
  readonly message: string;
  readonly fixes: readonly Fix[];
}

export function problem(
  severity: Problem['severity'],
  code: string,
  { start, end }: Span,
  message: string,
  ...fixes: (Fix | undefined)[]
): Problem {
  return { severity, code, start, end, message, fixes: fixes.filter((fix) => fix !== undefined) };
}

export function safeFix(title: string, ...edits: TextEdit[]): Fix {
  return { title, edits, safe: true };
}

/** Replaces a word by what it seems to mean, if anything. */
export function guess(span: Span, meant: string | undefined): Fix | undefined {
  return meant === undefined
    ? undefined
    : { title: `Change to ${meant}`, edits: [{ ...span, text: meant }], safe: false };
}

export function applyEdits(text: string, edits: readonly TextEdit[]): string {
  return edits
    .toSorted((a, b) => b.start - a.start)
    .reduce((result, edit) => result.slice(0, edit.start) + edit.text + result.slice(edit.end), text);
}

const MAX_FIX_ROUNDS = 10;

/** Applies every safe fix. One that overlaps another waits for the next round. */
export function fixAll(text: string, check: (text: string) => readonly Problem[]): string {
  let fixed = text;
  for (let round = 0; round < MAX_FIX_ROUNDS; round++) {
    const edits: TextEdit[] = [];
    const isFree = (edit: Span): boolean => edits.every(({ start, end }) => edit.end < start || end < edit.start);
    for (const fix of check(fixed).flatMap(({ fixes }) => fixes)) {
      if (fix.safe && fix.edits.every(isFree)) edits.push(...fix.edits);
    }
    if (edits.length === 0) break;
    fixed = applyEdits(fixed, edits);
  }
  return fixed;
}

/** Counted from 1, as editors show them. A byte order mark takes no column. */
export function positionAt(text: string, offset: number): { line: number; column: number } {
  const lines = text.slice(text.startsWith('\uFEFF') ? 1 : 0, offset).split('\n');
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}
