import { useSignal, useSignalEffect } from '@preact/signals';
import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { RunStatus } from '../../protocol/events.ts';
import { isLive } from '../../protocol/summary.ts';
import { family, runId } from './store.ts';
import { statusLabel } from './wording.ts';

/** Tells a screen reader when a run ends or pauses, and reads out the shown run's answer once, not as it streams. */
export function Announcer(): JSX.Element {
  const text = useSignal('');
  const before = useRef(new Map<string, RunStatus>());
  useSignalEffect(() => {
    const rested = family.value.filter(({ id, status }) => !isLive(status) && isLive(before.current.get(id) ?? status));
    before.current = new Map(family.value.map(({ id, status }) => [id, status]));
    if (rested.length === 0) return;
    text.value = rested
      .map(
        (run) =>
          `${run.agent}: ${statusLabel(run.status)}. ${run.reason ?? (run.id === runId.peek() ? run.result : '')}`,
      )
      .join('\n');
  });
  return (
    <div class="unseen" role="status">
      {text.value}
    </div>
  );
}
