import { signal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import type { Suggestion } from '../../protocol/views.ts';
import { Icon } from '../base/controls.tsx';
import { ask } from '../base/host.ts';
import { triggerAt } from './trigger.ts';

const ICONS = { agent: 'robot', file: 'file', command: 'symbol-event' };

export const suggestions = signal<readonly Suggestion[]>([]);
export const active = signal(0);
let latest = 0;

export function closeSuggestions(): void {
  latest++;
  suggestions.value = [];
}

/** Agents show at once, and files join them when the search is done. */
export async function updateSuggestions(box: HTMLTextAreaElement, inChat: boolean): Promise<void> {
  const trigger = triggerAt(box.value, box.selectionStart, inChat);
  if (!trigger) return closeSuggestions();
  const turn = ++latest;
  const { query, sources } = trigger;
  // Until the answer comes, Enter must not pick what no longer fits.
  suggestions.value = suggestions.value.filter(({ insert }) => insert.toLowerCase().includes(query.toLowerCase()));
  active.value = 0;
  const found: Suggestion[] = [];
  for (const source of sources) {
    found.push(...((await ask({ type: 'suggest', source, query }))?.value ?? []));
    if (turn !== latest) return;
    if (found.length > 0 || source === sources.at(-1)) suggestions.value = [...found];
  }
}

export function accept(box: HTMLTextAreaElement, { insert }: Suggestion): void {
  const trigger = triggerAt(box.value, box.selectionStart, true);
  if (trigger) {
    box.setSelectionRange(trigger.start, trigger.end);
    // Unlike setting the value, this can be undone.
    document.execCommand('insertText', false, `${insert} `);
  }
  closeSuggestions();
}

/** Gives true when the list has used the key. */
export function suggestionKey(box: HTMLTextAreaElement, { key, shiftKey }: KeyboardEvent): boolean {
  const { length } = suggestions.value;
  const current = suggestions.value[active.value];
  if (!current || shiftKey) return false;
  if (key === 'ArrowDown' || key === 'ArrowUp')
    active.value = (active.value + (key === 'ArrowUp' ? length - 1 : 1)) % length;
  else if (key === 'Escape') closeSuggestions();
  // A command that is typed in full needs no completing.
  else if (key === 'Tab' || (key === 'Enter' && !(current.kind === 'command' && box.value === current.insert)))
    accept(box, current);
  else return false;
  return true;
}

function reveal(option: HTMLElement | null): void {
  option?.scrollIntoView({ block: 'nearest' });
}

export function Suggestions({ onPick }: { onPick: (suggestion: Suggestion) => void }): JSX.Element | null {
  if (suggestions.value.length === 0) return null;
  return (
    <div
      id="suggestions"
      class="suggestions"
      role="listbox"
      tabIndex={0}
      aria-label={l10n.t('Suggestions')}
      onMouseDown={(event) => event.preventDefault()}
    >
      {suggestions.value.map((suggestion, place) => (
        <div
          id={`suggestion-${place}`}
          role="option"
          aria-selected={place === active.value}
          title={suggestion.detail}
          ref={place === active.value ? reveal : undefined}
          onClick={() => onPick(suggestion)}
        >
          <Icon name={ICONS[suggestion.kind]} />
          <span>{suggestion.label}</span> <span class="clipped">{suggestion.detail}</span>
        </div>
      ))}
    </div>
  );
}
