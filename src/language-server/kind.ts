import type { Command, CompletionItem, Hover, Location, Range } from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import type { Config } from '../core/config/index.ts';
import type { Problem, Span } from '../core/config/problem.ts';
import type { Server } from '../core/model/index.ts';
import type { Workspace } from '../core/system/workspace.ts';

/** An open document, with the project that it belongs to. */
export interface Source {
  readonly document: TextDocument;
  readonly file: string;
  readonly workspace: Workspace;
  /** The default provider, whose aliases say which model a name such as `haiku` stands for. */
  readonly server: Server;
}

/** What the editor at the other end can do. */
export interface Abilities {
  readonly snippets: boolean;
  /** Whether it is VS Code with Deputy's commands. */
  readonly commands: boolean;
}

export interface Lens {
  readonly offset: number;
  readonly command: Command;
}

/** What the server knows about one kind of document. Diagnostics and fixes need only `check`. */
export interface Kind {
  check(config: Config, file: string, text: string): readonly Problem[];
  /** Narrows a pattern that also matches other files. */
  owns?(config: Config, file: string): boolean;
  complete?(source: Source, offset: number, abilities: Abilities): CompletionItem[];
  hover?(source: Source, offset: number): Hover | undefined;
  define?(source: Source, offset: number): Location | undefined;
  lenses?(source: Source): Lens[];
}

export function rangeOf(document: TextDocument, span: Span): Range {
  return { start: document.positionAt(span.start), end: document.positionAt(span.end) };
}
