import type { Update } from '../protocol/commands.ts';
import type { RunEvent } from '../protocol/events.ts';
import { formatDuration, headline, subjectOf } from '../protocol/format.ts';
import type { RunSummary } from '../protocol/summary.ts';
import { callsOf } from '../protocol/wire.ts';
import { tell } from './terminal.ts';

export function showProgress(update: Update): void {
  if (update.type !== 'event') return;
  // A suite has too many runs to show their steps. It prints each attempt's verdict.
  if (update.summary.test && update.event.type !== 'retry') return;
  const { agent, id, parentId } = update.summary;
  const label = parentId === undefined ? agent : `  ${agent} #${id.split('-').at(-1)}`;
  const lines = linesOf(update.event, update.summary);
  if (lines.length > 0) tell(lines.map((line) => `${label}: ${line}`).join('\n'));
}

function linesOf(event: RunEvent, run: RunSummary): string[] {
  switch (event.type) {
    case 'started':
      return run.parentId === undefined ? [] : [`${run.title} (${run.model})`];
    case 'reply':
      return event.discarded ? [] : callsOf(event.content).map((call) => `${call.name} ${subjectOf(call.input)}`);
    case 'permission':
      return event.decision === 'deny' ? [`refused: ${headline(event.reason, 300)}`] : [];
    case 'outcome':
      return run.parentId === undefined ? [] : [event.reason ? `${event.status}: ${event.reason}` : event.status];
    default:
      return asideOf(event);
  }
}

/** What happens around a run's turns, for progress and for transcripts. */
export function asideOf(event: RunEvent): string[] {
  switch (event.type) {
    case 'notice':
      return [event.level === 'warning' ? `warning: ${event.text}` : event.text];
    case 'retry':
      return [`${event.reason}; trying again in ${formatDuration(event.delayMs)}`];
    case 'hook':
      return event.message ? [`${event.event} hook (${event.verdict}): ${event.message}`] : [];
    case 'compacted':
      return ['summarised its context'];
    default:
      return [];
  }
}
