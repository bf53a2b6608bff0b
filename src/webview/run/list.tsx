import { computed, type ReadonlySignal, useSignal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { Virtualizer, type VirtualizerHandle } from 'virtua';
import { IconButton } from '../base/controls.tsx';
import { Revealed } from './disclosure.tsx';
import { RowView } from './row.tsx';
import { type Child, type Row, replyPlace, rowsOf } from './rows.ts';
import { events, parts, prompts, run } from './store.ts';

const NEAR_END_PX = 24;
const UP_KEYS = new Set(['ArrowUp', 'PageUp', 'Home', 'Tab']);

/** The rows of the shown run. Streamed text and the progress of children do not fold the events again. */
export function liveRows(detailed: boolean): ReadonlySignal<Row[]> {
  const childCount = computed(() => run.value?.children.length ?? 0);
  const settled = computed(() => {
    const children: readonly Child[] = childCount.value > 0 ? (run.peek()?.children ?? []) : [];
    return rowsOf(events.value, children, detailed);
  });
  return computed(() => {
    // With the key of the row that will replace it, a streamed row stays open or closed as the user left it.
    const streamed = parts.value.flatMap((part, place): Row[] =>
      part.type === 'delta'
        ? [{ kind: part.kind, key: `${events.value.length}.${place}`, text: part.text, streaming: true }]
        : [],
    );
    if (streamed.length === 0) return settled.value;
    const request = events.value.findLastIndex(({ type }) => type === 'request');
    return settled.value.toSpliced(replyPlace(settled.value, request), 0, ...streamed);
  });
}

interface Props {
  rows: ReadonlySignal<Row[]>;
  detailed: boolean;
  /** The index of the row that a search has found. */
  found?: number;
}

/** Renders only the rows on screen, and follows the end until the user scrolls away from it. */
export function List({ rows, detailed, found }: Props): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const list = useRef<VirtualizerHandle>(null);
  const following = useSignal(true);
  const lastTop = useRef(0);
  // When the page changes, the browser can scroll the list up by itself, and reports that a frame later.
  const unsettled = useRef(0);
  const unsettle = (): void => {
    unsettled.current++;
    afterFrames(3, () => unsettled.current--);
  };
  useLayoutEffect(() => {
    const stops = [rows, prompts, run].map((source) => source.subscribe(unsettle));
    return () => {
      for (const stop of stops) stop();
    };
  }, []);
  const isAtEnd = (box: Element): boolean => box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX;
  const follow = (): void => {
    following.value = true;
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  };

  // The list keeps a found row in view while its neighbours are measured, until it is sent to another row.
  const goToEnd = (): void => {
    following.value = true;
    list.current?.scrollToIndex(rows.peek().length - 1, { align: 'end' });
  };

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box?.firstElementChild) return undefined;
    const observer = new ResizeObserver(() => {
      unsettle();
      if (following.peek() || box.scrollHeight <= box.clientHeight) follow();
    });
    observer.observe(box);
    observer.observe(box.firstElementChild);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    if (found === undefined) return;
    following.value = false;
    list.current?.scrollToIndex(found, { align: 'center' });
  }, [found]);

  const lastSent = rows.value.findLast((row) => row.kind === 'message' && row.event.from === 'user')?.key;
  useEffect(follow, [lastSent]);

  const onScroll = ({ currentTarget: box }: { currentTarget: HTMLElement }): void => {
    const wentUp = box.scrollTop < lastTop.current;
    lastTop.current = box.scrollTop;
    if (isAtEnd(box)) following.value ||= !wentUp;
    else if (wentUp && (unsettled.current === 0 || box.matches(':active'))) following.value = false;
    else if (wentUp && following.peek()) follow();
  };
  const leaveEnd = (): void => {
    if (scroller.current?.scrollTop) following.value = false;
  };
  // The browser would stop at the end that it estimates, before the last rows are measured.
  const onKeyDown = (event: KeyboardEvent): void => {
    if (UP_KEYS.has(event.key)) leaveEnd();
    if (event.key !== 'End' || event.target !== scroller.current) return;
    event.preventDefault();
    goToEnd();
  };
  // A row that the user opens should stay where it is.
  const onClick = ({ target }: MouseEvent): void => {
    if (target instanceof Element && target.closest('[aria-expanded=false]')) following.value = false;
  };

  return (
    <div class="list">
      <div
        ref={scroller}
        class="scroller"
        role="region"
        aria-label={l10n.t('Messages')}
        tabIndex={0}
        onScroll={onScroll}
        onWheel={({ deltaY }) => deltaY < 0 && leaveEnd()}
        onTouchMove={leaveEnd}
        onKeyDown={onKeyDown}
        onClickCapture={onClick}
      >
        <Virtualizer ref={list} data={rows.value} bufferSize={600}>
          {(row: Row, index: number) => (
            <div key={row.key} class={`row row-${row.kind} ${index === found ? 'found' : ''}`}>
              <Revealed.Provider value={index === found}>
                <RowView row={row} detailed={detailed} />
              </Revealed.Provider>
            </div>
          )}
        </Virtualizer>
      </div>
      {!following.value && <IconButton icon="arrow-down" label={l10n.t('Go to the end')} onClick={goToEnd} />}
    </div>
  );
}

function afterFrames(count: number, work: () => void): void {
  requestAnimationFrame(() => (count > 1 ? afterFrames(count - 1, work) : work()));
}
