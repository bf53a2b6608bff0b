import { CompletionItemKind, type MarkupContent, MarkupKind } from 'vscode-languageserver';

/** A word that may stand at some place in the frontmatter. Completion, hover and go to definition all read these. */
export interface Term {
  readonly name: string;
  readonly kind: CompletionItemKind;
  readonly doc: MarkupContent;
  /** A few words beside the name in the list. */
  readonly detail?: string;
  /** For a key, the lines that go below it, as a snippet. */
  readonly shape?: readonly string[];
  /** A key of a mapping that is an item of a list. */
  readonly inList?: boolean;
  /** Explained where it is written, but never suggested. */
  readonly hidden?: boolean;
  /** Where it is defined. */
  readonly target?: { readonly file: string; readonly offset?: number };
}

export function key(name: string, doc: string, more: Partial<Term> = {}): Term {
  return { ...value(name, doc), kind: CompletionItemKind.Property, ...more };
}

export function value(name: string, doc: string, more: Partial<Term> = {}): Term {
  return { name, kind: CompletionItemKind.EnumMember, doc: { kind: MarkupKind.Markdown, value: doc }, ...more };
}

/** Something from the user's files, whose words are shown as plain text. */
export function reference(name: string, description: string, target: Term['target']): Term {
  return { name, kind: CompletionItemKind.Reference, doc: { kind: MarkupKind.PlainText, value: description }, target };
}

export function isKey(term: Term): boolean {
  return term.kind === CompletionItemKind.Property;
}
