// The editor's language services, as a run uses them. Paths are absolute, and lines and characters count from 1.

import { headline } from '../../protocol/format.ts';
import { shownPath } from '../system/paths.ts';
import { grouped } from '../system/values.ts';

const MAX_ERRORS_TOLD = 10;

export const LANGUAGE_OPERATIONS = [
  'goToDefinition',
  'goToImplementation',
  'findReferences',
  'hover',
  'documentSymbol',
  'workspaceSymbol',
  'incomingCalls',
  'outgoingCalls',
  'diagnostics',
] as const;

interface Position {
  readonly path: string;
  readonly line: number;
  readonly character: number;
}

export interface CodeQuestion extends Position {
  readonly operation: (typeof LANGUAGE_OPERATIONS)[number];
  readonly query: string;
}

export interface CodeFact extends Position {
  /** A symbol, a message or documentation. Absent for a bare location. */
  readonly text?: string;
}

export interface LanguageServices {
  ask(question: CodeQuestion): Promise<CodeFact[]>;
  /** The errors that the editor has for a file at this moment. */
  errors(path: string): CodeFact[];
  /** Resolves when the services have checked a file that is about to change, or soon if they say nothing. */
  checked(path: string): Promise<void>;
}

/** Finds the errors that appear in the files that a run changes. */
export class ErrorWatch {
  readonly #language: LanguageServices | undefined;
  /** By file, the errors that were there before, or that the model has heard of. */
  readonly #known = new Map<string, readonly CodeFact[]>();
  readonly #checks = new Map<string, Promise<void>>();

  constructor(language: LanguageServices | undefined) {
    this.#language = language;
  }

  beforeChange(path: string): void {
    if (!this.#language) return;
    if (!this.#known.has(path)) this.#known.set(path, this.#language.errors(path));
    this.#checks.set(path, this.#language.checked(path));
  }

  /** A note for the model, or ''. It waits once for all the changes of a reply, and what comes later is in the next note. */
  async news(cwd: string): Promise<string> {
    await Promise.all(this.#checks.values());
    this.#checks.clear();
    const fresh = [...this.#known].flatMap(([path, known]) => {
      const now = this.#language?.errors(path) ?? [];
      this.#known.set(path, now);
      return withoutKnown(now, known);
    });
    if (fresh.length === 0) return '';
    const lines = fresh.map(({ path, line, text = '' }) => `${shownPath(cwd, path)}:${line} ${headline(text, 300)}`);
    const more = lines.length > MAX_ERRORS_TOLD ? [`and ${lines.length - MAX_ERRORS_TOLD} more`] : [];
    return ['The editor finds new errors in files that you changed:', ...lines.slice(0, MAX_ERRORS_TOLD), ...more].join(
      '\n',
    );
  }
}

/** A change moves errors to other lines, so they are compared by their words. */
function withoutKnown(errors: readonly CodeFact[], known: readonly CodeFact[]): CodeFact[] {
  const byText = grouped(known, ({ text = '' }) => text);
  return errors.filter(({ text = '' }) => !byText.get(text)?.pop());
}
