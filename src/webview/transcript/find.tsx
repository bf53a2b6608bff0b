import { computed, signal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { escapeRegExp } from '../../protocol/format.ts';
import { IconButton, isComposing } from '../base/controls.tsx';
import { liveRows } from '../run/list.tsx';
import type { Row } from '../run/rows.ts';
import { runsById } from '../run/store.ts';
import { rowMarkdown } from './markdown-export.ts';

/** The list goes on correcting its position for a moment after it has jumped to a row. */
const LIST_SETTLES_MS = 250;

export const rows = liveRows(true);
/** Absent while the search is closed. */
const query = signal<string>();
const position = signal(0);
const texts = new WeakMap<Row, string>();

const matches = computed(() => {
  const wanted = query.value?.toLowerCase();
  if (!wanted) return [];
  return rows.value.flatMap((row, index) => {
    if (!texts.has(row)) texts.set(row, rowMarkdown(row, runsById.peek()).toLowerCase());
    // Tool input is written as JSON, in which quotes and backslashes are escaped.
    return [wanted, JSON.stringify(wanted).slice(1, -1)].some((form) => texts.get(row)?.includes(form)) ? [index] : [];
  });
});

/** The index of the row that the search stands on. */
export const found = computed(() => matches.value[position.value]);

export function openFind(): boolean {
  query.value ??= '';
  document.querySelector<HTMLInputElement>('.find input')?.select();
  return true;
}

export function Find(): JSX.Element | null {
  return query.value === undefined ? null : <FindBox />;
}

function FindBox(): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const count = matches.value.length;
  useEffect(() => input.current?.focus(), []);
  useEffect(() => highlight(query.value ?? ''), [query.value]);
  useEffect(() => {
    const timer = setTimeout(revealMatch, LIST_SETTLES_MS);
    return () => clearTimeout(timer);
  }, [query.value, found.value]);
  const step = (by: number): void => {
    position.value = count && (position.value + by + count) % count;
  };
  const close = (): void => {
    query.value = undefined;
    document.querySelector<HTMLElement>('.scroller')?.focus();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (isComposing(event)) return;
    if (event.key === 'Enter') step(event.shiftKey ? -1 : 1);
    if (event.key === 'Escape') close();
  };
  return (
    <div class="find" role="search">
      <input
        ref={input}
        type="text"
        aria-label={l10n.t('Find')}
        placeholder={l10n.t('Find')}
        value={query.value}
        onKeyDown={onKeyDown}
        onInput={({ currentTarget }) => {
          position.value = 0;
          query.value = currentTarget.value;
        }}
      />
      <span role="status">{count > 0 ? l10n.t('{0} of {1}', position.value + 1, count) : l10n.t('No results')}</span>
      <IconButton icon="arrow-up" label={l10n.t('Previous match')} disabled={count === 0} onClick={() => step(-1)} />
      <IconButton icon="arrow-down" label={l10n.t('Next match')} disabled={count === 0} onClick={() => step(1)} />
      <IconButton icon="close" label={l10n.t('Close')} onClick={close} />
    </div>
  );
}

/** The list brings the row into view, but the match may lie deep in a long reply or in a box that scrolls. */
function revealMatch(): void {
  const match = [...(CSS.highlights.get('match') ?? [])].find((range) =>
    range.startContainer.parentElement?.closest('.found'),
  );
  if (!match) return;
  const range = new Range();
  range.setStart(match.startContainer, match.startOffset);
  for (let box = match.startContainer.parentElement; box && !box.matches('.list'); box = box.parentElement) {
    const offset = range.getBoundingClientRect().top - box.getBoundingClientRect().top;
    if (offset < 0 || offset > box.clientHeight - 20) box.scrollTop += offset - box.clientHeight / 2;
  }
}

/** Marks the text in whatever rows are rendered, until the function that it gives is called. */
function highlight(text: string): (() => void) | undefined {
  const list = document.querySelector('.scroller');
  if (!list || !text) return undefined;
  const pattern = new RegExp(escapeRegExp(text), 'gi');
  const mark = (): void => {
    const marks = new Highlight();
    const walker = document.createTreeWalker(list, NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      for (const { index, 0: match } of node.textContent?.matchAll(pattern) ?? []) {
        marks.add(
          new StaticRange({
            startContainer: node,
            startOffset: index,
            endContainer: node,
            endOffset: index + match.length,
          }),
        );
      }
    }
    CSS.highlights.set('match', marks);
  };
  const observer = new MutationObserver(mark);
  observer.observe(list, { childList: true, subtree: true, characterData: true });
  mark();
  return () => {
    observer.disconnect();
    CSS.highlights.delete('match');
  };
}
