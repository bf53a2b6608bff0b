import { createInterface } from 'node:readline/promises';

export const hasTerminal = Boolean(process.stdin.isTTY && process.stderr.isTTY);
export const inGitHubActions = process.env.GITHUB_ACTIONS === 'true';

/** GitHub's runner carries out a line of output that looks like a workflow command, which a model could write. */
export function withoutCommands(text: string): string {
  return inGitHubActions ? text.replace(/^[^\S\r\n]*:(?=:)|#(?=#\[)/gm, '$& ') : text;
}

/** Shows control characters and changes of writing direction, so that text from a model or file cannot hide text. */
export function printable(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(
      /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
      (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}

export function tell(line: string): void {
  process.stderr.write(`${withoutCommands(printable(line))}\n`);
}

/** Reads one line. Gives the empty text, which every question takes as a no, when the input ends. */
export async function askLine(question: string, signal?: AbortSignal): Promise<string> {
  // Without raw mode the terminal itself edits the line, and Ctrl+C stays a signal.
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  try {
    const ended = new Promise<string>((resolve) => lines.once('close', () => resolve('')));
    return (await Promise.race([lines.question(printable(question), { signal }), ended])).trim();
  } catch {
    return '';
  } finally {
    lines.close();
  }
}

export async function confirm(question: string, signal?: AbortSignal): Promise<boolean> {
  return /^y(es)?$/i.test(await askLine(`${question} [y/N] `, signal));
}
