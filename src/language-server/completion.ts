import { type CompletionItem, InsertTextFormat, InsertTextMode } from 'vscode-languageserver';
import type { Cursor } from './cursor.ts';
import { type Abilities, rangeOf, type Source } from './kind.ts';
import { isKey, type Term } from './term.ts';

const SUGGEST_AGAIN = { title: 'Suggest', command: 'editor.action.triggerSuggest' };

/** `termsAt` gives the words that may stand at a place. */
export function completionsAt(
  source: Source,
  termsAt: (place: Pick<Cursor, 'path' | 'role'>) => readonly Term[],
  cursor: Cursor,
  abilities: Abilities,
): CompletionItem[] {
  const { document } = source;
  const range = rangeOf(document, cursor.word);
  const gap = cursor.role === 'value' && document.getText().charAt(cursor.word.start - 1) === ':' ? ' ' : '';
  const taken = new Set([...cursor.siblings, ...cursor.value.split(/[\s,|[\]"']+/)]);
  taken.delete(cursor.word.text);

  return termsAt(cursor)
    .filter((term) => !term.hidden && !taken.has(term.name))
    .map((term, index) => {
      const newKey = isKey(term) && cursor.role === 'open';
      const shape = newKey && abilities.snippets ? term.shape : undefined;
      // A key that was just accepted goes straight on to what may follow it.
      const goesOn = newKey && abilities.commands && !term.shape?.some((line) => line.includes(':'));
      const below = { path: [...cursor.path, term.name], role: 'open' } as const;
      return {
        label: term.name,
        kind: term.kind,
        detail: term.detail,
        documentation: term.doc,
        sortText: String(index).padStart(5, '0'),
        textEdit: { range, newText: newKey ? keyText(term, cursor, shape) : gap + term.name },
        ...(shape && { insertTextFormat: InsertTextFormat.Snippet, insertTextMode: InsertTextMode.adjustIndentation }),
        ...(goesOn && termsAt(below).length > 0 && { command: SUGGEST_AGAIN }),
      };
    });
}

function keyText(term: Term, cursor: Cursor, shape: Term['shape']): string {
  const dash = term.inList && !cursor.item && cursor.siblings.length === 0 ? '- ' : '';
  const indent = dash || cursor.item ? '    ' : '  ';
  return `${dash}${term.name}:${shape?.map((line) => `\n${indent}${line}`).join('') ?? ' '}`;
}
