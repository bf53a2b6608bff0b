import { createHash } from 'node:crypto';

/** The line end that most of a text's lines have. */
export function lineEndOf(text: string): string {
  return text.split('\r\n').length * 2 > text.split('\n').length + 1 ? '\r\n' : '\n';
}

/** A unified diff of one file. `old` is undefined for a file that is new. */
export async function unifiedDiff(
  name: string,
  old: string | undefined,
  after: string,
  patienceMs = 200,
): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  const before = old ?? '';
  const [from, to] = [old === undefined ? '/dev/null' : `a/${name}`, `b/${name}`];
  const options = { context: 3, timeout: patienceMs, headerOptions: FILE_HEADERS_ONLY };
  const patch = createTwoFilesPatch(from, to, before, after, undefined, undefined, options);
  if (patch !== undefined) return patch;
  // The shortest diff of two very different texts takes quadratic time. This one is longer, but still correct.
  const marked = (mark: string, text: string): string[] =>
    (text.match(/[^\n]*\n|[^\n]+/g) ?? []).map(
      (line) => mark + (line.endsWith('\n') ? line : `${line}\n\\ No newline at end of file\n`),
    );
  const [removed, added] = [marked('-', before), marked('+', after)];
  const range = ({ length }: readonly string[]): string => `${Math.min(length, 1)},${length}`;
  return `--- ${from}\n+++ ${to}\n@@ -${range(removed)} +${range(added)} @@\n${removed.join('')}${added.join('')}`;
}

/** The start of a text. It never ends in half a surrogate pair, which the API refuses. */
export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '')}…` : text;
}

export function sha256(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}
