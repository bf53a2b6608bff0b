import type { JSX } from 'preact';
import type { RunStatus } from '../../protocol/events.ts';
import { formatDuration } from '../../protocol/format.ts';
import type { RunSummary } from '../../protocol/summary.ts';
import { Icon } from '../base/controls.tsx';
import { now } from './store.ts';

const ICONS: Record<RunStatus, string> = {
  queued: 'clockface',
  running: 'loading',
  waiting: 'bell-dot',
  paused: 'debug-pause',
  completed: 'pass',
  partial: 'warning',
  failed: 'error',
  cancelled: 'circle-slash',
};

export function StatusIcon({ status }: { status: RunStatus }): JSX.Element {
  return <Icon name={ICONS[status]} class={`status-${status}`} />;
}

/** The time that a run has worked. Only this text is rendered again as the clock ticks. */
export function Elapsed({ run }: { run: RunSummary }): string {
  return formatDuration(run.activeMs + (run.status === 'running' ? Math.max(0, now.value - run.updatedAt) : 0));
}
